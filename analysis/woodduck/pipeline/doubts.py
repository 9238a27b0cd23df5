"""Put a figure on each reason to distrust the headline score."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from woodduck.estimators.candidates import BASELINE, BLEND, Candidate
from woodduck.estimators.inputs import Floats, Rows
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
from woodduck.reporting.prose import listed
from woodduck.reporting.scores import score_format
from woodduck.sqltext import identifier
from woodduck.tasks.metrics import METRICS
from woodduck.warehouse import Database

# A code with this many levels and this share of the importance gets a score for new codes.
_MANY_CODES, _LEANED_ON = 25, 0.1
_CODE_ROWS = 5000
_MOST_SUSPECTS = 3
# A share of the baseline's error, and the holdout rows from which it can't be luck.
_NEAR_PERFECT, _FEWEST_PERFECT = 0.07, 200


def _contrast(problem: Problem, scorer: Scorer, changed: Floats, usual: Floats) -> str:
    metric = problem.target.metric
    one, other = (scorer.score(metric, predictions).value for predictions in (changed, usual))
    show = score_format(METRICS[metric], min(abs(one), abs(other)))
    return f"{METRICS[metric].title} {show(one)} instead of {show(other)}"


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
    needed = second.blend.weights if second.blend and second.chosen == BLEND else [second.chosen]
    fit = replace(features.training, rows=blanked(features.training.rows))
    running = start_fits(problem, [c for c in second.candidates if c.name in needed], fit, workers)
    models = with_blend(refitted(running), second)
    predicted = predict_all(models, tested.rows.matrix, [second.chosen])[second.chosen]
    scorer = Scorer(tested.rows, threshold=verdict.threshold)
    scores = _contrast(problem, scorer, predicted, tested.predictions[verdict.chosen])
    everyone = list(dict.fromkeys(name for names in suspicious for name in names))
    sentences = [
        f"{listed(names)} may give the answer away: {why}." for names, why in suspicious.items()
    ]
    message = (
        f"{' '.join(sentences[:_MOST_SUSPECTS])} Drop what won't be known when you predict. "
        f"Without {listed(everyone)}, the model scores {scores}."
    )
    return [Finding("suspicious", message, tuple(everyone), warning=True)]


def with_new_codes(
    db: Database, problem: Problem, what_if: WhatIf, holdout: Holdout
) -> list[Finding]:
    """Where the model leans on a many-level code, score codes that it has seen and not seen."""
    leaned_on = db.values(
        "select name from importance join columns using (name) "
        "where role = 'category' and share >= $share and low > 0",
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
        scores = _contrast(problem, scorer, as_new, holdout.predictions[seen])
        message = (
            f"The model leans on {column.name}. Given a {column.name} that it has not seen, the "
            f"holdout rows with a known one score {scores}."
        )
        findings.append(Finding("unseen_codes", message, (column.name,), warning=True))
    return findings


def near_perfect(db: Database, problem: Problem, tested: Tested, chosen: str) -> list[Finding]:
    """Several columns can give the answer away by a rule that no check looks for."""
    metric = "log_loss" if problem.classes else "rmsle" if problem.scale else "rmse"
    scorer = Scorer(tested.rows)
    ours, naive = (scorer.score(metric, tested.predictions[n]).value for n in (chosen, BASELINE))
    drivers = db.values("select name from importance where share > 0.1 order by share desc")
    if len(tested.rows) < _FEWEST_PERFECT or ours > _NEAR_PERFECT * naive or not drivers:
        return []
    message = (
        "The model is almost perfect, which is rare unless its columns give the answer away. "
        f"Check that you will know {listed(drivers)} before you know {problem.target.name}."
    )
    return [Finding("near_perfect", message, tuple(drivers), warning=True)]


def against_baseline(
    problem: Problem, tested: Tested, chosen: str, scorer: Scorer
) -> list[Finding]:
    metric = problem.target.metric
    gain = scorer.loss(metric, tested.predictions[BASELINE]) - scorer.loss(
        metric, tested.predictions[chosen]
    )
    if gain.interval[0] > 0:
        return []
    return [Finding("no_signal", "No model reliably beats the naive baseline on the holdout.")]
