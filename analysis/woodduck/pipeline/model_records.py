"""Store the final models, with their intervals and what they need of new rows."""

import json
import math
from collections.abc import Collection, Sequence
from typing import Any

from woodduck.estimators import storage
from woodduck.estimators.candidates import Candidate
from woodduck.estimators.fitting import check_against
from woodduck.pipeline import scores
from woodduck.pipeline.featuring import FeatureFit, Features
from woodduck.pipeline.refitting import Refits, Tested
from woodduck.pipeline.uncertainty import Calibrated
from woodduck.reporting.prose import listed
from woodduck.warehouse import Database

Record = dict[str, Any]


def store_models(
    db: Database, entered: Sequence[Candidate], refits: Refits, tested: Tested, final: FeatureFit
) -> None:
    """`entered` holds the candidates that failed too."""
    verdict, fitted = refits.verdict, refits.final_models()
    weights = verdict.blend.weights if verdict.blend else {}
    records: dict[str, Record] = {
        candidate.name: {
            "kind": candidate.kind,
            "estimator": None if candidate.repeats else candidate.estimator,
            "params": json.dumps({} if candidate.repeats else dict(candidate.params), default=str),
            "description": candidate.description,
            "blend": verdict.blend_name if candidate.name in weights else None,
            "blend_weight": weights.get(candidate.name),
            "failure": verdict.failures.get(candidate.name),
        }
        for candidate in (*entered, *refits.final_candidates)
    }
    for name, one in fitted.items():
        records[name] |= storage.store_model(db, name, one.model, final.inputs)
    if verdict.blend:
        records[verdict.blend_name] = {
            "kind": "blend",
            "description": f"A weighted mean of {listed(list(weights))}",
            "transform": verdict.blend.transform,
        }
    metric, first = db.value("select metric from run_info"), db.value("select count(*) from models")
    close = scores.close_to_best(tested.scorer, metric, tested.predictions, verdict.chosen)
    intervals = _store_intervals(db, verdict.chosen, tested.calibrated) if tested.calibrated else {}
    db.insert(
        "models",
        (
            {"position": position, "model": name, "close_to_best": name in close}
            | record
            | intervals.get(name, {})
            for position, (name, record) in enumerate(records.items(), start=first)
        ),
    )
    inputs = storage.load_inputs(db)
    for name, result in fitted.items():
        check_against(result.reference, storage.load_model(db, name, inputs), final.rows)


def _store_intervals(db: Database, chosen: str, calibrated: Calibrated) -> dict[str, Record]:
    """A run has one start for its error sizes. The ends of a later model make up the difference."""
    start = float(calibrated.error_size.intercept[0])
    db.run("update run_info set error_size_start = coalesce(error_size_start, $start)", start=start)
    factor = math.exp(start - db.value("select error_size_start from run_info"))
    storage.store_error_size(db, chosen, calibrated.error_size.trees, calibrated.inputs)
    return {
        name: {
            "interval_low": interval.low * factor,
            "interval_high": interval.high * factor,
            "interval_transform": interval.transform,
            "interval_lowest": interval.lowest,
            "interval_growth": calibrated.growth[name] or None,
        }
        for name, interval in calibrated.intervals.items()
    }


def store_requirements(db: Database, features: Features, candidates: Sequence[Candidate]) -> None:
    """A naive guess may read columns that no feature does."""
    usual = set(db.values("select name from columns where required"))
    needs = {c.name: set(features.sources[c.repeats[0]]) for c in candidates if c.repeats}
    for blend, member in db.rows("select blend, model from models where blend is not null"):
        needs[blend] = needs.get(blend, set()) | needs.get(member, set())
    if more := needs.get(db.value("select model from run_info"), set()) - usual:
        db.run("update columns set required = true where name in $more", more=sorted(more))
    for name, columns in needs.items():
        if columns - usual - more:
            require(db, name, usual | more | columns)


def require(db: Database, model: str, columns: Collection[str]) -> None:
    ordered = [n for n in db.values("select name from columns order by position") if n in columns]
    db.run("update models set required = $names where model = $model", names=ordered, model=model)
