"""What each column is like, from rows spread over the table."""

from collections.abc import Mapping
from dataclasses import dataclass

from woodduck.sources.type_rules import Rule
from woodduck.sqltext import identifier
from woodduck.warehouse import Database
from woodduck.warehouse.types import Family, family_of

_ROWS = 4_000
# The least and the greatest values show a column's range and its spelling.
_VALUES = 60


@dataclass(frozen=True)
class Glance:
    name: str
    rule: Rule
    filled: int
    distinct: int
    has_blanks: bool
    # Some of its different values, as text.
    values: list[str]

    @property
    def type(self) -> str:
        return self.rule.type

    @property
    def family(self) -> Family:
        return family_of(self.type)

    @property
    def is_whole(self) -> bool:
        whole = (float(value).is_integer() for value in self.values)
        return self.family == "number" and bool(self.values) and all(whole)


def glance(db: Database, rules: Mapping[str, Rule], rows: int) -> dict[str, Glance]:
    if not rules:
        return {}
    lists = ", ".join(f"list({identifier(name)}::varchar order by _row)" for name in rules)
    # A hash keeps clear of the cycles that a stride would fall in with.
    [cells] = db.rows(f"select {lists} from source where hash(_row) % {1 + rows // _ROWS} = 0")
    found = {}
    for (name, rule), column in zip(rules.items(), cells, strict=True):
        filled = [value for value in column if value is not None]
        values = sorted(set(filled), key=lambda value: (len(value), value))
        ends = values[:_VALUES] + values[_VALUES:][-_VALUES:]
        found[name] = Glance(name, rule, len(filled), len(values), None in column, ends)
    return found
