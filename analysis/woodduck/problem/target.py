"""Read the target: its usable rows, its values and its shape."""

import re
import shlex
from dataclasses import dataclass

import numpy as np

from woodduck import sqltext
from woodduck.arrays import Floats
from woodduck.columns.column import Column
from woodduck.columns.sentinels import find_sentinels
from woodduck.errors import WoodduckError, first_few
from woodduck.findings import Finding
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
# A number with a leading zero is a code.
_NUMBER = re.compile(r"[-+]?(0|[1-9][\d,]*)(\.\d+)?")
# More different numbers than this are amounts, not the names of classes.
_MOST_NUMBERED_CLASSES = 20
# A class of this share, and this many rows, neither vanishes nor appears by chance.
_SIZEABLE_SHARE, _SIZEABLE_ROWS = 0.1, 5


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

    @property
    def scale(self) -> Transform:
        """The scale on which checks, encodings and intervals look at it."""
        return "log1p" if self.metric.counts_ratios else None

    def column(self, values: Floats) -> Column:
        """Classes are given as text, so that they are never treated as amounts."""
        return Column(self.name, "VARCHAR" if self.task.classifies else "DOUBLE", values)

    def outcome(self, values: Floats) -> Floats:
        """Centred columns, for quick statistics. A row that lacks the target has the mean."""
        has = ~np.isnan(values)
        known = self.task.outcome(to_scale(values[has], self.scale))
        outcome = np.zeros((len(values), known.shape[1]), order="F")
        outcome[has] = known - known.mean(axis=0)
        return outcome


def read_target(db: Database, study: Study, first_test_row: int) -> tuple[Target, list[Finding]]:
    name, kind = study.target, db.column_types("source")[study.target]
    if family_of(kind) in ("date", "clock", "nested"):
        raise WoodduckError(
            f"The target {name!r} holds {kind} values. Predict a number or a category: "
            "derive one in a .sql file, and give that file as the data."
        )
    _unsign_zeros(db, name, kind)
    usable, sentinels, found = _survey(db, study, kind, first_test_row)
    findings = _unusable_rows(name, found, study) + coded_rows(name, sentinels, found["coded"])
    counts = _value_counts(db, name, usable) if found["about_distinct"] < 2 * MOST_CLASSES else {}
    numeric = family_of(kind) == "number"
    if not numeric:
        _check_labels(db, study, kind, usable, counts, found["rows"])
    kind_of_task, reason = choose_task(study, counts, found["rows"], numeric=numeric)
    if study.test is not None and (
        kind_of_task.classifies or _trains_on_two(db, study, usable, first_test_row)
    ):
        _refuse_foreign_labels(db, name, usable, first_test_row)
    task = kind_of_task.posed(name, counts, study.positive)
    facts = TargetFacts(
        negative=not task.classifies and found["least"] < 0,
        skew=found["skew"] or 0,
        counts_events=found["whole"] and (found["mean_above_zero"] or 0) < _LARGEST_USUAL_COUNT,
        has_exposure=study.exposure is not None,
    )
    metric, why, replaced = choose_metric(study, task, facts)
    rows, sizes = found["rows"], [counts[label] for label in task.labels]
    target = Target(name, kind, usable, sentinels, rows, facts, task, reason, metric, why, sizes)
    return target, findings + replaced + _rare_classes(name, task, counts)


def _unsign_zeros(db: Database, name: str, kind: str) -> None:
    """Rounding leaves -0.0 behind, which as a label would differ from 0.0."""
    column = identifier(name)
    signed = f"select bool_or({column} = 0 and signbit({column})) from source"
    if kind in ("DOUBLE", "FLOAT") and db.value(signed):
        unsigned = f"if({column} = 0, abs({column}), {column})"
        db.run(f"alter table source alter {column} type {kind} using {unsigned}")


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
    query = sqltext.load(
        "runs/target_sample", column=identifier(name), usable=usable_sql(name, kind)
    )
    found = db.arrays(
        query, first_test_row=first_test_row, stride=1 + first_test_row // _SEARCHED_ROWS
    )
    return find_sentinels(found["amount"], certain=True)


def _survey(
    db: Database, study: Study, kind: str, first_test_row: int
) -> tuple[str, tuple[float, ...], Record]:
    """Return SQL that picks the usable rows, the codes for missing, and the target's moments."""
    column, finite = identifier(study.target), usable_sql(study.target, kind)
    sentinels = target_sentinels(db, study.target, kind, study, first_test_row)
    number = f"{column}::double" if family_of(kind) == "number" else "null::double"
    tests = {"finite": finite, "coded": is_one_of(column, sentinels)}
    usable = labelled = f"{finite} and not {tests['coded']}"
    for option in ("weight", "exposure"):
        if name := getattr(study, option):
            _check_multiplier(db, option, name, labelled)
            # Rows that count for nothing could otherwise fill a fold, or the holdout.
            usable += f" and {identifier(name)} > 0"
    if study.as_of:
        usable += f" and {identifier(study.as_of)} is not null"
    query = sqltext.load("runs/target_facts", column=column, number=number, usable=usable, **tests)
    with db.single_threaded():
        return usable, sentinels, db.records(query)[0]


def _check_multiplier(db: Database, option: str, name: str, labelled: str) -> None:
    if family_of(db.column_types("source")[name]) != "number":
        raise WoodduckError(f"The {option} column {name!r} must hold numbers. Name another column.")
    column = identifier(name)
    fine = f"coalesce({column} >= 0 and {column}::double < {LARGEST_NUMBER}, false)"
    query = f"select count(*), min(_row) from source where {labelled} and not {fine}"
    [(bad, first)] = db.rows(query)
    if bad:
        raise WoodduckError(
            f"The {option} column {name!r} is blank, negative or infinite in {bad:,} rows, first "
            f"in data row {first + 1:,}. Give them a value, or 0 to leave them out."
        )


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
    texts = [label for label in examples if not _NUMBER.fullmatch(label)]
    typed = {column.strip().lower() for column in study.types}
    is_guessed = kind == "VARCHAR" and study.task != "multiclass" and name.lower() not in typed
    numbers = len(examples) - len(texts)
    if is_guessed and texts and numbers > max(_MOST_NUMBERED_CLASSES, len(texts)):
        few = 0 < len(counts) <= min(MOST_CLASSES, rows / 2)
        _refuse_numbers_as_text(name, texts, may_be_classes=few)
    if keys := _asking_for_amounts(study):
        raise WoodduckError(
            f"Regression needs a target of numbers, but {name!r} holds text such as "
            f"{first_few(texts or examples, 3)}. Correct those values, or "
            f"leave out {' and '.join(f'--{key}' for key in keys)} to predict them as classes.",
            about=keys,
        )


def _refuse_numbers_as_text(name: str, texts: list[str], *, may_be_classes: bool) -> None:
    labelling = " If its values are labels, pass --task multiclass." if may_be_classes else ""
    raise WoodduckError(
        f"The target {name!r} holds mostly numbers, but also text such as "
        f"{first_few(texts, 3)}. Correct those values, or leave their rows out with "
        f"--type {shlex.quote(f'{name}=number')}.{labelling}",
        about=["task"] if may_be_classes else [],
    )


def _rare_classes(name: str, task: Task, counts: dict[str, int]) -> list[Finding]:
    rare = [label for label in task.labels if counts[label] < FEWEST_OF_A_CLASS]
    message = f"Too rare to score, with under {FEWEST_OF_A_CLASS} rows each: {first_few(rare)}."
    return [Finding("rare_class", message, (name,), warning=True)] if rare else []


def _unusable_rows(name: str, facts: Record, study: Study) -> list[Finding]:
    multiplier = " or ".join(key for key in ("weight", "exposure") if getattr(study, key))
    idle = [f"of {multiplier} 0"] if multiplier else []
    idle += [f"with no {study.as_of}"] if study.as_of else []
    causes = {
        "blank": "blank",
        "not_a_number": "NaN",
        "infinite": "infinite or too large",
        "weightless": " or ".join(idle),
    }
    listed = ", ".join(f"{facts[key]:,} {cause}" for key, cause in causes.items() if facts[key])
    if facts["rows"] < FEWEST_ROWS:
        raise WoodduckError(
            f"Only {facts['rows']} rows have a usable {name!r}{listed and f' ({listed})'}. "
            f"At least {FEWEST_ROWS} rows are needed to fit a model and test it."
        )
    needed = " or ".join(filter(None, [multiplier, study.as_of]))
    lacking = f"{name} or no {needed}" if facts["weightless"] else name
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
        "metric": study.metric in METRICS and METRICS[study.metric].judges == "amounts",
    }
    return [key for key, asks in asking.items() if asks]


def _refuse_foreign_labels(db: Database, name: str, usable: str, first_test_row: int) -> None:
    """Stop if most test labels are new, or if one sizeable class has taken another's place."""
    query = sqltext.load("runs/test_labels", column=identifier(name), usable=usable)
    found = db.rows(query, first_test_row=first_test_row)
    trained, tested = ({row[0]: row[side] for row in found if row[side]} for side in (1, 2))
    new = [label for label in tested if label not in trained]
    gone = [label for label in trained if label not in tested]
    rows, total = sum(map(tested.__getitem__, new)), sum(tested.values())
    missed = total * sum(map(trained.__getitem__, gone)) / max(1, sum(trained.values()))
    is_swap = min(rows, missed) >= max(_SIZEABLE_ROWS, _SIZEABLE_SHARE * total)
    if trained and (rows > total / 2 or is_swap):
        raise WoodduckError(
            f"In {rows:,} of the {total:,} rows of --test, {name!r} has a label that training "
            f"lacks: the test has {first_few(new)}, where training has "
            f"{first_few(gone or list(trained))}. Spell the labels alike in both."
        )
