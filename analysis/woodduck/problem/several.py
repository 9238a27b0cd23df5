"""What posing adds for several targets: settings of their own, and one split for them all."""

from collections.abc import Mapping, Sequence
from typing import Any

from woodduck.errors import WoodduckError
from woodduck.problem.metric_choice import can_judge
from woodduck.problem.target import Target, read_target
from woodduck.settings.study import Study
from woodduck.splits.structure import Split
from woodduck.tasks.metrics import METRICS
from woodduck.warehouse import Database

# By target: what an earlier run chose by itself, as keys of study.toml.
Pinned = Mapping[str, Mapping[str, str]]
_FOR_SOME = ("metric", "positive", "threshold", "costs", "cost", "gain", "top", "exposure")
_FEWEST_HELD_OUT = 2


def study_of_each(db: Database, study: Study, pinned: Pinned, first_test_row: int) -> list[Study]:
    """A key of the whole study goes to the targets that it suits; if it suits none, to all."""
    if not study.several:
        return [study]
    shared = {key: value for key in _FOR_SOME if (value := getattr(study, key)) is not None}
    studies = []
    for name in study.several:
        kept = pinned.get(name.lower(), {})
        own = {"target": name, **dict.fromkeys(shared), **kept, "pinned": frozenset(kept)}
        studies.append(study.model_copy(update=own | study.own_settings(name)))
    if not shared:
        return studies
    targets = [read_target(db, one, first_test_row)[0] for one in studies]
    for key, value in shared.items():
        suited = [_suits(db, one, key, value, t) for one, t in zip(studies, targets, strict=True)]
        studies = [
            one.model_copy(update={key: value})
            if getattr(one, key) is None and (suits or not any(suited))
            else one
            for one, suits in zip(studies, suited, strict=True)
        ]
    return studies


def _suits(db: Database, study: Study, key: str, value: Any, target: Target) -> bool:
    task = target.task
    if key == "metric":
        is_own = value in study.metrics
        return can_judge(db, study, target, value) if is_own else METRICS[value] in task.metrics()
    if key == "exposure":
        return not task.classifies
    has_label = key != "positive" or value.lower() in map(str.lower, task.labels)
    return task.positive is not None and has_label


def most_careful(splits: Sequence[Split]) -> Split:
    """A split that any target needs, by time or by group, holds for all."""

    def care(split: Split) -> tuple[bool, int, bool]:
        structure = split.structure
        return bool(split.time_column), -structure.unit_count, bool(structure.strata.any())

    return max(splits, key=care)


def refuse_unscored(target: Target, split: Split) -> None:
    if split.holdout.sum() < _FEWEST_HELD_OUT or not split.scored:
        part = "validation" if not split.scored else "the holdout"
        raise WoodduckError(
            f"The targets share one split, which leaves {part} too few rows with a "
            f"{target.name!r}. Give that target a run of its own."
        )


def refuse_shared_answers(targets: Sequence[Target]) -> None:
    """One target's name may be another's and an ending, as with price and price_low."""
    owners: dict[str, str] = {}
    for target in targets:
        name, task = target.name, target.task
        ends = ("",) if task.classifies else ("", "_low", "_high")
        answers = [f"prediction_{name}{end}" for end in ends]
        for answer in (*answers, *(f"probability_{name}_{label}" for label in task.labels)):
            if (owner := owners.setdefault(answer.lower(), name)) != name:
                raise WoodduckError(
                    f"The targets {owner!r} and {name!r} would both write the column {answer}. "
                    "Rename one of them in the data."
                )
