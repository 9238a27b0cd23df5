"""Make a query read only those stored effects and coefficients that may be shown."""

import re
from collections.abc import Iterable
from functools import cached_property

from woodduck.reporting.privacy.guard import Guard
from woodduck.sqltext import literal, load

# Past this, a column's numbers are points on a scale, and not values that rows share.
_FEW_NUMBERS = 24


class ShownTables:
    def __init__(self, guard: Guard) -> None:
        self._guard = guard

    def narrowed(self, sql: str) -> str:
        """Return the same query over narrower tables of the same names."""
        if not self._guard.masks.columns and self._guard.fewest_rows == 1:
            return sql
        tables = set(re.findall(r"\b(?:from|join) (effects|coefficients)\b", sql))
        shadows = [f"{table} as (\n{getattr(self, table)}\n)" for table in sorted(tables)]
        return f"with {', '.join(shadows)} from (\n{sql}\n)" if shadows else sql

    @cached_property
    def effects(self) -> str:
        query = "select name, bool_or(kind = 'category') from effects group by all"
        limits = (
            self._limits(name, has_levels=is_category or self._takes_few_values(name))
            for name, is_category in self._guard.db.rows(query)
        )
        return load("privacy/shown_effects", limits=_relation(limits))

    @cached_property
    def coefficients(self) -> str:
        query = "select feature, bool_or(is_category) from coefficients group by all"
        limits = (
            self._limits(name, has_levels=is_category, table="features")
            for name, is_category in self._guard.db.rows(query)
        )
        return load("privacy/shown_coefficients", limits=_relation(limits))

    def _takes_few_values(self, name: str) -> bool:
        guard = self._guard
        return (
            guard.fewest_rows > 1 and guard.crowds.variety(guard.stored_name(name)) <= _FEW_NUMBERS
        )

    def _limits(self, name: str, *, has_levels: bool, table: str | None = None) -> str:
        """Return a row of SQL: the name, whether it is masked, its range and its common levels."""
        guard, stored = self._guard, self._guard.stored_name(name)
        lowest = highest = common = "null"
        if guard.fewest_rows > 1 and has_levels:
            common = f"[{', '.join(map(literal, sorted(guard.crowds.common(stored))))}]"
        elif guard.fewest_rows > 1:
            # With no such range, the ends cross and nothing lies between them.
            lowest, highest = map(literal, guard.crowds.extent(stored, table) or (1.0, 0.0))
        hidden = literal(guard.covers(name))
        return (
            f"({literal(name)}, {hidden}, {lowest}::double, {highest}::double, {common}::varchar[])"
        )


def _relation(rows: Iterable[str]) -> str:
    nothing = "(null::varchar, false, null::double, null::double, null::varchar[])"
    return f"(values {', '.join([nothing, *rows])})"
