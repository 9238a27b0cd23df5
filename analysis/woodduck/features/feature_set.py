"""The features that models may read, as matrices for any part of the sample."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from woodduck.arrays import Array, Floats
from woodduck.features.draft import Draft, Feature
from woodduck.features.encoding import learn_levels, read_matrix
from woodduck.features.generation import Generated
from woodduck.features.maker import FeatureMaker
from woodduck.features.roles import NOT_READ, SCORED, Role
from woodduck.features.runner import Learned
from woodduck.features.steps import FEATURES, Step
from woodduck.findings import Finding
from woodduck.models.candidates import Candidate, Guess
from woodduck.models.inputs import Fold, Input, Rows
from woodduck.models.lineup import joint_tree, naive_candidates, own_candidates, with_words
from woodduck.models.listed import listed_candidates, unsuited_estimators
from woodduck.problem.problem import Problem
from woodduck.runs.workers import Workers
from woodduck.settings.study import ListedModel
from woodduck.splits.structure import Split
from woodduck.sqltext import walk
from woodduck.warehouse.types import family_of

# woodduck's own models pool the levels that are rarer than this, unless rows are few.
_FEWEST_LEVEL_ROWS, _FEW_ROWS = 3, 100
_LEARNED = ("share", "effect", "discovered", "words")


@dataclass(frozen=True)
class Screened:
    """What the leak policy made of a draft."""

    features: list[Feature]
    roles: dict[str, Role]
    # The input columns that nothing may be made from.
    barred: set[str]
    # Each group of input columns that all but settles the target, and how.
    suspects: dict[tuple[str, ...], str]
    findings: list[Finding]

    @property
    def used(self) -> list[Feature]:
        return [feature for feature in self.features if not feature.excluded]

    @property
    def used_columns(self) -> set[str]:
        return {name for feature in self.used for name in feature.sources}

    @property
    def excluded(self) -> dict[str, str]:
        """Each column or feature that was kept from the models, and why."""
        unused = self.roles.keys() - self.used_columns
        reasons = {n: r.reason for n, r in self.roles.items() if n in unused and r != NOT_READ}
        return reasons | {
            feature.name: feature.excluded.reason
            for feature in self.features
            if feature.excluded not in (None, SCORED) and feature.name not in self.roles
        }


@dataclass(frozen=True)
class FeatureFit:
    """What was learned from some rows, the table of their features, and the same as a matrix."""

    learned: Learned
    table: str
    rows: Rows


@dataclass(frozen=True)
class Offset:
    name: str
    sql: str
    # The input columns that it is made from.
    sources: tuple[str, ...]
    # For a naive guess: what it does, as in "repeating the recent level of each store".
    words: str | None = None


@dataclass(frozen=True)
class Features:
    maker: FeatureMaker
    screened: Screened
    generated: Generated | None
    listed: list[Candidate]
    training: FeatureFit
    offsets: Sequence[Offset] = ()
    # The targets that share a tree with this one, for each row of the sample.
    joint: Floats | None = None

    @property
    def sources(self) -> dict[str, tuple[str, ...]]:
        """The input columns behind each feature of the matrix."""
        sources = {feature.name: feature.sources for feature in self.screened.used}
        return sources | {offset.name: offset.sources for offset in self.offsets}

    def candidates(self, problem: Problem, workers: Workers) -> list[Candidate]:
        searches = 2 if self.screened.suspects else 1
        chosen = self.listed or own_candidates(problem, self.training.rows, workers, searches)
        if not self.listed and (scored := self.maker.texts):
            outputs = {name: k for text in scored.texts for k, name in enumerate(text.scores)}
            in_texts = {column for name in outputs for column in self.sources[name]}
            chosen = with_words(chosen, outputs, only_text=self.screened.used_columns <= in_texts)
        # What steps learn differs between targets whose rows differ.
        learned = frozenset(f.name for f in self.screened.used if f.spec.kind in _LEARNED)
        chosen = [*chosen, *joint_tree(problem, self.training.rows, self.listed, learned)]
        guesses = [Guess(offset.name, offset.words) for offset in self.offsets if offset.words]
        taken = {candidate.name for candidate in chosen}
        return [*(c for c in naive_candidates(problem, guesses) if c.name not in taken), *chosen]

    def folds(self, split: Split) -> Iterator[Fold]:
        """Steps that learn do so again in each fold."""
        for parts in split.validations():
            if self.maker.learns:
                fit = self._fit("memory.fold", "memory.main.fold_features", parts[0])
                yield Fold(fit.rows, self.rows(fit, parts[1]))
            else:
                places = (np.searchsorted(split.training, part) for part in parts)
                yield Fold(*map(self.training.rows.take, places))

    def on_all_rows(self) -> FeatureFit:
        """Its learned tables are the warehouse's own."""
        everything = np.arange(len(self.maker.sample.row_ids))
        return self._fit(self.maker.db.home, "memory.main.final_features", everything)

    def rows(self, fit: FeatureFit, positions: Array) -> Rows:
        """Rows that the fit did not learn from."""
        matrix = self.maker.matrix(fit.learned, positions, fit.rows.inputs)
        own = self.maker.sample.take(positions)
        return Rows(fit.rows.inputs, matrix, own.target, own.weight, row_ids=own.row_ids)

    def _fit(self, schema: str, table: str, positions: Array) -> FeatureFit:
        learned = self.maker.learn(schema, positions)
        self.maker.training_features(learned, positions, table)
        inputs, pooled = self.training.rows.inputs, not self.listed
        rows = _encoded(self.maker, table, positions, inputs, pooled)
        return FeatureFit(learned, table, _with_joint(rows, self.joint, positions))


def encode(problem: Problem, draft: Draft, screened: Screened) -> Features:
    specs = draft.generated.specs if draft.generated else {}
    made_from = {name: spec.sources[0] for name, spec in specs.items()}
    listed = listed_candidates(
        _suited_models(problem),
        problem.task,
        problem.target.facts,
        [feature.name for feature in draft.features],
        made_from,
    )
    used = screened.used
    if draft.generated or not listed or not _names_its_columns(draft.maker.runner.steps):
        used = sorted(used, key=lambda feature: feature.name)
    one_hot = {name for candidate in listed for name in candidate.one_hot}
    inputs = list(_inputs(used, one_hot, problem.split.time_column))
    rows = _encoded(draft.maker, draft.table, problem.split.training, inputs, not listed)
    alike = list(problem.of_its_kind.values())
    joint = np.column_stack(alike) if alike else None
    rows = _with_joint(rows, joint, problem.split.training)
    training = FeatureFit(draft.learned, draft.table, rows)
    return Features(draft.maker, screened, draft.generated, listed, training, joint=joint)


def _with_joint(rows: Rows, joint: Floats | None, positions: Array) -> Rows:
    return rows if joint is None else replace(rows, joint=joint[positions])


def _suited_models(problem: Problem) -> list[ListedModel]:
    """Where targets are of both kinds, each gets the listed models that can fit it."""
    kinds = {one.task.classifies for one, _ in problem.several.values()}
    unsuited = unsuited_estimators(problem.task) if len(kinds) > 1 else set()
    return [model for model in problem.study.models if model.estimator not in unsuited]


def _inputs(features: Sequence[Feature], one_hot: set[str], time: str | None) -> Iterator[Input]:
    """The columns of the matrix, before any category's levels are learned."""
    # The year shares the slope with its date, so it must go on as far. It goes by its name, so
    # that the SQL which init writes out gives the same result.
    trends = (time, f"{time}_year") if time else ()
    for feature in features:
        is_category = family_of(feature.type) == "text"
        if not is_category:
            yield Input(feature.name, trend=feature.name in trends)
        if is_category or feature.name in one_hot:
            yield Input(feature.name, (), on_request=not is_category)


def _encoded(
    maker: FeatureMaker, table: str, positions: Array, inputs: Sequence[Input], pooled: bool
) -> Rows:
    fewest = _FEWEST_LEVEL_ROWS if pooled and len(positions) >= _FEW_ROWS else 1
    inputs = learn_levels(maker.db, table, inputs, fewest_rows=fewest)
    matrix, own = read_matrix(maker.db, table, inputs), maker.sample.take(positions)
    return Rows(inputs, matrix, own.target, own.weight, row_ids=own.row_ids)


def _names_its_columns(steps: Sequence[Step]) -> bool:
    """Then the order of the features is the study's choice, and owes nothing to the file."""
    [tree] = [step.tree for step in steps if step.name == FEATURES]
    return all(node.get("class") != "STAR" for node in walk(tree.get("select_list", tree)))
