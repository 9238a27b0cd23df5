"""Find or write the study's SQL, run it on the training part, and check it."""

import glob
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from woodduck.config.study import Study, read_study_file
from woodduck.errors import WoodduckError
from woodduck.estimators.candidates import Candidate
from woodduck.estimators.inputs import Array, Input, Rows
from woodduck.estimators.listed import listed_candidates
from woodduck.features.batch import check_batch
from woodduck.features.generation import Generated
from woodduck.features.offsets import Offset
from woodduck.features.runner import Learned, StepRunner
from woodduck.features.steps import FEATURES, Step, parse_steps
from woodduck.pipeline.generating import generate_steps
from woodduck.pipeline.lags import lost_lookups
from woodduck.pipeline.problem import Problem
from woodduck.pipeline.roles import settle_roles
from woodduck.pipeline.screening import Screened, screen
from woodduck.pipeline.workers import Workers
from woodduck.predictor.encoding import learn_levels, read_matrix
from woodduck.predictor.sample import FeatureMaker
from woodduck.sqltext import walk
from woodduck.warehouse import Database


@dataclass(frozen=True)
class FeatureFit:
    """What was learned from some rows, and those rows as models see them."""

    learned: Learned
    inputs: list[Input]
    rows: Rows


@dataclass(frozen=True)
class Features:
    maker: FeatureMaker
    screened: Screened
    # None if the study brings its own SQL.
    generated: Generated | None
    listed: list[Candidate]
    training: FeatureFit
    # The input columns that nothing may be made from.
    barred: Collection[str]
    offsets: Sequence[Offset] = ()

    @property
    def sources(self) -> dict[str, tuple[str, ...]]:
        """The input columns behind each feature of the matrix."""
        sources = {feature.name: feature.sources for feature in self.screened.used}
        return sources | {offset.name: offset.sources for offset in self.offsets}

    def fit(self, schema: str, positions: Array) -> FeatureFit:
        learned = self.maker.learn(schema, positions)
        table = self.maker.training_features(learned, positions)
        return _encoded(self.maker, learned, table, positions, self.training.inputs, self.listed)

    def rows(self, fit: FeatureFit, positions: Array) -> Rows:
        """Rows that the fit did not learn from."""
        return self.maker.sample.rows(self.matrix(fit, self.maker.rows_sql(positions)), positions)

    def matrix(self, fit: FeatureFit, rows: str) -> Array:
        return read_matrix(self.maker.runner.db, self.maker.features(fit.learned, rows), fit.inputs)


def make_features(
    db: Database, problem: Problem, *, lacking: Collection[str], workers: Workers | None
) -> Features:
    """Without workers nothing is fitted, so generated SQL has no discovered features."""
    study, training = problem.study, problem.split.training
    roles = settle_roles(db, problem, lacking=lacking)
    own = {file.stem: read_study_file(file) for file in study.step_files}
    generated = None if own else generate_steps(problem, roles, workers)
    steps = parse_steps(generated.steps if generated else own, target=study.target)
    if study.folder:
        _refuse_reading_the_data(steps, study, study.folder)
    runner = StepRunner(db, steps, target=study.target, folder=study.folder)
    maker = FeatureMaker(
        runner, problem.sample, problem.split.structure, whole_batch=study.whole_batch
    )

    learned = maker.learn("memory.training", training)
    if own and not study.whole_batch:
        check_batch(runner, learned, maker.rows_sql(training))
    table = maker.training_features(learned, training)
    screened = screen(problem, roles, maker, learned, table)
    screened.findings.extend(lost_lookups(maker, learned, training) if own else [])
    listed = listed_candidates(
        study.models,
        task=problem.target.task,
        features=[feature.name for feature in screened.features],
        negative=problem.target.negative,
        exposure=study.exposure is not None,
        labels=list(problem.target.classes),
        made_from={name: spec.sources[0] for name, spec in generated.specs.items()}
        if generated
        else {},
    )
    one_hot = {name for candidate in listed for name in candidate.one_hot}
    inputs = screened.inputs(
        one_hot,
        problem.split.time_column,
        as_written=bool(own and listed) and _names_its_columns(steps),
    )
    fit = _encoded(maker, learned, table, training, inputs, listed)
    leaks = {name for name, role in screened.roles.items() if role.role == "leak"}
    return Features(maker, screened, generated, listed, fit, roles.barred.keys() | leaks)


def _names_its_columns(steps: list[Step]) -> bool:
    """Then the order of the features is the study's choice, and owes nothing to the file."""
    [tree] = [step.tree for step in steps if step.name == FEATURES]
    return all(node.get("class") != "STAR" for node in walk(tree.get("select_list", tree)))


def _encoded(
    maker: FeatureMaker,
    learned: Learned,
    table: str,
    positions: Array,
    inputs: list[Input],
    listed: list[Candidate],
) -> FeatureFit:
    db = maker.runner.db
    # woodduck's own models pool rare levels; a study's get every level.
    inputs = learn_levels(db, table, inputs, fewest_rows=1 if listed or len(positions) < 100 else 3)
    return FeatureFit(learned, inputs, maker.sample.rows(read_matrix(db, table, inputs), positions))


def _refuse_reading_the_data(steps: list[Step], study: Study, folder: Path) -> None:
    """Read as a file, the data would bring the target and the holdout into a step."""
    paths = [path for path in (study.data, study.test) if isinstance(path, Path)]
    for step in steps:
        for text in step.files:
            if _files_named(folder / text) & {
                file for path in paths for file in _files_named(path)
            }:
                raise WoodduckError(
                    f"{step.file} reads {text}, with its target and held-out rows. "
                    "Read source, or train.source to learn from the training rows."
                )


def _files_named(path: Path) -> set[Path]:
    matches = glob.glob(str(path.expanduser()), recursive=True)  # noqa: PTH207
    return {Path(file).resolve() for file in (str(path), *matches)}
