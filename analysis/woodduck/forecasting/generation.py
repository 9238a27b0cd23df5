"""Write the SQL of a forecast that has none."""

import re
from collections.abc import Mapping
from functools import partial

from woodduck import sqltext
from woodduck.features.generation import new_name
from woodduck.forecasting.panel.layout import Layout
from woodduck.forecasting.rhythm import RHYTHMS
from woodduck.splits.timeline import source_column
from woodduck.sqltext import readable_identifier
from woodduck.tasks.forecast import HOLIDAY
from woodduck.warehouse.types import family_of

# Columns that are known only up to the origin seldom help, so few of them are tried.
_MOST_PAST_ONLY = 6
_SEASONAL_BASE = """-- The usual value at this point of the season, moved with the level since.
        coalesce(
            if(
                four_season_level > 0 and level >= 0,
                same_mean * least(greatest(level / four_season_level, 0.2), 5),
                same_mean + level - four_season_level
            ),
            level
        )"""
# Longer cycles: which further rows to read, the lags to take from them, and the features of those.
_LONGER: dict[str, tuple[list[str], dict[str, str], dict[str, str]]] = {
    "hour": (
        ["_lag % 168 = 0 and _lag - _step < 672"],
        {
            f"week_{k + 1}": f"max({{0}}) filter (_lag % 168 = 0 and _back // 168 = {k})"
            for k in range(4)
        },
        {
            "same_hour_week_1": "week_1 - _base",
            "same_hour_week_2": "week_2 - _base",
            "same_hour_week_median": "list_median([week_1, week_2, week_3, week_4]) - _base",
            "same_hour_week_mean": "list_avg([week_1, week_2, week_3, week_4]) - _base",
        },
    ),
    "day": (
        ["_lag in (364, 365)", "_lag % 7 in (0, 1) and _lag - _step between 364 and 392"],
        {
            "year_weekday": "max({0}) filter (_lag = 364)",
            "year_date": "max({0}) filter (_lag = 365)",
            "before_year_weekday": "avg({0}) filter (_lag % 7 = 0 and _back between 364 and 391)",
            "before_year_date": "avg({0}) filter (_lag % 7 = 1 and _back between 365 and 392)",
        },
        {
            "last_year": "year_weekday - _base",
            "last_year_weekday_move": "year_weekday - before_year_weekday",
            "last_year_date_move": "year_date - before_year_date",
        },
    ),
    # One week of a small series is too noisy to show the season, so its neighbours are read too.
    "week": (
        ["_lag between 50 and 54", "_lag between 102 and 106"],
        {
            "around_year_1": "avg({0}) filter (_lag between 50 and 54)",
            "around_year_2": "avg({0}) filter (_lag between 102 and 106)",
        },
        {
            "around_last_year": "around_year_1 - _base",
            "around_last_year_move": "around_year_1 - earlier_level",
            "around_two_years": "list_avg([around_year_1, around_year_2]) - _base",
        },
    ),
}


def generate_steps(layout: Layout, types: Mapping[str, str]) -> dict[str, str]:
    """`types` gives the DuckDB type of each input column."""
    rhythm, target = RHYTHMS[layout.every], readable_identifier(layout.target)
    further, longer, moves = _LONGER.get(layout.every, ([], {}, {}))
    columns = _Columns(layout, types)
    season, cycle = rhythm.season, rhythm.cycle
    shared = {"target": target, "season": season, "four_seasons": 4 * season}
    recent = sqltext.load(
        "forecast/recent",
        window=rhythm.window,
        short=max(2, cycle // 3),
        cycle=cycle,
        two_cycles=2 * cycle,
        earlier_end=season + cycle - 1,
        others=_items(columns.recent),
        **shared,
    )
    lags = sqltext.load(
        "forecast/lags",
        backs=", ".join(map(str, sorted({0, 1, 2, season, season + 1, season + 2}))),
        further="".join(f"\n        or ({test})" for test in further),
        others=_items({name: sql.format(target) for name, sql in longer.items()} | columns.lags),
        **shared,
    )
    features = sqltext.load(
        "forecast/features",
        base=_SEASONAL_BASE if rhythm.has_shape else "level",
        scaled=_items({name: f"({sql}) / _scale" for name, sql in moves.items()}, depth=2),
        others=_items(columns.features),
        joins="\nleft join levels using (_row)" if columns.recent else "",
    )
    return {"recent": recent + "\n", "lags": lags + "\n", "features": features + "\n"}


class _Columns:
    """What each step gains from the calendar, and from the columns other than the target."""

    def __init__(self, layout: Layout, types: Mapping[str, str]) -> None:
        self.recent: dict[str, str] = {}
        self.lags: dict[str, str] = {}
        self.features: dict[str, str] = {}
        self._rhythm = RHYTHMS[layout.every]
        taken = re.findall(
            r"\w+",
            sqltext.load("forecast/features", base="", scaled="", others="", joins="")
            + str(_LONGER),
        )
        self._name = partial(new_name, {*taken, layout.target.lower()})
        for part in self._rhythm.calendar:
            self._add(part.replace("isodow", "weekday"), f"{part}({source_column(layout.time)})")
        if layout.holidays:
            self._add("holiday", f"source.{HOLIDAY}")
            self._add_known("is_holiday", f"({{}}{HOLIDAY} is not null)::int")
        amounts = {
            name: "{}"
            + readable_identifier(name).replace("{", "{{").replace("}", "}}")
            + "::double"
            for name, kind in types.items()
            if family_of(kind) in ("number", "boolean")
        }
        for name in (*layout.known, *layout.static):
            if name in amounts and name in layout.known:
                self._add_known(name, amounts[name])
            elif family_of(types[name]) in ("text", "number", "boolean"):
                self._add(name, source_column(name))
        for name in [name for name in layout.past_only if name in amounts][:_MOST_PAST_ONLY]:
            self._add_past_only(name, amounts[name].format(""))

    def _add(self, name: str, sql: str) -> None:
        self.features[self._name(name)] = sql

    def _add_known(self, name: str, value: str) -> None:
        """`value` is SQL with a slot for the table's name. Its gaps tell more than it does."""
        own, past = value.format("source."), value.format("")
        usual = self._name(name, "recent")
        rhythm = self._rhythm
        self.recent[usual] = (
            f"avg({past}) filter (_back < {rhythm.cycle if rhythm.has_shape else rhythm.window})"
        )
        self._add(name, own)
        self._add(f"{name} vs recent", f"{own} - levels.{readable_identifier(usual)}")
        if rhythm.has_shape:
            self.lags[seasonal := self._name(name, "season")] = f"avg({past}) filter (_same)"
            self._add(f"{name} vs season", f"{own} - levels.{readable_identifier(seasonal)}")

    def _add_past_only(self, name: str, value: str) -> None:
        change = self._name(name, "move")
        latest = f"avg({value}) filter (_back < 2)"
        self.recent[change] = f"({latest} - avg({value})) / nullif(avg(abs({value})), 0)"
        self._add(f"{name} lately", f"levels.{readable_identifier(change)}")


def _items(items: Mapping[str, str], depth: int = 1) -> str:
    indent = "    " * depth
    return "".join(
        f",\n{indent}{sql} as {readable_identifier(name)}" for name, sql in items.items()
    )
