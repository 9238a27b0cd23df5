"""The SQL of the step that sums up one related table."""

import textwrap
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from woodduck.columns.column import SECONDS_A_DAY
from woodduck.features.generation import comment_text
from woodduck.features.related.aggregates import PARENT, Aggregate
from woodduck.features.related.fields import Field
from woodduck.features.related.periods import DAYS_AGO, Period
from woodduck.features.steps import PAST, SOURCE
from woodduck.related.tables import RelatedTable, Relations
from woodduck.sqltext import readable_identifier as quoted
from woodduck.wording.prose import listed

_COMMENT_WIDTH = 96


@dataclass(frozen=True)
class Summary:
    relations: Relations
    table: RelatedTable
    # All that it reads.
    whole: Period
    # By the name of the feature.
    aggregates: Mapping[str, Aggregate] = field(default_factory=dict)

    @property
    def sql(self) -> str:
        fields = dict.fromkeys(own for one in self.aggregates.values() for own in one.fields)
        pairs = textwrap.indent(self.pairs_sql(fields), "    ")
        return f"{self._opening}\nwith paired as (\n{pairs}\n)\n\n{self.select_sql('paired')}"

    def pairs_sql(self, fields: Collection[Field]) -> str:
        """One row for each row of source and row of the table, with these fields."""
        table, name = self.table, quoted(self.table.name)
        items = [f"{SOURCE}._row"]
        lines = [f"from {SOURCE}", *map(_join, self.relations.chain(table.name))]
        if table.kind == "events":
            items = [f"{name}._row", f"epoch({name}._age) / {SECONDS_A_DAY} as {DAYS_AGO}"]
            keys = ", ".join(f"{name}.{quoted(key)}" for key in table.on)
            items += [] if table.time else [f"({keys}) as {PARENT}"]
            lines = [f"from {PAST}.{name}"]
        lookups = {one.name: one for own in fields for one in own.lookups}
        lines += [_join(one, "left") for one in lookups.values()]
        if self.whole.days:
            lines.append("where {}._age <= interval {} {}".format(name, *self.whole.length))
        return "\n".join(
            ["select\n    " + ",\n    ".join([*items, *map(self._item, fields)]), *lines]
        )

    def select_sql(self, pairs: str) -> str:
        items = "".join(
            f",\n    -- {comment_text(one.words)}\n    {one.sql} as {quoted(name)}"
            for name, one in self.aggregates.items()
        )
        grouping = "" if self.table.kind == "lookup" else "\ngroup by _row"
        return f"select\n    _row{items}\nfrom {pairs}{grouping}\n"

    def _item(self, one: Field) -> str:
        sql = one.sql
        if one.kind == "date":
            start = f"{SOURCE}.{quoted(str(self.relations.as_of))}"
            if self.table.time:
                start = f"{quoted(self.table.name)}.{quoted(self.table.time)}"
            sql = f"epoch({sql}::timestamp - {start}::timestamp) / {SECONDS_A_DAY}"
        is_named = len(one.sources) == 1 and sql.endswith(f".{quoted(one.name)}")
        return sql if is_named else f"{sql} as {quoted(one.name)}"

    @property
    def _opening(self) -> str:
        name, chain = self.table.name, self.relations.chain(self.table.name)
        keys = listed(list(chain[0].on.values()))
        text = f"One row per input row whose {keys} has rows in {name}."
        if self.table.kind == "events" and (clock := self.relations.clock(name)):
            test = f"{clock.qualified(str(clock.time))} < {self.relations.as_of}"
            text = (
                f"One row per input row with earlier rows in {name}. past.{name} pairs it with "
                f"those of its {keys} where {test}, and _age is the difference."
            )
        return "\n".join(f"-- {line}" for line in textwrap.wrap(comment_text(text), _COMMENT_WIDTH))


def _join(table: RelatedTable, kind: str = "inner") -> str:
    own, parent = quoted(table.name), quoted(table.parent)
    keys = (f"{parent}.{quoted(theirs)} = {own}.{quoted(key)}" for key, theirs in table.on.items())
    return f"{kind} join {own} on {' and '.join(keys)}"
