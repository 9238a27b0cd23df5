"""Choose the task and the metric, unless the study does."""

import math
import re

from woodduck.columns.column import name_words
from woodduck.errors import WoodduckError
from woodduck.findings import Finding
from woodduck.settings.study import Study
from woodduck.tasks import TASKS
from woodduck.tasks.classification import Binary, Classification
from woodduck.tasks.metric import Metric
from woodduck.tasks.metrics import METRICS
from woodduck.tasks.metrics.amounts import RMSE
from woodduck.tasks.regression import Regression
from woodduck.tasks.task import TargetFacts, Task

MOST_CLASSES = 500
_CLASS_WORD = re.compile("class|category|type|label|code|group|cluster|segment|digit")
FEWEST_OF_A_CLASS = 3
# Up to this many whole values are codes if they fill under one in this many steps of their range.
_MOST_CODES, _SPARSE = 20, 5


def choose_task(
    study: Study, counts: dict[str, int], rows: int, *, numeric: bool
) -> tuple[type[Task], str]:
    task, reason = _asked_task(study) or _natural_task(study, counts, numeric=numeric)
    if task.classifies:
        _refuse_too_many(study, len(counts), rows, numeric=numeric)
    return task, reason


def _asked_task(study: Study) -> tuple[type[Task], str] | None:
    if study.exposure and study.task and TASKS[study.task].classifies:
        raise WoodduckError("--exposure is for counts and amounts, not classes. Remove --task.")
    if study.task:
        return TASKS[study.task], "The study sets the task."
    if study.exposure:
        return Regression, f"{study.target} is modelled as a rate per unit of {study.exposure}."
    return None


def _natural_task(study: Study, counts: dict[str, int], *, numeric: bool) -> tuple[type[Task], str]:
    name, classes = study.target, Binary if len(counts) == 2 else Classification
    if not numeric:
        return classes, f"{name} holds {f'{len(counts)} ' if counts else ''}labels, not amounts."
    coded = _why_codes(study, counts)
    if study.metric in METRICS and (METRICS[study.metric] in classes.metrics()) != bool(coded):
        return Regression if coded else classes, "The study's metric implies the task."
    if coded:
        return classes, f"{name} {coded}."
    return Regression, f"{name} is an amount, so this is a regression."


def _why_codes(study: Study, counts: dict[str, int]) -> str | None:
    """If a target's numbers name classes, say how that shows."""
    name, values = study.target, [float(label) for label in counts]
    if len(values) == 2:
        return "has only two values"
    if not values or not all(value.is_integer() for value in values):
        return None
    last_word = "".join(name_words(name)[-1:])
    if name.lower() in map(str.lower, study.labels) or _CLASS_WORD.fullmatch(last_word):
        return "holds whole numbers, and its name or labels mark them as codes"
    if len(values) == 3:
        return "has only three whole values"
    step = math.gcd(*(int(value - values[0]) for value in values))
    sparse = (values[-1] - values[0]) / step >= _SPARSE * len(values)
    if len(values) <= _MOST_CODES and sparse and min(counts.values()) >= FEWEST_OF_A_CLASS:
        return "has a few scattered whole values, which read as codes"
    return None


def _refuse_too_many(study: Study, classes: int, rows: int, *, numeric: bool) -> None:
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
        fits = study.metric not in METRICS or METRICS[study.metric].judges == "amounts"
        advice += "." if fits else ", and leave out --metric."
    message = f"The target {study.target!r} {fault}. {advice}"
    raise WoodduckError(message, about=["task"] if numeric else [])


def choose_metric(
    study: Study, task: Task, facts: TargetFacts
) -> tuple[Metric, str, list[Finding]]:
    # A study's own metric takes the default's place once it has been tried.
    if study.metric not in METRICS:
        return *task.default_metric(facts), []
    if (metric := METRICS[study.metric]) not in task.metrics():
        raise WoodduckError(
            f"The metric {metric.name} does not fit a {task.name} task. Change --metric or --task.",
            about=["metric", "task"],
        )
    if study.exposure and metric.transform:
        raise WoodduckError(
            "RMSLE does not suit a rate. With --exposure, choose poisson, tweedie, rmse or mae."
        )
    if metric.counts_ratios and facts.negative:
        reason = f"{metric.title} does not apply, as {study.target} has negative values."
        finding = Finding("metric", f"{reason} RMSE is used instead.", (study.target,), True)
        return RMSE, reason, [finding]
    return metric, "The study sets the metric.", []
