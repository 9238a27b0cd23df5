"""What acting on a binary model's likeliest rows would have caught and earned on the holdout."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from woodduck.arrays import Floats, Integers
from woodduck.evaluation.holdout import Tested
from woodduck.problem.problem import Problem
from woodduck.settings.study import Costs
from woodduck.tasks.scoring import Score, Scorer, plain_interval, share_interval
from woodduck.warehouse import Record

# Money is stated for this many rows.
PER_ROWS = 1000
_TENTH, _STEPS = 0.1, 100
# The rows within this share of a cut tell how often one at the cut is positive.
_NEAR_THE_CUT = 0.02
# The share of outcomes beyond one end of a 95% interval.
_ONE_TAIL = 0.025


@dataclass(frozen=True)
class _Ranking:
    """Some rows, and a model's probability that each is positive."""

    rows: Scorer
    chances: Floats
    # The rows of the table that each stands for.
    stands_for: Floats

    @cached_property
    def ranks(self) -> Integers:
        """From 0 for the likeliest. Rows that tie have the same."""
        return np.unique(-self.chances, return_inverse=True)[1]

    def top(self, share: float, sizes: Floats) -> Floats:
        """How much of each row is in the top share. Rows that tie at the cut share its places."""
        tied = np.bincount(self.ranks, sizes)
        room = share * tied.sum() - (tied.cumsum() - tied)
        return np.asarray(np.clip(room / np.where(tied, tied, 1), 0, 1)[self.ranks])

    def picks(self, rule: str, amount: float) -> tuple[Floats, Floats, Floats]:
        """How much of each row a rule picks; and in each resample, their weight and positives'."""
        rows = self.rows
        if rule in ("threshold", "everyone"):
            picked = (self.chances >= amount).astype(float)
            return picked, rows.sum(picked), rows.sum(picked * rows.actual)
        # A budget is of rows, whatever they weigh.
        sizes = self.stands_for if rule == "top" else rows.weight
        picked = self.top(amount, sizes)
        near = self.top(amount + _NEAR_THE_CUT, sizes) - self.top(amount - _NEAR_THE_CUT, sizes)
        near *= rows.weight
        at_the_cut = near @ rows.actual / (near.sum() or 1)
        # A resample moves the cut until the share is right, which takes in rows like those near it.
        weight, total = rows.sum(picked), rows.sum(np.ones(len(picked)))
        added = total * (weight[0] / total[0]) - weight
        added[0] = 0
        positives = rows.sum(picked * rows.actual) + added * at_the_cut
        return picked, weight + added, positives

    @np.errstate(all="ignore")
    def scores(self, rule: str, amount: float, costs: Costs | None) -> dict[str, Score]:
        rows, (_, weight, found) = self.rows, self.picks(rule, amount)
        total, positives = rows.sum(np.ones(len(rows.actual))), rows.sum(rows.actual)
        values = {"share": weight / total, "precision": found / weight, "caught": found / positives}
        if costs:
            saved, wasted = costs.false_negative, costs.false_positive
            net, everyone = (
                PER_ROWS * (saved * hits - wasted * (of - hits)) / total
                for of, hits in ((weight, found), (total, positives))
            )
            values |= {"net": net, "over_everyone": net - everyone}
        return {name: rows.as_score(own) for name, own in values.items()}


def _ranking(problem: Problem, positions: Integers, predicted: Floats) -> _Ranking:
    stands_for = problem.sample.stands_for
    sizes = np.ones(len(positions)) if stands_for is None else stands_for[positions]
    # Blocks that are dealt by class would hide the doubt in how many rows are positive.
    structure = problem.split.structure.take(positions)
    mixed = replace(structure, strata=np.zeros_like(structure.strata))
    return _Ranking(mixed.scorer(*problem.sample.labels(positions), None), predicted[:, 1], sizes)


def has_gains(problem: Problem, tested: Tested) -> bool:
    """Whether there are two classes, and the holdout has a positive row to catch."""
    rows = tested.scorer
    return problem.task.positive is not None and bool(rows.weight @ rows.actual)


def gain_records(tested: Tested) -> Iterator[Record]:
    """The rows of `gains`."""
    rows, ranks = tested.scorer, np.unique(-tested.predicted[:, 1], return_inverse=True)[1]
    taken, found = (
        np.append(0, np.bincount(ranks, weight).cumsum())
        for weight in (rows.weight, rows.weight * rows.actual)
    )
    for share in (np.arange(1, _STEPS + 1) / _STEPS).tolist():
        hits = float(np.interp(share * taken[-1], taken, found))
        yield {
            "model": tested.selection.chosen,
            "share": share,
            "caught": hits / found[-1],
            "precision": hits / (share * taken[-1]),
            "lift": hits / found[-1] / share,
        }


def decision_records(problem: Problem, tested: Tested, table_rows: int) -> Iterator[Record]:
    """The rows of `decisions`. No rule is tuned on the holdout: validation set the threshold."""
    selection, split, study = tested.selection, problem.split, problem.study
    held = _ranking(problem, tested.positions, tested.predicted)
    parts = [split.folds[split.validated] == fold for fold in split.scored if split.name == "time"]
    validated = selection.predictions[selection.chosen]
    periods = [_ranking(problem, split.validated[part], validated[part]) for part in parts]
    rules = {"tenth": _TENTH, "threshold": selection.threshold or 0.0, "everyone": 0.0}
    budget: Record = {}
    if study.top:
        new_rows = problem.new_rows.count if problem.new_rows else 0
        among = new_rows or table_rows
        budget = {"budget": study.top.rows(among), "among": among, "among_new": bool(new_rows)}
        is_share = study.top.is_percentage
        rules["top"] = float(study.top.amount) / 100 if is_share else budget["budget"] / among
    for rule, amount in rules.items():
        scores, *earlier = (r.scores(rule, amount, study.mistake_costs) for r in (held, *periods))
        record = {name: score.value for name, score in scores.items() if np.isfinite(score.value)}
        for name in scores.keys() - {"share", "precision"}:
            interval = share_interval if name == "caught" else plain_interval
            ends = interval(scores[name], [period[name] for period in earlier], 0.0)
            record[f"{name}_low"], record[f"{name}_high"] = ends
        if rule != "everyone":
            # Resampling shows no doubt if all positive rows went one way. The binomial bound does.
            sure = _ONE_TAIL ** (1 / held.rows.actual.sum())
            record["caught_low"] = min(record["caught_low"], sure)
            record["caught_high"] = max(record["caught_high"], 1 - sure)
        about = {"model": selection.chosen, "rule": rule, **(budget if rule == "top" else {})}
        yield about | record | {"rows": float(held.picks(rule, amount)[0].sum())}
