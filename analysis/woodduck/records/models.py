"""Store a run's models: their scores, their holdout predictions, and their final form."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from woodduck.arrays import Array, Floats, Integers
from woodduck.evaluation.holdout import Tested, metric_records
from woodduck.evaluation.review import Review
from woodduck.features.feature_set import FeatureFit, Features
from woodduck.intervals.interval import store_calibration
from woodduck.leaks.without_suspects import WithoutSuspects
from woodduck.models.candidates import WITHOUT_SUSPECTS, Candidate, check_against
from woodduck.models.selection import FinalModels
from woodduck.models.storage import load_inputs, load_model, store_model
from woodduck.models.trainer import Pending
from woodduck.problem.problem import Problem
from woodduck.tasks.metrics.classes import classes_of
from woodduck.tasks.scoring import Scorer
from woodduck.warehouse import Database, Record, numbered
from woodduck.wording.prose import listed

# With more validation outputs than this, only the chosen model's are kept.
_MOST_FOR_ALL_MODELS = 100_000


@dataclass(frozen=True)
class FittedRun:
    """All that fitting found, before anything is stored or drawn."""

    problem: Problem
    features: Features
    # The models of the training part on the holdout, and what was made of the chosen one.
    tested: Tested
    review: Review
    # The features and the models that are kept, which learn from all rows. The rest is stored
    # while the workers finish those models.
    final_features: FeatureFit
    final: Pending[FinalModels]
    without_suspects: WithoutSuspects | None


def store_scores(db: Database, fitted: FittedRun) -> None:
    honest = [fitted.without_suspects.tested] if fitted.without_suspects else []
    for tested in (fitted.tested, *honest):
        db.insert("metrics", metric_records(fitted.problem, tested))
        _store_predictions(db, fitted.problem, tested)


def store_models(db: Database, fitted: FittedRun) -> None:
    problem, usual = fitted.problem, fitted.tested
    records = _store_selection(db, problem, usual, fitted.final())
    for name, columns in _store_requirements(db, fitted).items():
        records[name]["required"] = problem.required(columns)
    finals = [fitted.final()]
    if honest := fitted.without_suspects:
        finals.append(honest.final)
        is_tuned = problem.study.mistake_costs or problem.metric_sets_threshold
        records |= _store_selection(db, problem, honest.tested, honest.final)
        records[WITHOUT_SUSPECTS] |= {
            "description": f"The best model that does not read {listed(honest.hidden)}",
            "threshold": honest.tested.selection.threshold if is_tuned else None,
            "close_to_best": usual.is_close(problem.metric, honest.tested.predicted),
            "required": problem.required(honest.required),
        }
    db.insert("models", numbered({"model": name} | record for name, record in records.items()))
    inputs = load_inputs(db)
    for final in finals:
        for name, one in final.fitted.items():
            check_against(one.reference, load_model(db, name, inputs), one.checked)


def _store_selection(
    db: Database, problem: Problem, tested: Tested, final: FinalModels
) -> dict[str, Record]:
    """Return each model's row of `models`, with those that failed."""
    selection = tested.selection
    records = {c.name: candidate_record(c) for c in (*selection.entered, *final.candidates)}
    for name, cause in selection.failures.items():
        records[name]["failure"] = cause
    for name, one in final.fitted.items():
        records[name] |= store_model(db, name, one.model, final.rows.inputs)
        _store_joint_values(db, problem, name, one.model.joint_values)
    if blend := selection.blend:
        for name, weight in blend.weights.items():
            records[name] |= {"blend": selection.blend_name, "blend_weight": weight}
        words = f"A weighted mean of {listed(list(blend.weights))}"
        records[selection.blend_name] = {
            "kind": "blend",
            "description": words,
            "transform": blend.transform,
        }
    ends = store_calibration(db, selection.chosen, tested.calibration) if tested.calibration else {}
    close = {name for name, p in tested.predictions.items() if tested.is_close(problem.metric, p)}
    return {n: r | ends.get(n, {}) | {"close_to_best": n in close} for n, r in records.items()}


def _store_joint_values(db: Database, problem: Problem, model: str, values: Floats | None) -> None:
    if values is None:
        return
    widths = {name: problem.several[name][0].task.outputs for name in problem.of_its_kind}
    parts = np.split(values, np.cumsum(list(widths.values()))[:-1], axis=1)
    records = (
        {"model": model, "node": node, "target": name, "value": value}
        for name, part in zip(widths, parts, strict=True)
        for node, value in enumerate(part.tolist())
    )
    db.insert("joint_tree_values", records)


def candidate_record(candidate: Candidate) -> Record:
    return {
        "kind": candidate.kind,
        "estimator": candidate.backend.estimator or None,
        "params": json.dumps(dict(candidate.params), default=str),
        "description": candidate.description,
    }


def _store_requirements(db: Database, fitted: FittedRun) -> dict[str, set[str]]:
    """A naive guess may read columns that no feature does. Return the models that need more."""
    selection, sources = fitted.tested.selection, fitted.features.sources
    needs = {c.name: set(sources[c.repeats.offset]) for c in selection.entered if c.repeats}
    blended = selection.blend.weights if selection.blend else {}
    needs[selection.blend_name] = {name for member in blended for name in needs.get(member, ())}
    if more := needs.get(selection.chosen):
        db.run("update columns set required = true where name in $more", more=sorted(more))
    usual = set(db.values("select name from columns where required"))
    return {name: usual | columns for name, columns in needs.items() if columns - usual}


def _store_predictions(db: Database, problem: Problem, tested: Tested) -> None:
    selection, ends = tested.selection, tested.calibration.ends if tested.calibration else {}
    validated = selection.predictions
    if sum(predicted.size for predicted in validated.values()) > _MOST_FOR_ALL_MODELS:
        validated = {selection.chosen: validated[selection.chosen]}
    store = partial(_store_part, db, problem, selection.threshold)
    store("predictions", tested.positions, tested.predictions, ends)
    store("validation_predictions", problem.split.validated, validated, {})


def _store_part(
    db: Database,
    problem: Problem,
    threshold: float | None,
    table: str,
    positions: Integers,
    predictions: Mapping[str, Floats],
    ends: Mapping[str, tuple[Floats, Floats]],
) -> None:
    task, rows = problem.task, Scorer(*problem.sample.labels(positions))
    shared = {
        "_row": problem.sample.row_ids[positions],
        "actual": rows.actual,
        "weight": rows.weight,
    }
    items, labels = "* exclude (_row, weight)", {}
    if task.classifies:
        for column, kind in db.column_types(f"(select actual, predicted from {table})").items():
            if kind != problem.target.type:
                db.run(f"alter table {table} alter {column} type {problem.target.type}")
        chances = ", ".join(f"chance_{k}" for k in range(task.outputs))
        items = (
            "$labels[actual::integer + 1] as actual, $labels[predicted + 1] as predicted, "
            f"[{chances}] as probabilities"
        )
        labels = {"labels": list(task.labels)}
    own: dict[str, Array]
    for model, predicted in predictions.items():
        if task.classifies:
            own = {f"chance_{k}": column.copy() for k, column in enumerate(predicted.T)}
            own["predicted"] = classes_of(predicted, threshold)
        else:
            own = {"predicted": predicted[:, 0]}
            own |= zip(("low", "high"), ends.get(model, ()), strict=False)
        with db.registered("scored", shared | own):
            query = f"select $model as model, _row, weight, {items} from scored"
            db.run(f"insert into {table} by name {query}", model=model, **labels)
