"""Read the target: its usable rows, its values and its shape."""

import shlex
from dataclasses import dataclass

import numpy as np

from woodduck import sqltext
from woodduck.arrays import Floats
from woodduck.columns.column import Column
from woodduck.columns.sentinels import find_sentinels
from woodduck.errors import WoodduckError, first_few
from woodduck.findings import Finding
from woodduck.problem import labels
from woodduck.problem.task_choice import FEWEST_OF_A_CLASS, MOST_CLASSES, choose_metric, choose_task
from woodduck.settings.study import Study
from woodduck.sqltext import identifier
from woodduck.tasks import TASKS
from woodduck.tasks.metric import Metric
from woodduck.tasks.metrics import METRICS
from woodduck.tasks.scale import Transform, to_scale
from woodduck.tasks.task import TargetFacts, Task
from woodduck.warehouse import Database, Record
from woodduck.warehouse.types import LARGEST_NUMBER, family_of, is_one_of, spelled_together

FEWEST_ROWS = 10
# Whole numbers that are typically larger than this are more likely money than events.
_LARGEST_USUAL_COUNT = 1000
_SEARCHED_ROWS = 500_000


@dataclass(frozen=True)
class Target:
    name: str
    type: str
    # SQL that is true in the rows whose target can be used, and whose weight is not 0.
    usable: str
    # The numbers that stand for a missing target.
    sentinels: tuple[float, ...]
    rows: int
    facts: TargetFacts
    task: Task
    task_reason: str
    metric: Metric
    metric_reason: str
    # The rows of each of the task's classes.
    class_rows: list[int]
    findings: list[Finding]

    @property
    def scale(self) -> Transform:
        """The scale on which checks, encodings and intervals look at it."""
        return "log1p" if self.metric.counts_ratios else None

    def column(self, values: Floats) -> Column:
        """Classes are given as text, so that they are never treated as amounts."""
        return Column(self.name, "VARCHAR" if self.task.classifies else "DOUBLE", values)

    def outcome(self, values: Floats) -> Floats:
        """Centred columns, for quick statistics."""
        outcome = self.task.outcome(to_scale(values, self.scale))
        return np.asfortranarray(outcome - outcome.mean(axis=0))


def usable_sql(name: str, kind: str) -> str:
    if family_of(kind) == "number":
        return f"abs({identifier(name)}::double) < {LARGEST_NUMBER}"
    return f"{identifier(name)} is not null"


def target_sentinels(
    db: Database, name: str, kind: str, study: Study, first_test_row: int
) -> tuple[float, ...]:
    """The rows of --test have no say."""
    if family_of(kind) != "number" or name in study.keep:
        return ()
    found = db.arrays(
        sqltext.load("runs/target_sample", column=identifier(name), usable=usable_sql(name, kind)),
        first_test_row=first_test_row,
        stride=1 + first_test_row // _SEARCHED_ROWS,
    )
    return find_sentinels(found["amount"], certain=True)


def read_target(
    db: Database, study: Study, kind: str, sentinels: tuple[float, ...], first_test_row: int
) -> Target:
    name = study.target
    if family_of(kind) in ("date", "clock", "nested"):
        raise WoodduckError(
            f"The target {name!r} holds {kind} values. Predict a number or a category: "
            "derive one in a .sql file, and give that file as the data."
        )
    usable, found = _survey(db, study, kind, sentinels)
    findings = _unusable_rows(name, found, study) + coded_rows(name, sentinels, found["coded"])
    counts = _value_counts(db, name, usable) if found["about_distinct"] < 2 * MOST_CLASSES else {}
    numeric = family_of(kind) == "number"
    if not numeric:
        _check_labels(db, study, kind, usable, counts, found["rows"])
    kind_of_task, task_reason = choose_task(study, counts, found["rows"], numeric=numeric)
    if study.test is not None and (
        kind_of_task.classifies or _trains_on_two(db, study, usable, first_test_row)
    ):
        labels.refuse_foreign_labels(db, name, usable, first_test_row)
    task = kind_of_task.posed(name, counts, study.positive)
    facts = TargetFacts(
        negative=not task.classifies and found["least"] < 0,
        skew=found["skew"] or 0,
        counts_events=found["whole"] and (found["mean_above_zero"] or 0) < _LARGEST_USUAL_COUNT,
        has_exposure=study.exposure is not None,
    )
    metric, metric_reason, replaced = choose_metric(study, task, facts)
    return Target(
        name, kind, usable, sentinels, found["rows"], facts, task, task_reason, metric,
        metric_reason, [counts[label] for label in task.labels],
        [*findings, *replaced, *_rare_classes(name, task, counts)],
    )  # fmt: skip


def _survey(
    db: Database, study: Study, kind: str, sentinels: tuple[float, ...]
) -> tuple[str, Record]:
    """Return SQL that picks the usable rows, and the counts and moments of the target."""
    column = identifier(study.target)
    tests = {"finite": usable_sql(study.target, kind), "coded": is_one_of(column, sentinels)}
    # Rows that count for nothing could otherwise fill a fold, or the holdout.
    counting = [f"{identifier(name)} > 0" for name in (study.weight, study.exposure) if name]
    usable = " and ".join([tests["finite"], f"not {tests['coded']}", *counting])
    number = f"{column}::double" if family_of(kind) == "number" else "null::double"
    query = sqltext.load("runs/target_facts", column=column, number=number, usable=usable, **tests)
    with db.single_threaded():
        return usable, db.records(query)[0]


def _value_counts(db: Database, name: str, usable: str) -> dict[str, int]:
    query = sqltext.load("runs/target_values", column=identifier(name), usable=usable)
    if len(counts := dict(db.rows(query))) == 1:
        raise WoodduckError(
            f"The target {name!r} is {next(iter(counts))!r} in every usable row, so there is "
            "nothing to predict. Choose another column."
        )
    return counts


def _check_labels(
    db: Database, study: Study, kind: str, usable: str, counts: dict[str, int], rows: int
) -> None:
    """For a target that is no number."""
    name = study.target
    values = f"select distinct {identifier(name)}::varchar from source where {usable}"
    examples = list(counts) or db.values(f"{values} and _row < 2000 order by 1")
    typed = {column.strip().lower() for column in study.types}
    if kind == "VARCHAR" and study.task != "multiclass" and name.lower() not in typed:
        few = 0 < len(counts) <= min(MOST_CLASSES, rows / 2)
        labels.refuse_numbers_as_text(name, examples, may_be_classes=few)
    if keys := _asking_for_amounts(study):
        raise WoodduckError(
            f"Regression needs a target of numbers, but {name!r} holds text such as "
            f"{first_few(labels.texts_among(examples) or examples, 3)}. Correct those values, or "
            f"leave out {' and '.join(f'--{key}' for key in keys)} to predict them as classes.",
            about=keys,
        )


def _rare_classes(name: str, task: Task, counts: dict[str, int]) -> list[Finding]:
    rare = [label for label in task.labels if counts[label] < FEWEST_OF_A_CLASS]
    message = f"Too rare to score, with under {FEWEST_OF_A_CLASS} rows each: {first_few(rare)}."
    return [Finding("rare_class", message, (name,), warning=True)] if rare else []


def _unusable_rows(name: str, facts: Record, study: Study) -> list[Finding]:
    multiplier = " or ".join(key for key in ("weight", "exposure") if getattr(study, key))
    causes = {
        "blank": "blank",
        "not_a_number": "NaN",
        "infinite": "infinite or too large",
        "weightless": f"of {multiplier} 0",
    }
    listed = ", ".join(f"{facts[key]:,} {cause}" for key, cause in causes.items() if facts[key])
    if facts["rows"] < FEWEST_ROWS:
        raise WoodduckError(
            f"Only {facts['rows']} rows have a usable {name!r}{listed and f' ({listed})'}. "
            f"At least {FEWEST_ROWS} rows are needed to fit a model and test it."
        )
    lacking = f"{name} or no {multiplier}" if facts["weightless"] else name
    message = f"Rows with no usable {lacking} are left out of fitting and scoring: {listed}."
    return [Finding("missing_target", message, (name,))] if listed else []


def coded_rows(name: str, sentinels: tuple[float, ...], rows: int) -> list[Finding]:
    message = (
        f"In {rows:,} rows, {name} holds {spelled_together(sentinels)}, far outside its other "
        "values. That is taken as a code for missing, so those rows are left out of fitting and "
        f"scoring. If it is a real value, pass --keep {shlex.quote(name)}."
    )
    return [Finding("target_sentinel", message, (name,), warning=True)] if sentinels else []


def _trains_on_two(db: Database, study: Study, usable: str, first_test_row: int) -> bool:
    """Beside 0 and 1, a test file's 2 and 3 must not pass for amounts."""
    values = f"select distinct {identifier(study.target)} from source"
    found = db.values(f"{values} where {usable} and _row < {first_test_row} limit 3")
    return len(found) == 2 and not _asking_for_amounts(study)


def _asking_for_amounts(study: Study) -> list[str]:
    asking = {
        "task": study.task and not TASKS[study.task].classifies,
        "exposure": study.exposure,
        "metric": study.metric and METRICS[study.metric].judges == "amounts",
    }
    return [key for key, asks in asking.items() if asks]
