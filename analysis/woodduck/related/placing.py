"""Place each related table under its parent, as events, a lookup or a list."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from woodduck import sources
from woodduck.errors import WoodduckError, did_you_mean, first_few
from woodduck.related.join_search import find_join
from woodduck.related.joins import Join, Parent, refuse_unsound, stated_join
from woodduck.related.tables import SOURCE, RelatedTable, named_in
from woodduck.related.times import refuse_numbered_times, with_time
from woodduck.settings.related import TableSettings, table_name
from woodduck.settings.study import Study
from woodduck.sources.names import key
from woodduck.warehouse import Database
from woodduck.wording.prose import listed


def place_tables(
    db: Database, study: Study, tables: Mapping[str, RelatedTable], as_of: str | None
) -> tuple[dict[str, RelatedTable], dict[str, Join]]:
    """Return the tables, parents first, and the join of each."""
    types = db.column_types(SOURCE)
    targets = [name.lower() for name in study.all_targets]
    keyable = {
        name: types[name] for name in types if name != "_row" and name.lower() not in targets
    }
    subject = sources.describe(study.main_data).split(".")[0]
    joiner = _Joiner(db, study, {SOURCE: Parent(SOURCE, subject, SOURCE, keyable, moment=as_of)})
    # A table with no dates may need the time of one that has them.
    waiting = sorted(tables.values(), key=lambda table: (not table.dates, table.name))
    while waiting:
        tries = ((table, by_values) for by_values in (False, True) for table in waiting)
        placed = next((table for table, how in tries if joiner.place(table, how)), None)
        if not placed:
            raise WoodduckError(joiner.why_unplaced(waiting[0]))
        waiting.remove(placed)
    return joiner.tables, joiner.joins


@dataclass
class _Joiner:
    db: Database
    study: Study
    parents: dict[str, Parent]
    tables: dict[str, RelatedTable] = field(default_factory=dict)
    joins: dict[str, Join] = field(default_factory=dict)

    @property
    def has_moments(self) -> bool:
        return bool(self.study.as_of or self.study.label)

    def place(self, table: RelatedTable, by_values: bool) -> bool:
        """Join a table to one of those that are placed already, if it can be."""
        settings = self.study.tables[table.name]
        parents = list(self.parents.values())
        if settings.parent:
            parents = [parent for parent in parents if parent.name == table_name(settings.parent)]
        if settings.on:
            join = stated_join(self.db, table, settings.on, parents)
        else:
            join = find_join(self.db, table, parents, by_values=by_values)
        if join:
            refuse_unsound(self.db, table, join)
            self._add(table, join, settings)
        return join is not None

    def _add(self, table: RelatedTable, join: Join, settings: TableSettings) -> None:
        table = replace(table, parent=join.parent.name, on=join.match.on, loose=join.match.loose)
        is_label = bool(self.study.label and self.study.label.events == table.name)
        table = with_time(
            self.db, table, join, settings.time, has_moments=self.has_moments, is_label=is_label
        )
        if self.has_moments or (table.kind == "list" and settings.time is not False):
            typed = {name for name in table.types if key(name) in map(key, settings.types)}
            refuse_numbered_times(self.db, table, {*typed, *named_in(self.study.drop, table)})
        under = f"under [tables.{table.name}] in study.toml"
        if table.time and not self.has_moments:
            raise WoodduckError(
                f"{table.name} has a time, {table.time}, so each row may see only its earlier "
                "events. Name the column that holds the moment of each prediction with --as-of "
                f"COL. If all of {table.name} was known beforehand, put time = false {under}."
            )
        if table.kind == "list" and self.has_moments and settings.time is not False:
            raise WoodduckError(
                f"{table.name} has several rows for one {listed(list(table.on))}, but no date that "
                f"says when each became known, so some may lie in the future. Name it with time = "
                f'"COL" {under}; or, if all were known from the start, put time = false there.'
            )
        self.tables[table.name], self.joins[table.name] = table, join
        is_timed = table.kind == "events"
        self.parents[table.name] = Parent(
            table.name, table.name, table.relation, table.types, is_timed
        )

    def why_unplaced(self, table: RelatedTable) -> str:
        settings, under = self.study.tables[table.name], f"[tables.{table.name}]"
        if not (parent := self.parents.get(table_name(settings.parent or SOURCE))):
            others = self.study.tables.keys() - {table.name, settings.parent}
            return (
                f"Under {under}, parent names {settings.parent!r}, which is no table that joins "
                f"the data.{did_you_mean(str(settings.parent), others)}"
            )
        problem = f"No column of {table.name} matches one of {parent.title}, by name or by values."
        if settings.on:
            problem = f"There is no {first_few(list(settings.on.values()))} in {parent.title}."
        return (
            f'{problem} Name the key with on = {{ its_own = "theirs" }} under {under} '
            f"in study.toml. The columns of {table.name} are {first_few(list(table.types))}, and "
            f"those of {parent.title} are {first_few(list(parent.types))}."
        )
