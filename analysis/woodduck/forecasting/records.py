"""Write what a forecast found to the warehouse."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict

import numpy as np

from woodduck import sqltext
from woodduck.arrays import Array
from woodduck.evaluation.caveats import CLEAR_MISS
from woodduck.evaluation.holdout import coverage_record
from woodduck.evaluation.review import best_naive
from woodduck.features.frozen.staleness import store_lookup_files
from woodduck.features.specs import FeatureSpec
from woodduck.features.steps import FEATURES, SOURCE
from woodduck.features.storage import as_read, store_steps
from woodduck.findings import Finding, store_findings
from woodduck.forecasting.backtesting import forecast_metric_records
from woodduck.forecasting.cases import Cases
from woodduck.forecasting.fitting import FittedForecast
from woodduck.forecasting.intervals import ForecastInterval
from woodduck.forecasting.panel.layout import Panel
from woodduck.forecasting.panel.posing import ForecastProblem
from woodduck.forecasting.predicting import write_answers
from woodduck.forecasting.rhythm import LAST_VALUE, RHYTHMS
from woodduck.forecasting.statistical import NAIVE, SMOOTHING, THETA
from woodduck.forecasting.subtotals import store_subtotals
from woodduck.models.candidates import BLEND, check_against
from woodduck.models.storage import load_inputs, load_model, store_model
from woodduck.monitoring.history import NewRun
from woodduck.records.closing import close_record
from woodduck.records.models import candidate_record
from woodduck.records.run import store_labels, store_run_info
from woodduck.reporting.privacy.deciding import decide_masks
from woodduck.runs.folder import PREDICTIONS_FILE
from woodduck.sqltext import identifier
from woodduck.tasks.forecast import SEASONAL_NAIVE, Forecast
from woodduck.tasks.metrics import METRICS
from woodduck.warehouse import Database, Record, comment, create_schema, numbered
from woodduck.warehouse.schema import FORECAST_SCHEMA
from woodduck.wording.formats import percent
from woodduck.wording.prose import capitalised, counted, listed

_WORDS = {
    NAIVE: ("baseline", "Repeating the last value"),
    SMOOTHING: ("smoothing", "Exponential smoothing, with a damped trend and a seasonal shape"),
    THETA: ("smoothing", "The Theta method: smoothing, and half of the long-run trend"),
}
# With more backtest forecasts than this, only the chosen model's and the baseline's are kept.
_MOST_FOR_ALL_MODELS = 200_000
_TIMES = {
    "backtests": ("origin", "time"),
    "forecasts": ("time",),
    "subtotals": ("origin", "time"),
    "past_forecasts": ("origin", "time"),
}


def record_forecast(db: Database, fitted: FittedForecast, run: NewRun) -> None:
    problem, panel = fitted.problem, fitted.problem.panel
    study, sources = problem.study, fitted.features.sources()
    _create_tables(db, panel)
    _store_set_up(db, fitted, run)
    _store_columns(db, problem, {name for names in sources.values() for name in names})
    decide_masks(db, private=study.private, public=study.public)
    _store_features(db, fitted, sources)
    intervals = {n: fitted.tests.interval(n, study.interval, final=True) for n in fitted.forecasts}
    _store_models(db, fitted, intervals)
    findings = [*_store_scores(db, fitted), *_untested_steps(fitted)]
    predicted = fitted.forecasts[fitted.chosen]
    low, high = intervals[fitted.chosen].ends(predicted, fitted.future.step, fitted.outlook)
    made = {"prediction": predicted, "low": low, "high": high, "_row": np.arange(len(low))}
    made |= {"baseline": fitted.outlook.forecasts[SEASONAL_NAIVE], "scale": fitted.outlook.scale}
    _insert(db, "forecasts", panel, fitted.future, made)
    store_subtotals(
        db, panel, fitted.chosen, growth=intervals[fitted.chosen].growth, level=study.interval
    )
    db.insert("known_effects", fitted.effects)
    findings += write_answers(db, panel, "forecasts", run.building / PREDICTIONS_FILE)
    store_findings(db, [*findings, *problem.findings])
    close_record(db, [study], [run], {"": problem.excluded})


def _create_tables(db: Database, panel: Panel) -> None:
    create_schema(db, FORECAST_SCHEMA)
    kind = db.column_types("periods")[panel.layout.time]
    changes = (
        f"alter table {t} alter {c} type {kind} using null" for t in _TIMES for c in _TIMES[t]
    )
    db.run(";".join(changes))


def _store_set_up(db: Database, fitted: FittedForecast, run: NewRun) -> None:
    problem, tests, layout = fitted.problem, fitted.tests, fitted.problem.panel.layout
    last = int(tests.cases.origin.max())
    query = f"select {identifier(layout.time)}::varchar from periods order by _period"
    until, start = db.values(f"{query} limit 2 offset {last}")
    origins = len(np.unique(tests.cases.origin))
    info = {
        "target": layout.target,
        "task": Forecast.name,
        "task_reason": "The study sets a horizon, so this is a forecast.",
        "metric": fitted.metric.name,
        "metric_reason": fitted.metric_reason,
        "split": "time",
        "split_reason": (
            f"Forecasts were made from {origins} past origins, each from what was known by then. "
            "The last took no part in any choice."
        ),
        "validation": "time",
        "folds": origins - 1,
        "time_column": layout.time,
        "train_until": until,
        "holdout_from": start,
        "model": fitted.chosen,
        "interval_level": problem.study.interval,
        "rows_labelled": problem.rows,
        "rows_holdout": int(tests.held.sum()),
        "rows_sampled": problem.rows,
    }
    store_run_info(db, run, problem.study, problem.reading, info)
    db.insert("forecast_info", [problem.info | {"season": _season(fitted)}])
    store_labels(db, problem.study)


def _season(fitted: FittedForecast) -> int:
    """Before a whole season has passed, the seasonal naive forecast is the last value."""
    season = RHYTHMS[fitted.problem.panel.layout.every].season
    return season if fitted.tests.cases.origin.max() + 1 >= season else 1


def _baseline_words(fitted: FittedForecast) -> str:
    panel = fitted.problem.panel
    rhythm = RHYTHMS[panel.layout.every]
    if _season(fitted) == rhythm.season:
        return f"repeating {rhythm.words}"
    if panel.origin + panel.layout.horizon < rhythm.season:
        return f"repeating {LAST_VALUE}"
    return f"repeating {rhythm.words}, or where that is unknown {LAST_VALUE}"


def _store_columns(db: Database, problem: ForecastProblem, read: set[str]) -> None:
    layout, types = problem.panel.layout, db.column_types(SOURCE)
    needed = {layout.target, layout.time, *layout.series, *read}
    records = [
        {"name": name, "type": types[name], "role": role.role, "reason": role.reason}
        | {"used": name in needed - {layout.target}, "required": name in needed}
        | {"sentinels": list(problem.sentinels if name == layout.target else ())}
        for name, role in problem.roles.items()
    ]
    db.insert("columns", numbered(records))
    meanings = {name: f"Input column. Role: {role.role}." for name, role in problem.roles.items()}
    comment(
        db,
        SOURCE,
        "One row per input row, typed.",
        {"_row": "Its place in the input, from 0."} | meanings,
    )


def _store_features(db: Database, fitted: FittedForecast, sources: Mapping[str, list[str]]) -> None:
    store_steps(
        db, fitted.features.steps, generated=not fitted.problem.study.step_files, rows="forecasts"
    )
    store_lookup_files(db, fitted.features.steps, fitted.problem.study.folder)
    types, rows = db.column_types(FEATURES), fitted.training.rows
    records: dict[str, Record] = {}
    for read, values in zip(rows.inputs, rows.matrix.T, strict=True):
        name, spec = read.feature, FeatureSpec("sql", tuple(sources[read.feature]))
        about = {
            "feature": name,
            "type": types[name],
            "sources": sources[name],
            "recipe": spec.kind,
        }
        records[name] = (
            records.get(name, about) | {"description": spec.description} | as_read(read, values)
        )
    db.insert("feature_columns", numbered(records.values()))


def _store_models(
    db: Database, fitted: FittedForecast, intervals: Mapping[str, ForecastInterval]
) -> None:
    words = {SEASONAL_NAIVE: ("baseline", capitalised(_baseline_words(fitted)))} | _WORDS
    records: dict[str, Record] = {
        n: {"kind": kind, "description": text} for n, (kind, text) in words.items()
    }
    rows = fitted.training.known_at(fitted.problem.panel.origin)
    for one in fitted.training.candidates:
        records[one.name] = candidate_record(one) | store_model(
            db, one.name, fitted.final[one.name].model, rows.inputs
        )
    if blend := fitted.blend:
        for name, weight in blend.weights.items():
            records[name] |= {"blend": BLEND, "blend_weight": weight}
        records[BLEND] = {
            "kind": "blend",
            "description": f"A weighted mean of {listed(list(blend.weights))}",
        }
    tests = fitted.tests
    losses = {
        n: fitted.metric.loss(tests.holdout, made[tests.held, None])
        for n, made in tests.forecasts.items()
    }
    for name, interval in intervals.items():
        low, high = (losses[name] - losses[fitted.chosen]).interval
        records[name] |= {"model": name, "close_to_best": not (low > 0 or high < 0)}
        records[name] |= {f"interval_{key}": value for key, value in asdict(interval).items()}
    db.insert("models", numbered(records.values()))
    for name, final in fitted.final.items():
        check_against(final.reference, load_model(db, name, load_inputs(db)), rows.matrix)


def _store_scores(db: Database, fitted: FittedForecast) -> Iterator[Finding]:
    tests, chosen, level = fitted.tests, fitted.chosen, fitted.problem.study.interval
    held = {name: made[tests.held, None] for name, made in tests.forecasts.items()}
    ends = tests.interval(chosen, level, final=False).ends(
        tests.forecasts[chosen], tests.cases.step, tests.outlook
    )
    covered = tests.holdout.as_score(
        tests.holdout.mean(((ends[0] <= tests.actual) & (tests.actual <= ends[1]))[tests.held])
    )
    db.insert("metrics", [*forecast_metric_records(tests), coverage_record(chosen, covered)])
    guesses = {_baseline_words(fitted): held[SEASONAL_NAIVE]}
    naive = [
        r for m in Forecast.metrics() for r in best_naive(m, guesses, tests.holdout, held[chosen])
    ]
    for row in naive:
        if row["verdict"] == "better" and not tests.wins_across_origins(
            chosen, METRICS[row["metric"]]
        ):
            row["verdict"] = "tie"
    db.insert("naive_scores", naive)
    for name in held if len(tests.cases) <= _MOST_FOR_ALL_MODELS else {SEASONAL_NAIVE, chosen}:
        columns = {
            "actual": tests.actual,
            "predicted": tests.forecasts[name],
            "scale": tests.outlook.scale,
        }
        if name == chosen:
            columns |= {
                key: np.where(tests.held, end, np.nan)
                for key, end in zip(("low", "high"), ends, strict=True)
            }
        _insert(db, "backtests", fitted.problem.panel, tests.cases, columns, model=name)
    if not any(row["metric"] == fitted.metric.name and row["verdict"] == "better" for row in naive):
        yield Finding(
            "no_signal", "The chosen model does not reliably beat the seasonal naive forecast."
        )
    if level - covered.value > CLEAR_MISS:
        message = (
            f"The {percent(level)} intervals held only {percent(covered.value)} of what happened "
            "after the last origin. Those of the forecast were set again with these errors, and "
            "may still be too narrow."
        )
        yield Finding("coverage", message, warning=level - covered.value > 2 * CLEAR_MISS)


def _untested_steps(fitted: FittedForecast) -> Iterator[Finding]:
    layout, tested = fitted.problem.panel.layout, int(fitted.tests.cases.step.max())
    if fitted.problem.panel.origin - fitted.tests.cases.origin.max() < layout.horizon:
        message = (
            f"The history is short, so backtests looked only {counted(tested, layout.every)} "
            f"ahead. The forecast goes to {layout.horizon:,}, where its errors are extrapolated."
        )
        yield Finding("untested_steps", message, warning=True)


def _insert(
    db: Database,
    table: str,
    panel: Panel,
    cases: Cases,
    columns: Mapping[str, Array],
    model: str | None = None,
) -> None:
    keys = {"_series": cases.series, "_period": cases.period, "step": cases.step}
    query = sqltext.load("forecast/named_cases", time=identifier(panel.layout.time))
    items = "*, $model as model" if model else "* exclude (origin, part)"
    with db.registered(
        "made", keys | {name: np.ascontiguousarray(v) for name, v in columns.items()}
    ):
        parameters = {"last": int(cases.origin.max(initial=0))} | (
            {"model": model} if model else {}
        )
        db.run(f"insert into {table} by name select {items} from ({query})", **parameters)
