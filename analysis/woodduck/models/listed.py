"""Check a study's own [[models]], and turn them into candidates."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from woodduck.errors import WoodduckError, did_you_mean
from woodduck.models.backends import BACKENDS
from woodduck.models.candidates import BASELINE, WITHOUT_SUSPECTS, Candidate
from woodduck.models.named_params import Nameable
from woodduck.problem.problem import Problem
from woodduck.problem.target import Target
from woodduck.settings.study import ListedModel


def listed_candidates(
    problem: Problem, features: Sequence[str], made_from: Mapping[str, str]
) -> list[Candidate]:
    """In generated SQL, `made_from` gives the input column behind each feature."""
    models, candidates = problem.study.models, []
    for model in models:
        where = f"study.toml, model {model.name!r}:"
        if fault := next(_faults(model, models, problem.target), None):
            raise WoodduckError(f"{where} {fault}")
        candidates.append(
            _candidate(model, Nameable(where, features, problem.task.labels, made_from))
        )
    return candidates


def _candidate(model: ListedModel, names: Nameable) -> Candidate:
    params = names.spelt(model.params)
    candidate = Candidate(model.name, BACKENDS[model.estimator], params, model.transform)
    one_hot = [names.feature("one_hot", name) for name in model.one_hot]
    signs = params.get("monotonic_cst")
    monotone = {name for name in signs if signs[name]} if isinstance(signs, dict) else set()
    # Another reading of a column, such as its levels, would undo the constraint on it.
    left_out = {f for f, column in names.made_from.items() if column in monotone} - monotone
    return replace(
        candidate,
        one_hot=(*one_hot, *candidate.regrouped),
        left_out=frozenset(left_out),
    )


def _faults(model: ListedModel, models: Sequence[ListedModel], target: Target) -> Iterator[str]:
    if [other.name for other in models].count(model.name) > 1:
        yield "two models have this name. Rename one."
    suited = [name for name, one in BACKENDS.items() if one.classifies == target.task.classifies]
    if model.estimator not in suited:
        known = model.estimator in BACKENDS
        fault = f"does not fit a {target.task.name} task" if known else "is not known"
        yield (
            f"the estimator {model.estimator!r} {fault}."
            f"{did_you_mean(model.estimator, suited)} Choose from {', '.join(suited)}."
        )
    if model.name == BASELINE and BACKENDS[model.estimator].kind != "baseline":
        yield "that is the name of the naive guess. Rename it."
    if model.name.endswith(WITHOUT_SUSPECTS):
        yield "woodduck gives that name to a model of its own. Rename it."
    facts = target.facts
    obstacles = {
        "only a regression model can set transform. Remove it.": target.task.classifies,
        "log1p needs a target with no negative values. Remove it.": facts.negative,
        "log1p does not suit a rate. Remove it, or list PoissonRegressor.": facts.has_exposure,
    }
    yield from (fault for fault, applies in obstacles.items() if applies and model.transform)
