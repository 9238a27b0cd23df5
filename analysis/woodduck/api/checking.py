"""Try a study's data and SQL, in a warehouse that is thrown away."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from woodduck.features.feature_set import Features
from woodduck.features.runner import is_offset_step
from woodduck.findings import Finding
from woodduck.forecasting.dry_run import DryRun, dry_run
from woodduck.models.trainer import Trainer
from woodduck.pipeline import featurise, plan
from woodduck.problem.posing import pose
from woodduck.problem.problem import Problem
from woodduck.runs.resources import new_warehouse
from woodduck.runs.workers import Workers
from woodduck.settings.loading import load_study
from woodduck.settings.study import Study
from woodduck.tasks.forecast import Forecast
from woodduck.warehouse import Database
from woodduck.warehouse.targets import each_target


@dataclass(frozen=True)
class Checked:
    """What a run of the study would work with."""

    rows: int
    task: str
    metric: str
    split: str
    steps: list[str]
    features: list[str]
    excluded: dict[str, str]
    findings: list[Finding]


def check(study: Any, **options: Any) -> Checked:
    """Read a study's data and run its SQL. No model is kept, and nothing is written."""
    settings = load_study(study, options)
    if settings.horizon:
        return _checked_forecast(tried_forecast(settings))
    with featurised(settings, Workers(threads=1), discovers=False) as each:
        problem, features = each[0]
        findings = [found for one, own in each for found in (*own.screened.findings, *one.findings)]
        steps = [step.name for step in features.maker.runner.steps]
        return Checked(
            rows=problem.target.rows,
            task=", ".join(one.task.name for one, _ in each),
            metric=", ".join(one.metric.name for one, _ in each),
            split=problem.split.name,
            steps=[name for name in steps if not is_offset_step(name)],
            features=[feature.name for feature in features.screened.used],
            excluded=features.screened.excluded,
            findings=list(dict.fromkeys(findings)),
        )


def _checked_forecast(tried: DryRun) -> Checked:
    problem = tried.problem
    return Checked(
        rows=problem.rows,
        task=Forecast.name,
        metric=tried.metric.name,
        split="time",
        steps=list(tried.steps),
        features=tried.features,
        excluded=problem.excluded,
        findings=problem.findings,
    )


@contextmanager
def _thrown_away(study: Study) -> Iterator[Database]:
    with (
        tempfile.TemporaryDirectory(prefix="woodduck-") as folder,
        new_warehouse(Path(folder), study) as db,
    ):
        yield db


def tried_forecast(study: Study) -> DryRun:
    with _thrown_away(study) as db:
        return dry_run(db, study)


@contextmanager
def featurised(
    study: Study, workers: Workers, *, discovers: bool
) -> Iterator[list[tuple[Problem, Features]]]:
    """The start of a run for each target, in a warehouse that is thrown away."""
    with _thrown_away(study) as db:
        problems, each = pose(db, study), []
        roles, generated = plan(db, problems, workers if discovers else None)
        for _, problem, own in zip(each_target(db), problems, roles, strict=True):
            trainer = Trainer(workers, problem.task, study.seed)
            settled, features = featurise(db, problem, own, generated, trainer)
            # Rows that training never met can break the SQL too.
            with features.maker.selecting(problem.split.held_out) as rows:
                features.maker.runner.apply(features.training.learned, rows, everything=True)
            each.append((settled, features))
        yield each
