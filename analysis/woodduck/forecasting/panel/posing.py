"""Read the data as series over regular periods, and say how it was read."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from woodduck import sources
from woodduck.errors import WoodduckError, find_columns, first_few
from woodduck.features.roles import Role
from woodduck.findings import Finding
from woodduck.forecasting.panel.calendars import holiday_code
from woodduck.forecasting.panel.census import read_absence, take_census
from woodduck.forecasting.panel.clocks import find_clock
from woodduck.forecasting.panel.frequency import find_frequency
from woodduck.forecasting.panel.future import future_coverage, partly_known
from woodduck.forecasting.panel.glance import Glance, glance
from woodduck.forecasting.panel.inputs import readable, sort_inputs
from woodduck.forecasting.panel.keys import find_series, likely_keys
from woodduck.forecasting.panel.layout import Layout, Panel
from woodduck.forecasting.panel.requests import refuse_unplaced, steps_asked
from woodduck.forecasting.panel.rows import RESERVED, Rows, placed
from woodduck.forecasting.panel.span import Span, find_span, unusable_rows
from woodduck.forecasting.panel.tables import write_panel
from woodduck.problem.posing import with_spellings
from woodduck.problem.target import target_sentinels
from woodduck.settings.study import Study
from woodduck.tasks.forecast import HOLIDAY
from woodduck.warehouse import Database, comment
from woodduck.warehouse.types import family_of
from woodduck.wording.prose import counted, listed

_BY_BACKTEST = "it is scored by backtests on its own last periods"
_FOR_CLASSES = "it predicts amounts, not classes"
# Why a forecast has no use for each of these settings.
_UNSUITED = {
    "test": _BY_BACKTEST,
    "split": _BY_BACKTEST,
    "group": "its series are named with --series",
    "by": "its report gives the errors by series and by step",
    "weight": "it does not weigh rows",
    "exposure": "it predicts the target itself, not a rate",
    "threshold": _FOR_CLASSES,
    "costs": _FOR_CLASSES,
    "cost": _FOR_CLASSES,
    "gain": _FOR_CLASSES,
    "top": _FOR_CLASSES,
    "positive": _FOR_CLASSES,
    "whole_batch": "its features read only the past",
    "walks": "it has no single tree to follow",
    "tree": "it draws no single tree",
}


@dataclass(frozen=True)
class ForecastProblem:
    # With every column's name as the table spells it.
    study: Study
    reading: sources.Reading
    panel: Panel
    # The cells of forecast_info, but for the season.
    info: dict[str, Any]
    # For each input column, in the input's order.
    roles: dict[str, Role]
    sentinels: tuple[float, ...]
    # The input rows with a usable target.
    rows: int
    # All of them, the reading's and the panel's included.
    findings: list[Finding]

    @property
    def excluded(self) -> dict[str, str]:
        """Each column that is left out, and why."""
        return {n: r.reason for n, r in self.roles.items() if r.role in ("unused", "identifier")}


def pose_forecast(db: Database, study: Study) -> ForecastProblem:
    _refuse_unsuited(study)
    holidays = holiday_code(study.holidays) if study.holidays else None
    reading = sources.read_source(db, study.data, study, target=study.target)
    study, types = _checked(study, reading), reading.types
    count = db.value("select count(*) from source")
    sentinels = target_sentinels(db, study.target, types[study.target], study, count)
    spare = {study.target, *study.series, *study.drop} - {study.time}
    columns = glance(db, {n: rule for n, rule in reading.rules.items() if n not in spare}, count)
    found = find_frequency(db, find_clock(columns, study.time), study.every)
    layout = Layout(
        study.target,
        found.clock.columns[0],
        found.grid.every,
        tuple(study.series),
        study.horizon or 1,
        "unknown",
        (),
        (),
        (),
        holidays,
        found.clock,
        found.grid,
        study.every is not None,
        sentinels,
    )
    columns = {name: c for name, c in columns.items() if name not in found.clock.columns}
    history = placed("source", layout).history
    span = find_span(db, history, layout)
    layout, series_reason = _with_series(db, history, layout, span, columns)
    columns = {name: column for name, column in columns.items() if name not in layout.series}
    rows, layout, asking = _with_requests(db, study, reading, layout, span)
    census = take_census(db, history, layout, span, readable(columns))
    summed = found.is_finer or (layout.sums and census.repeats)
    absent, absent_reason = read_absence(layout, span, census, summed=summed)
    inputs = sort_inputs(db, study, rows, replace(layout, absent=absent), span, census, columns)
    panel = write_panel(db, "warehouse.main", rows, inputs.layout, span, census)
    _comment(db, panel.layout)
    has_gaps = census.absent or (absent == "zero" and _has_filled(db, panel, census.present))
    info = _info(panel, found.reason, series_reason, absent_reason if has_gaps else None)
    usable, unusable = unusable_rows(db, history, layout, span)
    findings = [*reading.findings, *unusable, *asking, *panel.findings, *inputs.findings]
    findings += found.findings + partly_known(*future_coverage(db, panel, span))
    if layout.sums and census.repeats and not layout.series and likely_keys(columns):
        findings.append(Finding("one_series", series_reason))
    roles = {name: inputs.roles[name] for name in types}
    study = study.model_copy(update={"horizon": layout.horizon})
    return ForecastProblem(study, reading, panel, info, roles, sentinels, usable, findings)


def _refuse_unsuited(study: Study) -> None:
    unsuited = {
        key: why
        for key, why in _UNSUITED.items()
        if study.asks_for(key) and (key == "test" or getattr(study, key))
    }
    if study.asks_for("task") and study.task != "forecast":
        unsuited["task"] = f"it is not a {study.task} task"
    if study.asks_for("holdout") and study.holdout != Study.model_fields["holdout"].default:
        unsuited["holdout"] = _BY_BACKTEST
    for key, why in unsuited.items():
        raise WoodduckError(f"{key} does not suit a forecast, as {why}. Remove it, or --horizon.")
    if study.horizon is None:
        raise WoodduckError("A forecast needs --horizon: how many periods ahead it looks.")


def _checked(study: Study, reading: sources.Reading) -> Study:
    names = list(reading.types)
    study = with_spellings(study, reading.target, names)
    series = list(dict.fromkeys(find_columns(study.series, names, key="--series")))
    if family_of(kind := reading.types[study.target]) != "number":
        raise WoodduckError(
            f"A forecast needs a target of numbers, but {study.target!r} holds {kind} values. "
            "Name another column, or derive a number in a .sql file and give that as the data."
        )
    for option, taken in (("target", [study.target]), ("time", [study.time]), ("drop", study.drop)):
        if both := [name for name in series if name in taken]:
            raise WoodduckError(f"--series and --{option} both name {both[0]!r}. Change one.")
    if reserved := [name for name in names if name.lower() in RESERVED]:
        raise WoodduckError(
            f"A forecast makes columns of its own called {first_few(reserved)}. Rename the data's."
        )
    return study.model_copy(update={"series": series})


def _with_series(
    db: Database, history: str, layout: Layout, span: Span, columns: Mapping[str, Glance]
) -> tuple[Layout, str]:
    if layout.series:
        return layout, f"--series names {listed(layout.series)}."
    if layout.sums:
        likely = listed(likely_keys(columns)[:3], "or")
        hint = f" To forecast its parts, give --series a column such as {likely}." if likely else ""
        return layout, f"With --every and no --series, all the rows make one series.{hint}"
    series = find_series(db, history, layout, span, columns)
    if not series:
        return layout, f"There is one row for each {layout.every}, so the rows make one series."
    reason = f"There is one row for each {listed([*series, layout.every])}."
    return replace(layout, series=series), reason


def _with_requests(
    db: Database, study: Study, reading: sources.Reading, layout: Layout, span: Span
) -> tuple[Rows, Layout, list[Finding]]:
    if study.predict is None:
        return placed("source", layout), layout, []
    new = sources.read_new_rows(db, study.predict, reading, study)
    refuse_unplaced(new, layout, sources.describe(study.predict))
    rows, findings = placed("source", layout, new), list(new.findings)
    steps = steps_asked(db, rows.asked or "", layout, span)
    reach = (
        f"The rows to predict reach {counted(steps, layout.every)} past the last complete one, "
        f"{layout.grid.name(span.origin)}"
    )
    # The user could not know that the last period would be left out.
    if steps > layout.horizon + span.latest - span.origin:
        raise WoodduckError(f"{reach}. Give --horizon {steps}, or remove the later rows.")
    if steps > layout.horizon:
        findings.append(Finding("longer_horizon", f"{reach}, so the horizon is {steps}."))
    return rows, replace(layout, horizon=max(steps, layout.horizon)), findings


def _has_filled(db: Database, panel: Panel, present: int) -> bool:
    count = db.value(f"select count(*) from observations where _period <= {panel.origin}")
    return bool(count > present)


def _info(panel: Panel, every: str, series: str, absent: str | None) -> dict[str, Any]:
    layout = panel.layout
    return {
        "horizon": layout.horizon,
        "every": layout.every,
        "every_reason": every,
        "origin": panel.origin,
        "series_columns": list(layout.series),
        "series_reason": series,
        "absent": layout.absent if absent else None,
        "absent_reason": absent,
        "known_columns": list(layout.known),
        "static_columns": list(layout.static),
        "past_columns": list(layout.past_only),
        "holidays": layout.holidays,
        "layout": layout.to_json(),
    }


def _comment(db: Database, layout: Layout) -> None:
    keys = {"_series": "The row in series.", "_period": "The row in periods."}
    series = {
        "_series": "Its number, from 0.",
        "_name": "Its name.",
        "_first": "Its first period with a value.",
        "_last": "Its last period with a value.",
        "_live": "Whether it is still running, and so is forecast.",
    }
    periods = {
        "_period": "Its number, from 0.",
        layout.time: "The time that names it.",
        "_expected": "False where no series ever has a row, as at weekends.",
    } | ({HOLIDAY: "The name of a holiday in it; or NULL."} if layout.holidays else {})
    comment(db, "series", "One row per series.", series)
    comment(db, "periods", "One row per period, from the first to the end of the horizon.", periods)
    meaning = "One row per series and period. Past the origin, only known columns are filled."
    comment(db, "observations", meaning, keys)
    order = {"_request": "Its place, from 0."}
    comment(db, "requests", "One row per row of predictions.csv.", order | keys)
