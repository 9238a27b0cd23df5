"""Put a figure on each reason to distrust the headline score."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from woodduck.estimators.candidates import BASELINE, Candidate
from woodduck.estimators.inputs import Rows
from woodduck.estimators.model import predict_all
from woodduck.evaluation.drivers import Holdout
from woodduck.evaluation.metrics import Scorer
from woodduck.evaluation.what_if import Change, WhatIf
from woodduck.features.values import family_of
from woodduck.findings import Finding
from woodduck.pipeline.contest import Contest, Fold, Verdict, start_fits
from woodduck.pipeline.featuring import Features
from woodduck.pipeline.modelling import Tested, refitted, with_blend
from woodduck.pipeline.problem import Problem
from woodduck.pipeline.workers import Workers
from woodduck.reporting.formats import number
from woodduck.reporting.scores import METRICS
from woodduck.sqltext import identifier
from woodduck.warehouse import Database

# A code with this many levels and this share of the importance gets a score for new codes.
_MANY_CODES, _LEANED_ON = 25, 0.1
_CODE_ROWS = 5000


def _figure(problem: Problem, value: float) -> str:
    metric = METRICS[problem.target.metric]
    return f"{metric.name} {number(value)}"


def without_suspects(
    problem: Problem,
    features: Features,
    candidates: Sequence[Candidate],
    folds: Sequence[Fold],
    tested: Tested,
    verdict: Verdict,
    workers: Workers,
) -> list[Finding]:
    """Choose and fit again without the suspiciously strong columns, and score that."""
    suspicious = features.screened.suspicious
    if not suspicious:
        return []
    doubted = {
        feature.name
        for feature in features.screened.used
        if any(set(names) & set(feature.sources) for names in suspicious)
    }
    hidden = [read.feature in doubted for read in features.training.inputs]

    def blanked(rows: Rows) -> Rows:
        # Fits skip the inputs that never vary.
        return replace(rows, matrix=np.where(hidden, 0.0, rows.matrix))

    folds = [Fold(f.inputs, blanked(f.training), blanked(f.validation)) for f in folds]
    second = Contest(problem, candidates, folds, workers).verdict()
    needed = (
        second.blend.weights
        if second.blend and second.chosen not in [c.name for c in second.candidates]
        else [second.chosen]
    )
    fit = replace(features.training, rows=blanked(features.training.rows))
    running = start_fits(problem, [c for c in second.candidates if c.name in needed], fit, workers)
    models = with_blend(refitted(running), second)
    predicted = predict_all(models, tested.rows.matrix, [second.chosen])[second.chosen]
    scorer = Scorer(tested.rows, threshold=verdict.threshold)
    without, usual = (
        _figure(problem, scorer.score(problem.target.metric, p).value)
        for p in (predicted, tested.predictions[verdict.chosen])
    )
    everyone = list(dict.fromkeys(name for names in suspicious for name in names))
    return [
        Finding(
            "suspicious",
            f"{' and '.join(names)} may give the answer away: {why}. If that is not known when "
            f"you predict, drop it. Without {' and '.join(everyone)}, the model scores {without}, "
            f"against {usual}.",
            names,
            warning=True,
        )
        for names, why in suspicious.items()
    ]


def with_new_codes(
    db: Database, problem: Problem, what_if: WhatIf, holdout: Holdout
) -> list[Finding]:
    """Where the model leans on a many-level code, score codes that it has seen and not seen."""
    leaned_on = db.values(
        "select name from importance join columns using (name) where role = 'category' and share >= $share and low > 0",
        share=_LEANED_ON,
    )
    findings = []
    for column in (column for column in problem.columns if column.name in leaned_on):
        known = column.take(problem.split.training).distinct
        seen = np.flatnonzero(np.isin(column.values[holdout.positions], known))[:_CODE_ROWS]
        if (
            len(known) < _MANY_CODES
            or len(seen) < 10
            or column.type not in ("VARCHAR", "BIGINT", "INTEGER", "DOUBLE")
        ):
            continue
        name = identifier(column.name)
        new = f"(select max({name}) from source) " + (
            "|| ' (new)'" if family_of(column.type) == "text" else "+ 1"
        )
        [as_new] = what_if.predictions([Change(column.name, new)], holdout.positions[seen])
        scorer = Scorer(holdout.rows.take(seen), threshold=holdout.threshold)
        known_score, new_score = (
            _figure(problem, scorer.score(problem.target.metric, p).value)
            for p in (holdout.predictions[seen], as_new)
        )
        message = (
            f"The model leans on {column.name}. Holdout rows with a {column.name} seen in training "
            f"score {known_score}; given an unseen one, the same rows score {new_score}."
        )
        findings.append(Finding("unseen_codes", message, (column.name,), warning=True))
    return findings


def against_baseline(
    problem: Problem, tested: Tested, chosen: str, scorer: Scorer
) -> list[Finding]:
    metric = problem.target.metric
    gain = scorer.loss(metric, tested.predictions[BASELINE]) - scorer.loss(
        metric, tested.predictions[chosen]
    )
    if gain.interval[0] > 0:
        return []
    return [
        Finding(
            "no_signal", "No model reliably beats the naive baseline on the holdout.", warning=True
        )
    ]
