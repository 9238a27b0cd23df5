"""Check a study's own [[models]], and turn them into candidates."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from woodduck.errors import WoodduckError, did_you_mean, first_few
from woodduck.models.backends import BACKENDS
from woodduck.models.candidates import BASELINE, JOINT_TREE, WITHOUT_SUSPECTS, Candidate
from woodduck.settings.study import ListedModel
from woodduck.tasks.task import TargetFacts, Task

_SIGNS = (-1, 0, 1)
_EXAMPLES = {
    "monotonic_cst": '{ "FEATURE" = 1, "OTHER" = -1 }',
    "interaction_cst": '[["FEATURE", "OTHER"], ["THIRD"]]',
    "categorical_features": '["FEATURE", "OTHER"]',
    "class_weight": '{ "LABEL" = 5 }',
    "constant": '"LABEL"',
}


@dataclass(frozen=True)
class _Nameable:
    """What one listed model's parameters may name."""

    where: str
    features: Sequence[str]
    labels: Sequence[str]
    # In generated SQL, the input column behind each feature. Its name stands for them all.
    made_from: Mapping[str, str]

    def feature(self, key: str, name: object) -> str:
        if not isinstance(name, str):
            self._refuse_shape(key)
        return self._find(key, name, self.features, "a column of features")

    def spelt(self, key: str, value: Any) -> Any:
        """Return a parameter with each name in it checked, and spelt as the run spells it."""
        match key, value:
            case "monotonic_cst", dict() if all(map(_SIGNS.__contains__, value.values())):
                return {self.feature(key, name): sign for name, sign in value.items()}
            case "interaction_cst", [*groups] if set(map(type, groups)) <= {list, tuple, set}:
                return [self._group(key, group) for group in groups]
            case "categorical_features", [*_] | str() if value != "from_dtype":
                return self._features(key, value)
            case "ordered", dict():
                return {self.feature(key, name): levels for name, levels in value.items()}
            case "class_weight", dict():
                return {self._label(key, label): weight for label, weight in value.items()}
            case "constant", _ if not self.labels or isinstance(value, str | int | float):
                return self._label(key, value) if self.labels else value
        # scikit-learn checks its own words, such as "balanced", and all other parameters.
        if key in _EXAMPLES and not isinstance(value, str | None):
            self._refuse_shape(key)
        return value

    def _features(self, key: str, names: Sequence[object]) -> list[str]:
        return [self.feature(key, name) for name in ([names] if isinstance(names, str) else names)]

    def _group(self, key: str, names: Sequence[object]) -> list[str]:
        named = {str(name).lower() for name in names}
        made = [f for f, column in self.made_from.items() if column.lower() in named]
        columns = {self.made_from[feature].lower() for feature in made}
        others = [n for n in names if not isinstance(n, str) or n.lower() not in columns]
        return sorted({*made, *(self.feature(key, name) for name in others)})

    def _label(self, key: str, label: object) -> str:
        # A column of 0 and 1 that was stored as floats has the labels 0.0 and 1.0.
        text = f"{label}.0" if f"{label}.0" in self.labels else str(label)
        return self._find(key, text, self.labels, "a class of the target")

    def _find(self, key: str, name: str, known: Sequence[str], what: str) -> str:
        spellings = {spelling.lower(): spelling for spelling in known}
        if found := name if name in known else spellings.get(name.lower()):
            return found
        hint = did_you_mean(name, known) or f" Choose from {first_few(known)}."
        raise WoodduckError(f"{self.where} {key} names {name!r}, which is not {what}.{hint}")

    def _refuse_shape(self, key: str) -> NoReturn:
        known = self.labels if "LABEL" in _EXAMPLES[key] else self.features
        raise WoodduckError(
            f"{self.where} {key} takes names, not positions. Write it as {key} = {_EXAMPLES[key]}"
            + (f", with names from {first_few(known)}." if known else ".")
        )


def listed_candidates(
    models: Sequence[ListedModel],
    task: Task,
    facts: TargetFacts,
    features: Sequence[str],
    made_from: Mapping[str, str],
) -> list[Candidate]:
    """In generated SQL, `made_from` gives the input column behind each feature."""
    candidates = []
    for model in models:
        where = f"study.toml, model {model.name!r}:"
        if fault := next(_faults(model, models, task, facts), None):
            raise WoodduckError(f"{where} {fault}")
        names = _Nameable(where, features, task.labels, made_from)
        candidates.append(_candidate(model, names))
    return candidates


def unsuited_estimators(task: Task) -> set[str]:
    return {name for name, one in BACKENDS.items() if not one.suits(task)}


def _candidate(model: ListedModel, names: _Nameable) -> Candidate:
    params = {key: names.spelt(key, value) for key, value in model.params.items()}
    candidate = Candidate(model.name, BACKENDS[model.estimator], params, model.transform)
    one_hot = [names.feature("one_hot", name) for name in model.one_hot]
    signs = params.get("monotonic_cst")
    monotone = {name for name in signs if signs[name]} if isinstance(signs, dict) else set()
    # Another reading of a column, such as its levels, would undo the constraint on it.
    made = frozenset(f for f, column in names.made_from.items() if column in monotone)
    return replace(candidate, one_hot=(*one_hot, *candidate.regrouped), left_out=made - monotone)


def _faults(
    model: ListedModel, models: Sequence[ListedModel], task: Task, facts: TargetFacts
) -> Iterator[str]:
    if [other.name for other in models].count(model.name) > 1:
        yield "two models have this name. Rename one."
    suited = [name for name, one in BACKENDS.items() if one.suits(task)]
    if model.estimator not in suited:
        known = model.estimator in BACKENDS
        fault = f"does not fit a {task.name} task" if known else "is not known"
        yield (
            f"the estimator {model.estimator!r} {fault}."
            f"{did_you_mean(model.estimator, suited)} Choose from {', '.join(suited)}."
        )
    if model.name == BASELINE and BACKENDS[model.estimator].kind != "baseline":
        yield "that is the name of the naive guess. Rename it."
    if model.name.endswith(WITHOUT_SUSPECTS) or model.name == JOINT_TREE:
        yield "woodduck gives that name to a model of its own. Rename it."
    obstacles = {
        "only a regression model can set transform. Remove it.": task.classifies,
        "log1p needs a target with no negative values. Remove it.": facts.negative,
        "log1p does not suit a rate. Remove it, or list PoissonRegressor.": facts.has_exposure,
    }
    yield from (fault for fault, applies in obstacles.items() if applies and model.transform)
