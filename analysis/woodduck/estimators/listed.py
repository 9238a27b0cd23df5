"""Check a study's own [[models]], and turn them into candidates."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from woodduck.config.study import ListedModel
from woodduck.errors import WoodduckError, did_you_mean
from woodduck.estimators.candidates import BASELINE, ESTIMATORS, WITHOUT_SUSPECTS, Candidate
from woodduck.estimators.named_params import Names


def listed_candidates(
    models: Sequence[ListedModel],
    *,
    task: str,
    features: Sequence[str],
    negative: bool,
    exposure: bool,
    labels: Sequence[str] = (),
    made_from: Mapping[str, str] | None = None,
) -> list[Candidate]:
    names, candidates = [model.name for model in models], []
    for model in models:
        where = f"study.toml, model {model.name!r}:"
        if names.count(model.name) > 1:
            raise WoodduckError(f"{where} two models have this name. Rename one.")
        _check_estimator(model, task, where)
        if model.name == BASELINE and ESTIMATORS[model.estimator].kind != "baseline":
            raise WoodduckError(f"{where} that is the name of the naive guess. Rename it.")
        if model.name.endswith(WITHOUT_SUSPECTS):
            raise WoodduckError(
                f"{where} woodduck gives that name to a model of its own. Rename it."
            )
        if model.transform and task != "regression":
            raise WoodduckError(f"{where} only a regression model can set transform. Remove it.")
        if model.transform and negative:
            raise WoodduckError(f"{where} log1p needs a target with no negative values. Remove it.")
        if model.transform and exposure:
            raise WoodduckError(
                f"{where} log1p does not suit a rate. Remove it, or list PoissonRegressor."
            )
        candidates.append(_candidate(model, Names(where, features, labels, made_from or {})))
    return candidates


def _candidate(model: ListedModel, names: Names) -> Candidate:
    params = names.spelt(model.params)
    candidate = Candidate(model.name, model.estimator, params, model.transform)
    one_hot = [names.feature("one_hot", name) for name in model.one_hot]
    signs = params.get("monotonic_cst")
    monotone = {name for name in signs if signs[name]} if isinstance(signs, dict) else set()
    # Another reading of a column, such as its levels, would undo the constraint on it.
    left_out = {f for f, column in names.made_from.items() if column in monotone} - monotone
    return replace(
        candidate,
        one_hot=(*one_hot, *candidate.regrouped),
        labels=tuple(names.labels),
        left_out=frozenset(left_out),
    )


def _check_estimator(model: ListedModel, task: str, where: str) -> None:
    classifies = task != "regression"
    fitting = [name for name, known in ESTIMATORS.items() if known.classifies == classifies]
    if model.estimator not in fitting:
        fault = f"does not fit a {task} task" if model.estimator in ESTIMATORS else "is not known"
        raise WoodduckError(
            f"{where} the estimator {model.estimator!r} {fault}."
            f"{did_you_mean(model.estimator, fitting)} Choose from {', '.join(fitting)}."
        )
