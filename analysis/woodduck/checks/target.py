"""Decide what is predicted: the usable rows, the task, its classes and the metric."""

import math
import shlex
from dataclasses import dataclass
from typing import Any

from woodduck import sqltext
from woodduck.checks import labels
from woodduck.checks.columns import name_words
from woodduck.checks.sentinels import find_sentinels
from woodduck.config.study import Study
from woodduck.errors import WoodduckError, did_you_mean, first_few
from woodduck.features.values import LARGEST_NUMBER, family_of, is_one_of, spelled_together
from woodduck.findings import Finding
from woodduck.sqltext import identifier
from woodduck.tasks.metrics import METRICS
from woodduck.warehouse import Database

FEWEST_ROWS = 10
MOST_CLASSES = 500
# Skewness from which a non-negative target is better judged by ratios.
SKEWED = 1.0
# Whole numbers that are typically larger than this are more likely money than events.
_LARGEST_USUAL_COUNT = 1000
_SEARCHED_ROWS = 500_000
_CLASS_WORDS = {
    "class",
    "category",
    "type",
    "label",
    "code",
    "group",
    "cluster",
    "segment",
    "digit",
}
_POSITIVE_WORDS = {"1", "true", "t", "yes", "y", "positive", "pos", "ja", "oui", "si", "sí"}


@dataclass(frozen=True)
class Target:
    name: str
    type: str
    # SQL that is true in the rows whose target can be used, and whose weight is not 0.
    usable: str
    # The numbers that stand for a missing target.
    sentinels: tuple[float, ...]
    rows: int
    task: str
    task_reason: str
    metric: str
    metric_reason: str
    # Each class's label and rows, in order. The second of two is the positive one.
    classes: dict[str, int]
    negative: bool
    # Whether every target is a whole number, and small enough to be a count.
    counts_events: bool
    findings: list[Finding]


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
    column, family = identifier(name), family_of(kind)
    if family in ("date", "clock", "nested"):
        raise WoodduckError(
            f"The target {name!r} holds {kind} values. Predict a number or a category: "
            "derive one in a .sql file, and give that file as the data."
        )
    numeric = family == "number"
    finite, coded = usable_sql(name, kind), is_one_of(column, sentinels)
    labelled = f"{finite} and not {coded}"
    # Rows that count for nothing could otherwise fill a fold, or the holdout.
    multipliers = filter(None, (study.weight, study.exposure))
    usable = " and ".join([labelled, *(f"{identifier(column)} > 0" for column in multipliers)])
    number = f"{column}::double" if numeric else "null::double"
    with db.single_threaded():
        [facts] = db.records(
            sqltext.load(
                "runs/target_facts",
                column=column,
                number=number,
                finite=finite,
                coded=coded,
                usable=usable,
            )
        )
    findings = _unusable_rows(name, facts, study) + _coded_rows(name, sentinels, facts["coded"])
    counts: dict[str, int] = {}
    if facts["about_distinct"] < 2 * MOST_CLASSES:
        counts = dict(db.rows(sqltext.load("runs/target_values", column=column, usable=usable)))
    if len(counts) == 1:
        raise WoodduckError(
            f"The target {name!r} is {next(iter(counts))!r} in every usable row, so there is "
            "nothing to predict. Choose another column."
        )

    examples = counts or db.values(
        f"select distinct {column}::varchar from source where {usable} and _row < 2000 order by 1"
    )
    if kind == "VARCHAR" and not _is_labels_on_request(study):
        few = 0 < len(counts) <= min(MOST_CLASSES, facts["rows"] / 2)
        labels.refuse_numbers_as_text(name, examples, may_be_classes=few)
    if not numeric:
        _refuse_regression(name, list(examples), study)
    task, task_reason = _task(name, counts, study, numeric=numeric)
    if task != "regression":
        _refuse_too_many(name, len(counts), facts["rows"], study, numeric=numeric)
    if study.test is not None and (
        task != "regression" or _trains_on_two(db, study, usable, first_test_row)
    ):
        labels.refuse_foreign_labels(db, name, usable, first_test_row)
    classes = {} if task == "regression" else _classes(name, counts, task, study)
    negative = task == "regression" and facts["least"] < 0
    metric, metric_reason = _metric(task, facts, study)
    if METRICS[metric].counts_ratios and negative:
        metric_reason = f"{METRICS[metric].title} does not apply, as {name} has negative values."
        metric = "rmse"
        findings.append(Finding("metric", f"{metric_reason} RMSE is used instead.", (name,), True))
    if rare := [label for label, rows in classes.items() if rows < 3]:
        message = f"Too rare to score, with under 3 rows each: {first_few(rare)}."
        findings.append(Finding("rare_class", message, (name,), warning=True))
    return Target(
        name, kind, usable, sentinels, facts["rows"], task, task_reason, metric, metric_reason,
        classes, negative, _counts_events(facts), findings,
    )  # fmt: skip


def _unusable_rows(name: str, facts: dict[str, Any], study: Study) -> list[Finding]:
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


def _coded_rows(name: str, sentinels: tuple[float, ...], rows: int) -> list[Finding]:
    message = (
        f"In {rows:,} rows, {name} holds {spelled_together(sentinels)}, far outside its other "
        "values. That is taken as a code for missing, so those rows are left out of fitting and "
        f"scoring. If it is a real value, pass --keep {shlex.quote(name)}."
    )
    return [Finding("target_sentinel", message, (name,), warning=True)] if sentinels else []


def _is_labels_on_request(study: Study) -> bool:
    typed = {name.strip().lower() for name in study.types}
    return study.task == "multiclass" or study.target.lower() in typed


def _trains_on_two(db: Database, study: Study, usable: str, first_test_row: int) -> bool:
    """Beside 0 and 1, a test file's 2 and 3 must not pass for amounts."""
    values = f"select distinct {identifier(study.target)} from source"
    found = db.values(f"{values} where {usable} and _row < {first_test_row} limit 3")
    return len(found) == 2 and not _asking_for_amounts(study)


def _asking_for_amounts(study: Study) -> list[str]:
    asking = {
        "--task": study.task == "regression",
        "--exposure": study.exposure,
        "--metric": study.metric and METRICS[study.metric].is_for_regression,
    }
    return [option for option, asks in asking.items() if asks]


def _refuse_regression(name: str, values: list[str], study: Study) -> None:
    if options := _asking_for_amounts(study):
        raise WoodduckError(
            f"Regression needs a target of numbers, but {name!r} holds text such as "
            f"{first_few(labels.texts_among(values) or values, 3)}. Correct those values, or "
            f"leave out {' and '.join(options)} to predict them as classes."
        )


def _task(name: str, counts: dict[str, int], study: Study, *, numeric: bool) -> tuple[str, str]:
    if study.exposure and study.task not in (None, "regression"):
        raise WoodduckError("--exposure is for counts and amounts, not classes. Remove --task.")
    if study.task:
        return study.task, "The study sets the task."
    if study.exposure:
        return "regression", f"{name} is modelled as a rate per unit of {study.exposure}."
    classes = "binary" if len(counts) == 2 else "multiclass"
    task, reason = _natural_task(name, counts, classes, study, numeric=numeric)
    if (
        numeric
        and study.metric
        and METRICS[study.metric].is_for_regression != (task == "regression")
    ):
        return (
            classes if task == "regression" else "regression",
            "The study's metric implies the task.",
        )
    return task, reason


def _natural_task(
    name: str, counts: dict[str, int], classes: str, study: Study, *, numeric: bool
) -> tuple[str, str]:
    if not numeric:
        return classes, f"{name} holds {f'{len(counts)} ' if counts else ''}labels, not amounts."
    if len(counts) == 2:
        return classes, f"{name} has only two values."
    values = [float(label) for label in counts]
    if values and all(value.is_integer() for value in values):
        step = math.gcd(*(int(value - values[0]) for value in values))
        if name.lower() in map(str.lower, study.labels) or _CLASS_WORDS & set(
            name_words(name)[-1:]
        ):
            return (
                classes,
                f"{name} holds whole numbers, and its name or labels mark them as codes.",
            )
        if len(values) == 3:
            return classes, f"{name} has only three whole values."
        sparse = (values[-1] - values[0]) / step >= 5 * len(values)
        if len(values) <= 20 and sparse and min(counts.values()) >= 3:
            return classes, f"{name} has a few scattered whole values, which read as codes."
    return "regression", f"{name} is an amount, so this is a regression."


def _refuse_too_many(name: str, classes: int, rows: int, study: Study, *, numeric: bool) -> None:
    """`classes` is 0 if they were too many to count."""
    if classes > rows / 2:
        fault = f"looks like an id: it has {classes:,} different values in {rows:,} rows"
    elif not classes or classes > MOST_CLASSES:
        fault = f"has more than {MOST_CLASSES} classes, which is the limit"
    else:
        return
    advice = "Choose another column, or group its values in a .sql file."
    if numeric:
        advice += " If it holds amounts, pass --task regression"
        fits = not study.metric or METRICS[study.metric].is_for_regression
        advice += "." if fits else ", and leave out --metric."
    raise WoodduckError(f"The target {name!r} {fault}. {advice}")


def _classes(name: str, counts: dict[str, int], task: str, study: Study) -> dict[str, int]:
    if task == "multiclass":
        return counts
    if len(counts) > 2:
        raise WoodduckError(
            f"A binary task needs two values, but {name!r} has {len(counts)}: "
            f"{first_few(list(counts))}. Pass --task multiclass."
        )
    positive = _positive(name, counts, study.positive)
    return dict(sorted(counts.items(), key=lambda item: item[0] == positive))


def _positive(name: str, counts: dict[str, int], named: str | None) -> str:
    """The named class; else the one that means yes; else the larger number, or the rarer."""
    spellings = {label.lower().removesuffix(".0"): label for label in counts}
    if named is not None:
        if (key := named.lower().removesuffix(".0")) not in spellings:
            hint = did_you_mean(named, counts) or f" Its values are {first_few(list(counts))}."
            raise WoodduckError(f"The positive class {named!r} is not a value of {name!r}.{hint}")
        return spellings[key]
    if all(key.lstrip("-").replace(".", "", 1).isdecimal() for key in spellings):
        return max(counts, key=float)
    saying_yes = [label for key, label in spellings.items() if key in _POSITIVE_WORDS]
    return saying_yes[0] if saying_yes else min(reversed(counts), key=counts.__getitem__)


def _metric(task: str, facts: dict[str, Any], study: Study) -> tuple[str, str]:
    if study.metric:
        if METRICS[study.metric].is_for_regression != (task == "regression"):
            raise WoodduckError(
                f"The metric {study.metric} does not fit a {task} task. Change --metric or --task."
            )
        if study.exposure and METRICS[study.metric].transform:
            raise WoodduckError(
                "RMSLE does not suit a rate. With --exposure, choose poisson, tweedie, rmse or mae."
            )
        return study.metric, "The study sets the metric."
    if task != "regression":
        return "log_loss", "Log loss rewards probabilities that can be taken at face value."
    if facts["least"] >= 0 and study.exposure:
        metric = deviance_for(counts_events=_counts_events(facts))
        return metric, f"The {METRICS[metric].title} rewards rates whose totals add up."
    if facts["least"] >= 0 and (facts["skew"] or 0) >= SKEWED:
        return "rmsle", (
            f"The target is never negative and has a long right tail (skew {facts['skew']:.1f}), "
            "so errors are measured as ratios."
        )
    shape = "negative values" if facts["least"] < 0 else "no long right tail"
    return "rmse", f"The target has {shape}, so errors count in its own units."


def _counts_events(facts: dict[str, Any]) -> bool:
    return bool(facts["whole"] and (facts["mean_above_zero"] or 0) < _LARGEST_USUAL_COUNT)


def deviance_for(*, counts_events: bool) -> str:
    return "poisson" if counts_events else "tweedie"
