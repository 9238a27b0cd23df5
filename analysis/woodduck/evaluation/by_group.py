"""Score the chosen model in each group of a column, and test each group against the other rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from woodduck.arrays import Floats, Mask
from woodduck.evaluation.gaps import FALSE_ALARM, Figure, Part
from woodduck.evaluation.grouping import Group, groups_of
from woodduck.evaluation.holdout import Tested
from woodduck.problem.problem import Problem
from woodduck.tasks.metric import Metric
from woodduck.tasks.metrics.classes import classes_of
from woodduck.tasks.scoring import share_interval
from woodduck.warehouse import Database, Record

# Of more classes, the commonest. Each adds comparisons, which make every gap harder to show.
_MOST_CLASSES = 20
# A figure's name, and the class that it is of.
_Key = tuple[str, int | None]


def store_scores_by(db: Database, problem: Problem, tested: Tested) -> None:
    def part(rows: Mask) -> Part:
        positions = tested.positions[rows]
        scorer = problem.scorer(positions, tested.selection.threshold)
        return Part(scorer, problem.split.structure.take(positions))

    row_ids = problem.sample.row_ids[tested.positions]
    if columns := {name: groups_of(db, name, row_ids) for name in problem.study.by}:
        db.insert("scores_by", scores_by(columns, part, problem.metric, tested.predicted))


@dataclass(frozen=True)
class _Scored:
    """A group's figures, and those that can be set against the other rows'."""

    cells: Record
    actual: Floats
    own: dict[_Key, Figure]
    others: dict[_Key, Figure]


def scores_by(
    columns: Mapping[str, Sequence[Group]],
    part: Callable[[Mask], Part],
    metric: Metric,
    predicted: Floats,
) -> list[Record]:
    """The rows of `scores_by`. `part` gives any of the rows that were `predicted`."""
    everyone = part(np.ones(len(predicted), dtype=bool))
    classes = _classes(everyone.scorer.actual, predicted.shape[1])
    whole = _figures(everyone, metric, predicted, classes)
    scored, comparisons = [], 0.0
    for name, groups in columns.items():
        for place, group in enumerate(groups):
            rows, rest = group.rows, ~group.rows
            own = _figures(part(rows), metric, predicted[rows], classes)
            others = _figures(part(rest), metric, predicted[rest], classes) if rest.any() else {}
            others = {k: f for k, f in others.items() if f.is_testable and own[k].is_testable}
            if metric.growth:
                # A total would differ by the group's size alone.
                others.pop(("score", None), None)
            # Two groups make the same comparisons, each from its own side.
            comparisons += len(others) / (2 if len(groups) == 2 else 1)
            cells = {"name": name, "position": place, "kind": group.kind, "value": group.value}
            scored.append(_Scored(cells, everyone.scorer.actual[rows], own, others))
    shared = {"comparisons": round(comparisons)}
    chance = FALSE_ALARM / max(comparisons, 1)
    each: Sequence[int | None] = classes if classes else (None,)
    return [_record(one, k, whole, chance) | shared for one in scored for k in each]


def _classes(actual: Floats, outputs: int) -> list[int]:
    if outputs <= 2:
        return [1] * (outputs - 1)
    counts = np.bincount(actual.astype(np.intp), minlength=outputs)
    return sorted(np.argsort(-counts, kind="stable")[:_MOST_CLASSES].tolist())


def _figures(
    part: Part, metric: Metric, predicted: Floats, classes: Sequence[int]
) -> dict[_Key, Figure]:
    figures: dict[_Key, Figure] = {("score", None): part.scored(metric, predicted)}
    actual = part.scorer.actual
    if not classes:
        return figures | {
            ("actual", None): part.mean(actual),
            ("predicted", None): part.mean(predicted[:, 0]),
            ("bias", None): part.mean(predicted[:, 0] - actual),
        }
    called = classes_of(predicted, part.scorer.threshold)
    for k in classes:
        figures |= {
            ("actual", k): part.share(actual == k),
            ("predicted", k): part.mean(predicted[:, k], share_interval),
            ("bias", k): part.mean(predicted[:, k] - (actual == k)),
            ("selected", k): part.share(called == k),
            ("false_positive_rate", k): part.share(called == k, actual != k),
            ("false_negative_rate", k): part.share(called != k, actual == k),
        }
    return figures


def _record(one: _Scored, k: int | None, whole: Mapping[_Key, Figure], chance: float) -> Record:
    record = one.cells | {"class": k, "rows": len(one.actual)}
    record["positives"] = None if k is None else int((one.actual == k).sum())
    for (name, of_class), figure in one.own.items():
        if of_class in (k, None) and np.isfinite(figure.value):
            low, high = figure.interval() or (None, None)
            record |= {name: figure.value, f"{name}_low": low, f"{name}_high": high}
    gaps = list(_gaps(one, k, whole, chance))
    return record | {
        "higher": [name for name, gap in gaps if gap > 0],
        "lower": [name for name, gap in gaps if gap < 0],
        "beyond_chance": bool(gaps),
    }


def _gaps(
    one: _Scored, k: int | None, whole: Mapping[_Key, Figure], chance: float
) -> Iterator[tuple[str, float]]:
    for key, others in one.others.items():
        own, usual = one.own[key], whole[key]
        if not own.is_count:
            own, others = own.no_surer_than(usual), others.no_surer_than(usual)
        if key[1] not in (k, None) or not own.differs_from(others, chance):
            continue
        gap = own.value - others.value
        # A group that is predicted well is not marked because the others are not.
        if key[0] != "bias" or all(end * gap > 0 for end in own.bounds(chance)):
            yield key[0], gap
