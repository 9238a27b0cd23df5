"""Run the study's SQL, or what was generated for it, on the training part."""

import glob
from dataclasses import dataclass, replace
from pathlib import Path

from woodduck.arrays import some_of
from woodduck.columns.column import Column, read_columns
from woodduck.errors import WoodduckError
from woodduck.features.batch import check_batch
from woodduck.features.frozen.hindsight import check_hindsight
from woodduck.features.generation import Generated
from woodduck.features.lineage import trace
from woodduck.features.lookups import own_specs
from woodduck.features.lost_lookups import lost_lookups
from woodduck.features.maker import FeatureMaker
from woodduck.features.related.blanking import refuse_unplaced_dates
from woodduck.features.related.offering import RelatedOffer, keeping_the_past
from woodduck.features.roles import Role
from woodduck.features.runner import WORK, Learned, StepRunner
from woodduck.features.specs import FeatureSpec
from woodduck.features.steps import FEATURES, Step, needed_for, parse_steps
from woodduck.findings import Finding
from woodduck.problem.problem import Problem
from woodduck.settings.loading import read_study_file
from woodduck.settings.study import Study
from woodduck.sqltext import identifier
from woodduck.warehouse import Database

# Each row of the batch test costs its pairs with related rows again.
_CHECKED_WITH_TABLES = 5_000
_TABLE = "memory.main.training_features"


@dataclass(frozen=True)
class Feature:
    name: str
    type: str
    # The input columns that its SQL reads.
    sources: tuple[str, ...]
    spec: FeatureSpec
    # Why models don't read it.
    excluded: Role | None = None


@dataclass(frozen=True)
class Draft:
    """The training part's features, before any is kept from the models."""

    maker: FeatureMaker
    # None if the study brings its own SQL.
    generated: Generated | None
    learned: Learned
    table: str
    features: list[Feature]
    columns: list[Column]
    findings: list[Finding]


def draft_features(db: Database, problem: Problem, generated: Generated | None) -> Draft:
    study, training = problem.study, problem.split.training
    own = {file.stem: read_study_file(file) for file in study.step_files}
    texts = generated.steps if generated else own
    steps = parse_steps(texts, target=study.all_targets, relations=problem.relations)
    refuse_unplaced_dates(db, steps, problem.relations)
    if study.folder:
        refuse_reading_the_data(steps, study, study.folder)
    offer = RelatedOffer(db, problem.relations)
    runner = StepRunner(db, steps, study.target, study.folder, offer, study.several)
    maker = FeatureMaker(runner, problem.sample, problem.split.structure, study.whole_batch)
    maker = replace(maker, runner=keeping_the_past(runner, maker.every_row))
    learned = maker.learn("memory.training", training)
    if own and not study.whole_batch:
        most = _CHECKED_WITH_TABLES if problem.relations.tables else len(training)
        with maker.selecting(training[some_of(len(training), most)]) as rows:
            check_batch(runner, learned, rows)
    maker.training_features(learned, training, _TABLE)
    features = _describe(problem, runner, learned, generated)
    findings = list(lost_lookups(maker, learned, training, _TABLE)) if own else []
    findings += check_hindsight(problem, maker, learned)
    return Draft(maker, generated, learned, _TABLE, features, read_columns(db, _TABLE), findings)


def _describe(
    problem: Problem, runner: StepRunner, learned: Learned, generated: Generated | None
) -> list[Feature]:
    db, steps = runner.db, needed_for([FEATURES], runner.steps, learned=True)
    tables = {
        step.name: f"{learned[0] if step.learns else WORK}.{identifier(step.name)}"
        for step in steps
    }
    made = {name: list(db.column_types(table)) for name, table in tables.items()}
    columns = problem.in_file_order([column.name for column in problem.columns])
    traced = trace(steps, columns, made, problem.relations)
    sources = {name: tuple(behind) for name, behind in traced.items()}
    specs = generated.specs if generated else own_specs(runner, learned, columns, made, sources)
    # The keys and the moment that place a row are no part of what these say.
    sources |= {
        name: spec.sources for name, spec in specs.items() if spec.kind in ("related", "elapsed")
    }
    types = db.column_types(_TABLE)
    return [Feature(name, types[name], behind, specs[name]) for name, behind in sources.items()]


def refuse_reading_the_data(steps: list[Step], study: Study, folder: Path) -> None:
    """Read as a file, the data would bring the target and the holdout into a step."""
    paths = [path for path in (study.data, study.test) if isinstance(path, Path)]
    data = {file for path in paths for file in _files_named(path)}
    for step in steps:
        for text in step.files:
            if _files_named(folder / text) & data:
                raise WoodduckError(
                    f"{step.file} reads {text}, with its target and held-out rows. "
                    "Read source, or train.source to learn from the training rows."
                )


def _files_named(path: Path) -> set[Path]:
    matches = glob.glob(str(path.expanduser()), recursive=True)  # noqa: PTH207
    return {Path(file).resolve() for file in (str(path), *matches)}
