"""Run a forecast's steps on some cases. Each sees only what was known at its own origin."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import compress, pairwise

import numpy as np

from woodduck import sqltext
from woodduck.arrays import Array, Floats, some_of
from woodduck.errors import WoodduckError, first_few
from woodduck.features.draft import refuse_reading_the_data
from woodduck.features.encoding import learn_levels, read_matrix
from woodduck.features.lineage import trace
from woodduck.features.past import window_of
from woodduck.features.runner import WORK, Learned, StepRunner
from woodduck.features.steps import FEATURES, PAST, SOURCE, Step, needed_for, parse_steps
from woodduck.forecasting.cases import Cases
from woodduck.forecasting.generation import generate_steps
from woodduck.forecasting.panel.layout import Panel
from woodduck.models.inputs import Input
from woodduck.models.model import Model
from woodduck.settings.loading import read_study_file
from woodduck.settings.study import Study
from woodduck.sqltext import identifier, literal
from woodduck.tasks.forecast import HOLIDAY
from woodduck.warehouse import Database
from woodduck.warehouse.database import MAIN
from woodduck.warehouse.types import family_of

BASE, SCALE = "_base", "_scale"
_CASES, _PLACES = "memory.main.forecast_cases", "memory.main.past_places"
# Series are taken in batches, so that no join holds more than this many of their values.
_BATCH_VALUES = 4_000_000
_AGES = {"quarter": "to_months(3 * {})", "week": "to_days(7 * {})", "step": "to_days({})"}
_CHECKED_CASES = 2000


@dataclass(frozen=True)
class Design:
    """Cases as models see them. A model predicts (target - base) / scale."""

    matrix: Floats
    base: Floats
    scale: Floats

    def take(self, which: Array) -> "Design":
        return Design(self.matrix[which], self.base[which], self.scale[which])

    def predict(self, models: Mapping[str, Model]) -> dict[str, Floats]:
        scale = np.nan_to_num(self.scale)
        return {
            n: self.base + scale * model.predict(self.matrix)[:, 0] for n, model in models.items()
        }


@dataclass(frozen=True)
class ForecastFeatures:
    db: Database
    panel: Panel
    steps: Sequence[Step]

    def make(self, cases: Cases, table: str, *, keeps_steps: bool = False) -> None:
        """Fill a table with their features, where `_row` is each one's place among them."""
        db, made = self.db, {FEATURES: table}
        if keeps_steps:
            made = {s.name: f"{MAIN}.{identifier(s.name)}" for s in self.steps if not s.learns}
        batch_of = cases.series // max(1, _BATCH_VALUES // (self.panel.origin + 1))
        edges = [0, *(np.flatnonzero(np.diff(batch_of)) + 1), len(cases)]
        for start, end in pairwise(edges):
            self._apply(cases.take(slice(start, end)), start, everything=keeps_steps)
            for name, into in made.items():
                opening = f"insert into {into}" if start else f"create or replace table {into} as"
                order = "order by _row" if name == FEATURES else ""
                db.run(f"{opening} select * from {WORK}.{identifier(name)} {order}")

    def inputs(self, table: str, one_hot: Collection[str] = ()) -> list[Input]:
        """With the levels that these rows have."""
        inputs = []
        for name, kind in self.db.column_types(table).items():
            family = "nested" if name.lower() in ("_row", BASE, SCALE) else family_of(kind)
            if family not in ("text", "nested"):
                inputs.append(Input(name))
            if family == "text" or name in one_hot:
                inputs.append(Input(name, (), on_request=family != "text"))
        return learn_levels(self.db, table, inputs, fewest_rows=1)

    def design(self, table: str, inputs: Sequence[Input]) -> Design:
        """Without `_base` and `_scale`, models predict the target itself."""
        names = {name.lower() for name in self.db.column_types(table)}
        lacking = [f"{v}::double as {n}" for n, v in ((BASE, 0), (SCALE, 1)) if n not in names]
        rows = f"(select {', '.join(['*', *lacking])} from {table})"
        matrix = read_matrix(self.db, rows, [*inputs, Input(BASE), Input(SCALE)])
        return Design(matrix[:, :-2], matrix[:, -2], matrix[:, -1])

    def sources(self) -> dict[str, list[str]]:
        """The input columns behind each feature, once some have been made."""
        steps, layout = needed_for([FEATURES], self.steps, learned=True), self.panel.layout
        made = {
            step.name: list(
                self.db.column_types(f"{MAIN if step.learns else WORK}.{identifier(step.name)}")
            )
            for step in steps
        }
        columns = [layout.target, *self.ahead(), *layout.past_only]
        traced = trace(steps, [*columns, "_step", "_lag", "_age"], made)
        return {name: [c for c in behind if c in columns] for name, behind in traced.items()}

    def refuse_looking_across(self, cases: Cases, table: str) -> None:
        """Another forecast may have a later origin, and so know this one's outcome."""
        early = np.flatnonzero(cases.origin <= np.median(cases.origin))
        picked, inputs = early[some_of(len(early), _CHECKED_CASES)], self.inputs(table)
        self.make(cases.take(picked), part := "memory.main.checked_features")
        apart, together = self.design(part, inputs), self.design(table, inputs)
        one = np.column_stack([apart.matrix, apart.base, apart.scale])
        other = np.column_stack([together.matrix, together.base, together.scale])[picked]
        differs = np.any(~np.isclose(one, other, equal_nan=True), axis=0)
        if names := list(compress([*(read.feature for read in inputs), BASE, SCALE], differs)):
            raise WoodduckError(
                f"features.sql: {first_few(names)} changes with the other rows of source, which "
                "are other forecasts and may know the future. Take earlier values from "
                "past.source, and group by _row."
            )

    def ahead(self) -> dict[str, str]:
        """The columns that are known of a period ahead of time, and the table that has each."""
        layout = self.panel.layout
        calendar = [layout.time, HOLIDAY] if layout.holidays else [layout.time]
        return (
            dict.fromkeys((*layout.series, *layout.static), "series")
            | dict.fromkeys(calendar, "periods")
            | dict.fromkeys(layout.known, "observations")
        )

    def _apply(self, cases: Cases, first_row: int, *, everything: bool) -> None:
        db, layout = self.db, self.panel.layout
        columns = {"_series": cases.series, "_origin": cases.origin, "_step": cases.step}
        with db.registered("cases", columns | {"_row": first_row + np.arange(len(cases))}):
            db.run(f"create or replace table {_CASES} as from cases")
        slots = {
            "cases": _CASES,
            "schema": self.panel.schema,
            "first_series": cases.series.min(initial=2**31),
            "last_series": cases.series.max(initial=0),
        }
        rows = sqltext.load(
            "forecast/source",
            columns=_items(self.ahead()),
            has_known=literal(bool(layout.known)),
            **slots,
        )
        offer = partial(self._offer_past, cases, slots)
        runner = StepRunner(db, self.steps, layout.target, prepare=offer)
        try:
            runner.apply(Learned((MAIN,)), rows, everything=everything)
        except WoodduckError as error:
            if hidden := [n for n in layout.past_only if f'"{n.lower()}"' in str(error).lower()]:
                error.add_note(
                    f"{hidden[0]} is known only up to the origin. Read it from past.source."
                )
            raise

    def _offer_past(self, cases: Cases, slots: Mapping[str, object], step: Step) -> str:
        if not (window := _window(step.sql)):
            return step.sql
        db, layout, last = self.db, self.panel.layout, int(cases.origin.max(initial=0))
        age = _AGES.get(layout.every, f"to_{layout.every}s({{}})").format("back::int")
        places = sqltext.load(
            "forecast/places", age=age, horizon=layout.horizon, last=last, window=window
        )
        db.run(f"create or replace table {_PLACES} as {places}")
        reach = db.value(f"select coalesce(max(_lag - _step), 0) from {_PLACES}")
        earlier = self.ahead() | dict.fromkeys((layout.target, *layout.past_only), "observations")
        pairs = sqltext.load(
            "forecast/past",
            places=_PLACES,
            columns=_items(earlier),
            first_period=cases.origin.min(initial=last) - reach,
            last_period=last,
            **slots,
        )
        db.run(f"create schema if not exists memory.{PAST}")
        db.run(f"create or replace view memory.{PAST}.{SOURCE} as {pairs}")
        return step.sql


_window = cache(window_of)


def _items(tables: Mapping[str, str]) -> str:
    return ", ".join(f"{table}.{identifier(name)}" for name, table in tables.items())


def learn_steps(db: Database, panel: Panel, study: Study) -> ForecastFeatures:
    """Find or write the SQL, and store its lookup tables."""
    own = {file.stem: read_study_file(file) for file in study.step_files}
    texts = own or generate_steps(panel.layout, db.column_types(SOURCE))
    steps = parse_steps(texts, target=study.target, forecasts=True)
    if study.folder:
        refuse_reading_the_data(steps, study, study.folder)
    StepRunner(db, steps, study.target, study.folder).learn(
        MAIN, rows="select 0 as _row", labels=""
    )
    return ForecastFeatures(db, panel, steps)
