"""Tell a plain run that its table could be forecast."""

import shlex

import numpy as np

from woodduck.columns.column import joint_codes
from woodduck.findings import Finding
from woodduck.forecasting.panel.frequency import own_period
from woodduck.forecasting.panel.grid import Every
from woodduck.forecasting.panel.keys import series_options
from woodduck.problem.problem import Problem
from woodduck.splits.series import find_series
from woodduck.wording.prose import listed

_USUAL_HORIZONS: dict[Every, int] = {"hour": 48, "day": 28, "week": 13, "month": 12, "quarter": 4}
# Backtests need several horizons of history.
_FEWEST_PERIODS, _HORIZONS = 12, 6


def horizon_hint(problem: Problem) -> list[Finding]:
    """It reads only the sample that the run already holds."""
    study = problem.study
    columns = [column for column in problem.columns if column.name not in study.drop]
    dates = [c for c in columns if c.family == "date" and study.time in (None, c.name)]
    if problem.task.classifies or not dates or study.weight or study.exposure:
        return []
    time = max(dates, key=lambda column: len(column.distinct))
    periods = len(time.distinct)
    if periods < _FEWEST_PERIODS or time.missing.any():
        return []
    if not (every := own_period((time.distinct * 1e6).astype(np.int64))):
        return []
    keys = find_series(columns, time.codes)
    if np.bincount(joint_codes([time, *keys])).max() > 1:
        return []
    names = problem.in_file_order([key.name for key in keys])
    horizon = min(_USUAL_HORIZONS.get(every, 3), periods // _HORIZONS)
    options = f"--horizon {horizon} --time {shlex.quote(time.name)} {series_options(names)}"
    message = (
        f"The rows look like {'series' if keys else 'a series'}, with one for each "
        f"{listed([*names, every])}. To forecast the next {horizon} {every}s from the past values "
        f"of {study.target}, run with {options.strip()}."
    )
    return [Finding("could_forecast", message, (time.name, *names))]
