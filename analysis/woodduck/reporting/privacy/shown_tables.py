"""Make a query read only those stored effects and coefficients that may be shown."""

import re
from functools import cache

from woodduck.reporting.privacy.guard import Guard
from woodduck.sqltext import literal, load

# Past this, a column's numbers are points on a scale, and not values that rows share.
_FEW_NUMBERS = 24
# What each table is about, and whether that has levels.
_SUBJECTS = {
    "effects": "select name, bool_or(kind = 'category') from effects group by all",
    "coefficients": "select feature, bool_or(is_category) from coefficients "
    "anti join (from feature_columns where kind = 'offset') using (feature) group by all",
}


class ShownTables:
    def __init__(self, guard: Guard) -> None:
        self._guard, self._shown = guard, cache(self._select)

    def narrowed(self, sql: str) -> str:
        """Return the same query over narrower tables of the same names."""
        if not self._guard.masks.columns and self._guard.fewest_rows == 1:
            return sql
        tables = set(re.findall(r"\b(?:from|join) (effects|coefficients)\b", sql))
        shadows = [f"{table} as (\n{self._shown(table)}\n)" for table in sorted(tables)]
        return f"with {', '.join(shadows)} from (\n{sql}\n)" if shadows else sql

    def _select(self, table: str) -> str:
        rows = ["(null::varchar, false, null::double, null::double, null::varchar[])"]
        rows += [self._limits(table, *subject) for subject in self._guard.db.rows(_SUBJECTS[table])]
        return load(f"privacy/shown_{table}", limits=f"(values {', '.join(rows)})")

    def _limits(self, table: str, name: str, has_levels: bool) -> str:
        """Return a row of SQL: the name, whether it is masked, its range and its common levels."""
        guard = self._guard
        stored = guard.behind_driver(name) if table == "effects" else name
        low = high = common = "null"
        if guard.fewest_rows > 1:
            if has_levels or (table == "effects" and guard.crowds.variety(stored) <= _FEW_NUMBERS):
                common = f"[{', '.join(map(literal, sorted(guard.crowds.common(stored))))}]"
            else:
                extent = guard.crowds.extent(stored, None if table == "effects" else "features")
                # With no such range, the ends cross and nothing lies between them.
                low, high = map(literal, extent or (1.0, 0.0))
        hidden = literal(guard.covers(stored))
        return f"({literal(name)}, {hidden}, {low}::double, {high}::double, {common}::varchar[])"
