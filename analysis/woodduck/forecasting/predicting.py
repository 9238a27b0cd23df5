"""Forecast again with a stored run, from newer history. Nothing here learns."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from woodduck import sources
from woodduck.arrays import Floats
from woodduck.features.frozen.staleness import changed_files
from woodduck.features.steps import parse_steps
from woodduck.findings import Finding
from woodduck.forecasting.cases import Cases, future_cases
from woodduck.forecasting.features import Design, ForecastFeatures
from woodduck.forecasting.intervals import ForecastInterval
from woodduck.forecasting.panel.layout import Layout, Panel
from woodduck.forecasting.panel.new_rows import panel_of_new_rows
from woodduck.forecasting.statistical import STATISTICAL, History
from woodduck.models.inputs import Input
from woodduck.models.model import Blend, Model
from woodduck.models.storage import load_inputs, load_model
from woodduck.prediction.output import write_rows
from woodduck.prediction.predictor import model_named
from woodduck.prediction.scoring import giving_way
from woodduck.settings.reading import ReadingSettings
from woodduck.sqltext import identifier
from woodduck.warehouse import Database

_FEATURES = "memory.main.new_features"
# Where `forecast_again` leaves its _case, _series, _period, step, prediction, low and high.
MADE = "memory.main.new_forecasts"
ANSWERS = {"prediction": "prediction", "prediction_low": "low", "prediction_high": "high"}


@dataclass(frozen=True)
class NewForecast:
    model: str
    features: ForecastFeatures
    history: History
    cases: Cases
    design: Design
    inputs: Sequence[Input]
    # The regressors behind the model, and every member's weight and forecasts.
    regressors: dict[str, Model]
    weights: dict[str, float]
    members: dict[str, Floats]

    @property
    def panel(self) -> Panel:
        return self.features.panel


def forecast_again(
    db: Database, data: sources.Data, model: str | None, settings: ReadingSettings
) -> NewForecast:
    models = {row["model"]: row for row in db.records("from models order by position")}
    name = model_named(db, model, list(models))
    [(reading, stored)] = db.rows("select reading, layout from run_info, forecast_info")
    layout = Layout.from_json(stored)
    panel = panel_of_new_rows(db, layout, sources.Reading.from_json(reading), data, settings)
    panel.findings.extend(changed_files(db, forecasts=True))
    texts = dict(db.rows("select name, sql from sql_steps"))
    features = ForecastFeatures(db, panel, parse_steps(texts, target=layout.target, forecasts=True))
    blended = {n: row["blend_weight"] for n, row in models.items() if row["blend"] == name}
    weights, inputs = blended or {name: 1.0}, load_inputs(db)
    regressors = {n: load_model(db, n, inputs) for n in weights if n not in STATISTICAL}

    cases, history = future_cases(db, panel), History.read(db, panel)
    features.make(cases, _FEATURES)
    design, outlook = features.design(_FEATURES, inputs), history.outlook(cases)
    members = outlook.beside(design.predict(regressors))
    predicted = Blend(weights).combine(members)
    interval = {f.name: models[name][f"interval_{f.name}"] for f in fields(ForecastInterval)}
    low, high = ForecastInterval(**interval).ends(predicted, cases.step, outlook)
    keys = {"_case": np.arange(len(cases)), "_series": cases.series, "_period": cases.period}
    made = {"step": cases.step, "prediction": predicted, "low": low, "high": high}
    with db.registered("made", keys | made):
        db.run(f"create or replace table {MADE} as from made")
    return NewForecast(name, features, history, cases, design, inputs, regressors, weights, members)


def answers(db: Database, panel: Panel, forecasts: str) -> tuple[str, list[Finding]]:
    """Return a relation of the rows that were asked for, with their forecasts."""
    # Summed to longer periods, a time that took several columns is written in the first.
    written = db.column_types(f"{panel.schema}.requests")
    names = [n for n in (*panel.layout.series, *panel.layout.clock.columns) if n in written]
    kept = giving_way(names, list(ANSWERS))
    items = [f"requests.{identifier(n)} as {identifier(kept.get(n, n))}" for n in names]
    items += [f"made.{column} as {name}" for name, column in ANSWERS.items()]
    relation = (
        f"(select {', '.join(items)} from {panel.schema}.requests "
        f"left join {forecasts} as made using (_series, _period) order by _request)"
    )
    [(blank, asked)] = db.rows(f"select count(*) - count(prediction), count(*) from {relation}")
    message = (
        f"{blank:,} of the {asked:,} rows asked for have no forecast: their series has no "
        "history, or their period is not ahead."
    )
    return relation, [Finding("no_forecast", message, warning=True)] if blank else []


def write_answers(db: Database, panel: Panel, forecasts: str, file: Path) -> list[Finding]:
    relation, findings = answers(db, panel, forecasts)
    values = {name: identifier(name) for name in db.column_types(relation)}
    return findings + write_rows(db, values, relation, file)
