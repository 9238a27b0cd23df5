"""From a posed problem to all that models are fitted on."""

from collections.abc import Collection

from woodduck.pipeline.featuring import Features, make_features
from woodduck.pipeline.offsets import with_offsets
from woodduck.pipeline.problem import Problem
from woodduck.pipeline.totals import with_sound_totals
from woodduck.pipeline.workers import Workers
from woodduck.warehouse import Database


def prepare(
    db: Database, problem: Problem, *, lacking: Collection[str], workers: Workers | None
) -> tuple[Problem, Features]:
    """The default metric is settled here, as only a model of the features can tell it."""
    features = make_features(db, problem, lacking=lacking, workers=workers)
    problem = with_sound_totals(problem, features, workers or Workers(threads=1))
    return problem, with_offsets(db, problem, features)
