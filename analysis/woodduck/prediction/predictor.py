"""A finished run's features and model, loaded from its warehouse. It learns nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from woodduck.arrays import Floats
from woodduck.errors import WoodduckError, did_you_mean
from woodduck.features.encoding import read_matrix
from woodduck.features.related.offering import RelatedOffer
from woodduck.features.runner import StepRunner
from woodduck.features.steps import FEATURES, parse_steps
from woodduck.features.text.scoring import stored_texts, with_scores
from woodduck.findings import Finding
from woodduck.intervals.interval import Interval, load_interval
from woodduck.models import storage
from woodduck.models.inputs import Input
from woodduck.models.model import Blend, Model, predict_all
from woodduck.related.refreshing import out_of_date, rematched
from woodduck.related.tables import Relations, load_relations
from woodduck.sqltext import identifier
from woodduck.tasks.forecast import Forecast
from woodduck.tasks.metrics.classes import classes_of
from woodduck.warehouse import Database, stored_task
from woodduck.warehouse.targets import each_target, schemas


@dataclass(frozen=True)
class Classes:
    """The answers to a classification: a label, and the probability of each."""

    labels: Sequence[str]
    # The target's DuckDB type, which the labels are cast back to.
    type: str
    threshold: float | None
    # For one of several targets: "_" and its name.
    suffix: str = ""

    @property
    def names(self) -> list[str]:
        chances = (f"probability{self.suffix}_{label}" for label in self.labels)
        return [f"prediction{self.suffix}", *chances]

    def answer(self, predicted: Floats, matrix: Floats) -> Floats:
        return np.column_stack([classes_of(predicted, self.threshold), predicted])


@dataclass(frozen=True)
class Quantity:
    """The answers to a regression: a number, and the ends of its interval."""

    interval: Interval
    error_size: Model
    suffix: str = ""

    @property
    def names(self) -> list[str]:
        return [f"prediction{self.suffix}{end}" for end in ("", "_low", "_high")]

    def answer(self, predicted: Floats, matrix: Floats) -> Floats:
        ends = self.interval.ends(predicted[:, 0], self.error_size.predict(matrix)[:, 0])
        return np.column_stack([predicted, *ends])


@dataclass(frozen=True)
class Bare:
    """The answers of a model that no holdout has measured: its outputs, and nothing more."""

    names: list[str]

    def answer(self, predicted: Floats, matrix: Floats) -> Floats:
        return predicted


def is_forecast(db: Database) -> bool:
    """Whether a run is one that `Predictor` can't load."""
    return bool(db.value("select task from run_info") == Forecast.name)


def model_named(db: Database, model: str | None, known: Sequence[str]) -> str:
    """Return the model that is asked for, or else the chosen one."""
    name: str = model or db.value("select model from run_info")
    if name not in known:
        raise WoodduckError(
            f"This run has no model named {name!r}.{did_you_mean(name, known)} "
            f"Its models are: {', '.join(known)}."
        )
    return name


@dataclass(frozen=True)
class Predictor:
    name: str
    runner: StepRunner
    inputs: Sequence[Input]
    # The named model, with its members if it is a blend.
    models: Mapping[str, Model | Blend]
    outcome: Classes | Quantity | Bare
    # The columns that steps see, with their types in training, and those that new rows must have.
    types: Mapping[str, str]
    required: Sequence[str]
    whole_batch: bool
    relations: Relations
    # The schema of its target, which the database must be using while it predicts.
    home: str

    @classmethod
    def load(cls, db: Database, model: str | None = None) -> Self:
        [(target, whole_batch)] = db.rows("select target, whole_batch from run_info")
        known = db.values(
            "select model from models semi join metrics using (model) order by position"
        )
        name = model_named(db, model, known)
        several = list(schemas(db))
        texts, relations = dict(db.rows("select name, sql from sql_steps")), load_relations(db)
        steps = parse_steps(texts, target=several or target, relations=relations)
        inputs = storage.load_inputs(db)
        types = dict(db.rows("select name, type from columns order by position"))
        target_type, task, suffix = types[target], stored_task(db), f"_{target}" if several else ""
        types = {name: kind for name, kind in types.items() if name not in (target, *several)}
        [(required, threshold)] = db.rows(
            "select models.required, coalesce(models.threshold, run_info.threshold) "
            "from run_info, models where models.model = $name",
            name=name,
        )
        if required is None:
            required = db.values("select name from columns where required order by position")
        # A column that is filled in later is blanked by its date.
        known_from = relations.entities.known_from if relations.entities else {}
        required = list(dict.fromkeys([*required, *(known_from.get(n, n) for n in required)]))
        outcome = (
            Classes(task.labels, target_type, threshold, suffix)
            if task.classifies
            else Quantity(*load_interval(db, name, inputs), suffix)
        )
        runner = StepRunner(db, steps, target, prepare=RelatedOffer(db, relations), several=several)
        models = storage.load_models(db, name, inputs)
        return cls(
            name, runner, inputs, models, outcome, types, required, whole_batch, relations, db.home
        )

    def reading(self, relations: Relations) -> Self:
        """With other related tables than those that the run stored."""
        runner = replace(self.runner, prepare=RelatedOffer(self.db, relations))
        return replace(self, runner=runner, relations=relations)

    def joined_to(self, rows: str) -> tuple[Self, list[Finding]]:
        """Match the related tables to a relation of new rows, and say how well they fit."""
        relations, findings = rematched(self.db, self.relations, rows)
        return self.reading(relations), [*findings, *out_of_date(self.db, relations, rows)]

    @property
    def db(self) -> Database:
        return self.runner.db

    def matrix(self, rows: str, *, only: str | None = None) -> Floats:
        return self.encoded(self.features(rows, only=only))

    def features(self, rows: str, *, only: str | None = None) -> str:
        """`rows` is a SELECT of `_row` and the source's columns, without the target.

        `only` names a table of `_row`, which lists the rows that are wanted.
        """
        if only and not self.whole_batch:
            rows = f"select * from ({rows}) semi join {only} using (_row)"
        features = self.runner.apply((self.db.home,), rows)
        if only:
            features = f"(select * from {features} semi join {only} using (_row))"
        return with_scores(self.db, stored_texts(self.db), features, "word_weights")

    def encoded(self, features: str) -> Floats:
        """Whole numbers can arrive as DOUBLE; read as a category, 3.0 must still be the level 3."""
        trained, made = self.db.column_types(FEATURES), self.db.column_types(features)
        inputs, items = list(self.inputs), ["*"]
        for place, read in enumerate(inputs):
            if read.is_category and made[read.feature] == "DOUBLE" != trained[read.feature]:
                inputs[place] = replace(read, feature=f"woodduck level {place}")
                text = rf"regexp_replace({identifier(read.feature)}::varchar, '\.0$', '')"
                items.append(f"{text} as {identifier(inputs[place].feature)}")
        return read_matrix(self.db, f"(select {', '.join(items)} from {features})", inputs)

    def predict(self, matrix: Floats) -> Floats:
        return predict_all(self.models, matrix, [self.name])[self.name]

    def answer(self, matrix: Floats) -> Floats:
        """One column for each of `outcome.names`. A class is given by its number."""
        return self.outcome.answer(self.predict(matrix), matrix)


def load_predictors(db: Database, model: str | None = None) -> list[Predictor]:
    """One for each target. A target that has no model of the given name uses its chosen one."""
    query = "select count(*) from models semi join metrics using (model) where model = $name"
    has = [bool(model and db.value(query, name=model)) for _ in each_target(db)]
    return [
        Predictor.load(db, model if has_it or not any(has) else None)
        for _, has_it in zip(each_target(db), has, strict=True)
    ]
