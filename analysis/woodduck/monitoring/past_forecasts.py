"""Set earlier runs' forecasts beside what has since happened, and judge the last good run's."""

import numpy as np

from woodduck import sqltext
from woodduck.errors import first_few
from woodduck.findings import Finding
from woodduck.monitoring.previous_model import MUCH_WORSE, is_worse_than_claimed, new_rows_facts
from woodduck.splits.structure import Structure
from woodduck.sqltext import identifier
from woodduck.tasks.forecast import MANY_SERIES
from woodduck.tasks.metrics import METRICS
from woodduck.tasks.scoring import Scorer
from woodduck.warehouse import Database, Record
from woodduck.warehouse.types import family_of
from woodduck.wording.prose import counted, listed

# Each run copies the table, so only the newest origins are kept; the last good run's always is.
_MOST_ORIGINS, _MOST_ROWS = 100, 1_000_000
# With fewer outcomes, or fewer periods to resample, a score's interval means little.
_FEWEST_OUTCOMES = _FEWEST_PERIODS = 5
_SUBJECT = (
    "select target, time_column, every, list_sort(series_columns) "
    "from {0}.run_info, {0}.forecast_info"
)


def forecast_in_words(db: Database) -> str:
    """What must be the same, besides the target and the metric, for two scores to be compared."""
    [(_, time, every, series)] = db.rows(_SUBJECT.format("warehouse"))
    ahead = counted(db.value("select horizon from forecast_info"), every)
    return f"{ahead} ahead by {time}" + (f", for each {listed(series)}" if series else "")


def store_past_forecasts(db: Database) -> bool:
    """The last good run is attached as `earlier`. Return whether it forecast the same thing."""
    [subject] = db.rows(_SUBJECT.format("warehouse"))
    if [subject] != db.rows(_SUBJECT.format("earlier")):
        return False
    target, time, _, series = subject
    was, now = db.column_types("earlier.series"), db.column_types("series")
    casts = {n: "" if family_of(was[n]) == family_of(now[n]) else "::varchar" for n in series}
    same = [
        f"was.{identifier(name)}{cast} is not distinct from now.{identifier(name)}{cast}"
        for name, cast in casts.items()
    ]
    query = sqltext.load(
        "history/past_forecasts",
        target=identifier(target),
        time=identifier(time),
        time_type=db.column_types("periods")[time],
        same_series=" and ".join(same) or "true",
        most_origins=_MOST_ORIGINS,
        most_rows=_MOST_ROWS,
    )
    db.run(query)
    return True


def no_longer_known(db: Database) -> list[Finding]:
    """An export that loses its future rows still makes a forecast, but a poorer one."""
    names = db.values(
        "select name from earlier.columns, earlier.forecast_info as was, forecast_info as now "
        "where used and name in was.known_columns and name in now.past_columns order by position"
    )
    message = (
        f"The last good run read {first_few(names)} at the forecast date, but this one only up to "
        "the origin. Check the rows for the periods ahead."
    )
    return [Finding("no_longer_known", message, tuple(names), warning=True)] if names else []


def score_past_forecasts(db: Database, earlier: Record) -> tuple[Record, list[Finding]]:
    """`earlier` is the last good run's row of history."""
    rows = db.arrays(sqltext.load("history/forecast_outcomes"), run=earlier["run"])
    if not (count := len(rows["actual"])):
        return {}, []
    steps, metric = np.unique(rows["step"]), METRICS[earlier["metric"]]
    by_series = rows["series"].max() >= (MANY_SERIES if len(steps) >= _FEWEST_PERIODS else 2)
    units = rows["series" if by_series else "step"]
    structure = Structure("group" if by_series else "time", units, 0 * units, seed=0)
    scorer = structure.scorer(rows["actual"], None, None)
    scorer.scale = rows["scale"]
    score, baseline = (metric.score(scorer, rows[n][:, None]) for n in ("prediction", "baseline"))
    if not np.isfinite(score.value):
        return {}, []
    judged = count >= _FEWEST_OUTCOMES
    facts = new_rows_facts(metric, score, baseline.value, count, judged=judged)
    if not (judged and is_worse_than_claimed(earlier | facts)):
        return facts, []
    # A few periods are all lucky or unlucky together, which resampling them can't show.
    if score.value <= (1 + MUCH_WORSE) * _worst_backtest(db, earlier, steps.tolist()):
        return facts, []
    show = metric.format(earlier["score"])
    message = (
        f"The {count:,} forecasts of the last good run whose outcomes are now known did worse than "
        f"its backtests: {metric.title} {show(score.value)}, against {show(earlier['score'])} from "
        "its last origin."
    )
    return facts, [Finding("past_forecasts", message, warning=True)]


def _worst_backtest(db: Database, earlier: Record, steps: list[int]) -> float:
    """The last good run's worst score from any one origin, at these steps."""
    origins, actual, predicted, scale = db.arrays(
        "select _period - step, actual, predicted, scale from earlier.backtests "
        "where model = $model and step in (select unnest($steps))",
        model=earlier["model"],
        steps=steps,
    ).values()
    scores = [0.0]
    for own in (origins == origin for origin in np.unique(origins)):
        scorer = Scorer(actual[own])
        scorer.scale = scale[own]
        scores.append(METRICS[earlier["metric"]].score(scorer, predicted[own, None]).value)
    return float(np.nanmax(scores))
