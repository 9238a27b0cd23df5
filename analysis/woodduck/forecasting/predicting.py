"""Forecast again, and explain, with a stored run. Nothing here learns."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from woodduck import sources
from woodduck.arrays import Floats
from woodduck.errors import WoodduckError, did_you_mean
from woodduck.features.steps import parse_steps
from woodduck.findings import Finding
from woodduck.forecasting.cases import Cases, future_cases
from woodduck.forecasting.features import Design, ForecastFeatures
from woodduck.forecasting.intervals import ForecastInterval
from woodduck.forecasting.panel import posing
from woodduck.forecasting.panel.layout import Layout, Panel
from woodduck.forecasting.statistical import STATISTICAL, History, Outlook
from woodduck.models.inputs import Input
from woodduck.models.model import Blend, Model
from woodduck.models.storage import load_inputs, load_model
from woodduck.prediction.output import write_rows
from woodduck.prediction.scoring import giving_way
from woodduck.settings.reading import ReadingSettings
from woodduck.sqltext import identifier
from woodduck.warehouse import Database

_FEATURES, _MADE = "memory.main.new_features", "memory.main.new_forecasts"
_ANSWERS = {"prediction": "prediction", "prediction_low": "low", "prediction_high": "high"}


@dataclass(frozen=True)
class NewForecast:
    model: str
    features: ForecastFeatures
    cases: Cases
    outlook: Outlook
    design: Design
    inputs: Sequence[Input]
    # The regressors behind the model, and every member's weight and forecasts.
    regressors: dict[str, Model]
    weights: dict[str, float]
    members: dict[str, Floats]
    # A table of them: _row, _series, _period, step, prediction, low and high.
    table: str = _MADE


def forecast_again(
    db: Database, data: sources.Data, model: str | None, settings: ReadingSettings
) -> NewForecast:
    [(chosen, reading, layout)] = db.rows(
        "select model, reading, layout from run_info, forecast_info"
    )
    name, models = (
        model or chosen,
        {row["model"]: row for row in db.records("from models order by position")},
    )
    if name not in models:
        raise WoodduckError(
            f"This run has no model named {name!r}.{did_you_mean(name, models)} "
            f"Its models are: {', '.join(models)}."
        )
    panel = getattr(posing, "panel_of_new_rows")(  # noqa: B009
        db, Layout.from_json(layout), sources.Reading.from_json(reading), data, settings
    )
    texts = dict(db.rows("select name, sql from sql_steps"))
    features = ForecastFeatures(
        db, panel, parse_steps(texts, target=panel.layout.target, forecasts=True)
    )
    weights = {n: row["blend_weight"] for n, row in models.items() if row["blend"] == name} or {
        name: 1.0
    }
    cases, inputs = future_cases(db, panel), load_inputs(db)
    regressors = {n: load_model(db, n, inputs) for n in weights if n not in STATISTICAL}
    features.make(cases, _FEATURES)
    design, outlook = features.design(_FEATURES, inputs), History.read(db, panel).outlook(cases)
    members = outlook.beside(design.predict(regressors))
    predicted = Blend(weights).combine(members)
    interval = ForecastInterval(
        *(models[name][f"interval_{f.name}"] for f in fields(ForecastInterval))
    )
    low, high = interval.ends(predicted, cases.step, outlook)
    keys = {
        "_row": np.arange(len(cases)),
        "_series": cases.series,
        "_period": cases.period,
        "step": cases.step,
    }
    with db.registered("made", keys | {"prediction": predicted, "low": low, "high": high}):
        db.run(f"create or replace table {_MADE} as from made")
    return NewForecast(name, features, cases, outlook, design, inputs, regressors, weights, members)


def answers(db: Database, panel: Panel, forecasts: str) -> tuple[str, list[Finding]]:
    """Return a relation of the rows that were asked for, with their forecasts."""
    layout = panel.layout
    kept = giving_way([*layout.series, layout.time], list(_ANSWERS))
    items = [
        f"requests.{identifier(n)} as {identifier(kept.get(n, n))}"
        for n in (*layout.series, layout.time)
    ]
    items += [f"made.{column} as {name}" for name, column in _ANSWERS.items()]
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
    write_rows(db, {name: identifier(name) for name in db.column_types(relation)}, relation, file)
    return findings
