"""Write the steps that make offsets: the columns that models take as they stand.

They are the exposure and, under a time split, the naive guesses and the distance ahead. Being
steps, they are learned in each fold, stored and exported like any other.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from woodduck import sqltext
from woodduck.columns.column import SAMPLE, joint_codes
from woodduck.features.feature_set import Features, Offset
from woodduck.features.runner import NAIVE, OFFSETS, TRAINING_END
from woodduck.features.steps import parse_steps
from woodduck.models.inputs import AHEAD, EXPOSURE, Input
from woodduck.problem.problem import Problem
from woodduck.splits.periods import read_periods
from woodduck.splits.series import best_window, find_series, find_wandering
from woodduck.splits.timeline import Timeline, source_column, timeline_of, written_timeline
from woodduck.sqltext import literal
from woodduck.tasks.scale import MEDIAN
from woodduck.warehouse import Database
from woodduck.wording.prose import listed

# Distances ahead count in this share of the training period, or in steps if those are longer.
_NEAR_SHARE = 0.02
_MEAN = "sum(weight * value) / sum(weight * exposure)"
# Two usual rows are added, so that no series is certain of its class.
_SHARE = f"(count(*) * {_MEAN} + 2 * any_value(usual)) / (count(*) + 2)"


class OffsetWriter:
    def __init__(self) -> None:
        self.offsets: list[Offset] = []
        self._learning: dict[str, str] = {}
        self._joins: list[str] = []

    def add_exposure(self, name: str, column: str) -> None:
        value = f"{source_column(column)}::double"
        sql = f"case when {value} >= 0 and isfinite({value}) then {value} end"
        self.offsets.append(Offset(name, sql, (column,)))

    def add_distance_ahead(
        self, name: str, moment: str, unit: float, sources: Sequence[str]
    ) -> None:
        """The log of 1 plus how many units of time a row lies past the last training row."""
        self._learning[TRAINING_END] = (
            f"-- One row: the last moment of the training rows.\n"
            f"select max({moment}) as moment from train.source\n"
        )
        self._joins.append(f"cross join {TRAINING_END}")
        sql = f"ln(1 + greatest({moment} - {TRAINING_END}.moment, 0) / {literal(unit)})"
        self.offsets.append(Offset(name, sql, tuple(sources)))

    def add_guess(
        self,
        name: str,
        words: str,
        *,
        keys: Sequence[str],
        sources: Sequence[str],
        **fragments: object,
    ) -> None:
        """Guess from the last periods that have a row's keys, or else by the first guess."""
        step = NAIVE + name
        slots = {f"key_{place}": key for place, key in enumerate(keys, start=1)}
        self._learning[step] = sqltext.load(
            "offsets/naive_guess",
            keys="".join(f"{key} as {slot},\n        " for slot, key in slots.items()),
            slots="".join(f"{slot},\n    " for slot in slots),
            series=f"partition by {', '.join(slots)} " if slots else "",
            **fragments,
        )
        tests = " and ".join(f"{key} = {step}.{slot}" for slot, key in slots.items())
        self._joins.append(f"left join {step} on {tests}" if tests else f"cross join {step}")
        fallbacks = [offset.sql for offset in self.offsets if offset.words][:1]
        sql = f"coalesce({step}.guess, {fallbacks[0]})" if fallbacks else f"{step}.guess"
        self.offsets.append(Offset(name, sql, tuple(sources), words))

    @property
    def steps(self) -> dict[str, str]:
        items = "".join(f",\n    {offset.sql} as {offset.name}" for offset in self.offsets)
        lines = [
            "-- One row per input row: what models take as it stands, and fit nothing to.",
            f"select\n    source._row{items}",
            "from source",
            *self._joins,
        ]
        return self._learning | {OFFSETS: "\n".join(lines) + "\n"}


def with_offsets(problem: Problem, features: Features) -> Features:
    db, writer = features.maker.db, OffsetWriter()
    if problem.study.exposure:
        writer.add_exposure(EXPOSURE, problem.study.exposure)
    if problem.split.time_column and problem.task.outputs <= 2 and (line := _timeline(db, problem)):
        _add_time(db, writer, problem, features, line)
    if not writer.offsets:
        return features

    runner, training, fit = features.maker.runner, problem.split.training, features.training
    own = {step.file.removesuffix(".sql"): step.sql for step in runner.steps}
    steps = parse_steps(own | writer.steps, target=runner.targets, relations=problem.relations)
    maker = replace(features.maker, runner=replace(runner, steps=steps))
    learned = maker.learn(fit.learned[0], training)
    added = [Input(offset.name, offset=True) for offset in writer.offsets]
    matrix = np.hstack([fit.rows.matrix, maker.matrix(learned, training, added)])
    rows = replace(fit.rows, inputs=[*fit.rows.inputs, *added], matrix=matrix)
    return replace(features, maker=maker, offsets=writer.offsets, training=replace(fit, rows=rows))


def _timeline(db: Database, problem: Problem) -> Timeline | None:
    columns = {column.name: column for column in problem.columns}
    parts = [columns[name] for name in problem.split.time_parts]
    own = f"(from {SAMPLE} where {problem.target.usable})"
    if parts[0].family == "text" and (period := read_periods(db, own, parts).get(parts[0].name)):
        return written_timeline(period)
    return timeline_of(parts)


def _add_time(
    db: Database, writer: OffsetWriter, problem: Problem, features: Features, line: Timeline
) -> None:
    training, time = problem.split.training, problem.split.time_parts
    own = f"{SAMPLE} as source where {problem.target.usable}"
    moments = db.arrays(f"select ({line.moment})::double as moment from {own} order by _row")[
        "moment"
    ]
    rows = training[np.isfinite(moments[training])]
    distinct, periods = np.unique(moments[rows], return_inverse=True)
    if len(distinct) < 2:
        return
    usable = [c for c in problem.columns if c.name not in {*features.screened.barred, *time}]
    usable, target = [column.take(rows) for column in usable], problem.outcome(rows)[:, 0]
    series = find_series(usable, periods) or find_wandering(usable, periods, target)
    names = [column.name for column in series]
    window = best_window(
        joint_codes(series) if series else np.zeros(len(rows), np.int64),
        periods,
        target,
        horizon=round(len(distinct) * problem.split.holdout.sum() / len(training)),
    )
    keys, each = [*map(source_column, names)], f" for each {listed(names)}" if names else ""
    guessing = _guessing(problem) | {"moment": line.moment}
    words = f"repeating the recent level{each}"
    writer.add_guess("_recent_level", words, keys=keys, sources=names, periods=window, **guessing)
    if set(time) & set(features.screened.barred):
        return
    for season in line.seasons(distinct, np.bincount(periods, target) / np.bincount(periods)):
        writer.add_guess(
            season.name,
            f"repeating {season.words}{each}",
            keys=[*keys, *season.places],
            sources=[*names, *time],
            periods=1,
            **guessing,
        )
    # Intervals must not need a column that the features do without.
    if not problem.task.classifies and set(time) <= features.screened.used_columns:
        unit = max(float(np.median(np.diff(distinct))), _NEAR_SHARE * float(np.ptp(distinct)))
        writer.add_distance_ahead(AHEAD, line.moment, unit, time)


def _guessing(problem: Problem) -> dict[str, str]:
    """SQL for a naive guess on the scale that its model takes: the metric's, or log-odds."""
    study = problem.study
    value, guess = f"{source_column(study.target)}::double", _MEAN
    if problem.task.classifies:
        positive = literal(problem.task.labels[1])
        value = f"({source_column(study.target)}::varchar = {positive})::int"
        guess = f"ln(greatest({_SHARE}, 1e-9) / greatest(1 - {_SHARE}, 1e-9))"
    elif problem.metric.transform:
        value = f"ln(1 + {value})"
    elif problem.metric.best_constant == MEDIAN:
        guess = "median(value / exposure)"
    weight, exposure = (source_column(c) if c else "1" for c in (study.weight, study.exposure))
    return {"value": value, "guess": guess, "weight": weight, "exposure": exposure}
