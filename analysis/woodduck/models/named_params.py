"""Parameters that name features or labels. scikit-learn takes positions, which differ by fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any, NoReturn

import numpy as np

from woodduck.errors import WoodduckError, did_you_mean, first_few
from woodduck.models.candidates import Job
from woodduck.models.inputs import Input

_SIGNS = (-1, 0, 1)
_GROUP_SIZES = {"no_interactions": 1, "pairwise": 2}
_EXAMPLES = {
    "monotonic_cst": '{ "FEATURE" = 1, "OTHER" = -1 }',
    "interaction_cst": '[["FEATURE", "OTHER"], ["THIRD"]]',
    "categorical_features": '["FEATURE", "OTHER"]',
    "class_weight": '{ "LABEL" = 5 }',
    "constant": '"LABEL"',
}


@dataclass(frozen=True)
class Nameable:
    """What one listed model's parameters may name."""

    where: str
    features: Sequence[str]
    labels: Sequence[str]
    # In generated SQL, the input column behind each feature. Its name stands for them all.
    made_from: Mapping[str, str]

    def spelt(self, params: Mapping[str, Any]) -> dict[str, Any]:
        """Return the parameters with each name checked, and spelt as the run spells it."""
        return {key: self._spelt(key, value) for key, value in params.items()}

    def feature(self, key: str, name: object) -> str:
        if not isinstance(name, str):
            self._refuse_shape(key)
        return self._find(key, name, self.features, "a column of features")

    def _spelt(self, key: str, value: Any) -> Any:
        match key, value:
            case "monotonic_cst", dict() if all(map(_SIGNS.__contains__, value.values())):
                return {self.feature(key, name): sign for name, sign in value.items()}
            case "interaction_cst", [*groups] if set(map(type, groups)) <= {list, tuple, set}:
                return [self._group(key, group) for group in groups]
            case "categorical_features", [*_] | str() if value != "from_dtype":
                return list(
                    map(partial(self.feature, key), [value] if isinstance(value, str) else value)
                )
            case "class_weight", dict():
                return {self._label(key, label): weight for label, weight in value.items()}
            case "constant", _ if not self.labels or isinstance(value, str | int | float):
                return self._label(key, value) if self.labels else value
        # scikit-learn checks its own words, such as "balanced", and all other parameters.
        if key in _EXAMPLES and not isinstance(value, str | None):
            self._refuse_shape(key)
        return value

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


def by_position(job: Job, places: Sequence[int], *, renumbers_classes: bool) -> dict[str, Any]:
    """`places` has the input behind each column that the estimator is given."""
    candidate, labels, columns = (
        job.candidate,
        job.task.labels,
        [job.rows.inputs[k] for k in places],
    )
    params, features = candidate.params, [read.feature for read in columns]
    bound: dict[str, Any] = {}
    if isinstance(signs := params.get("monotonic_cst"), dict):
        bound["monotonic_cst"] = [_sign(read, signs, candidate.name) for read in columns]
    if (groups := params.get("interaction_cst")) is not None:
        bound["interaction_cst"] = _interactions(groups, features)
    if isinstance(weights := params.get("class_weight"), dict):
        classes = np.unique(job.rows.target).astype(int).tolist()
        keys = range(len(classes)) if renumbers_classes else classes
        bound["class_weight"] = {
            key: weights.get(labels[k], 1) for key, k in zip(keys, classes, strict=True)
        }
    if labels and params.get("constant") is not None:
        bound["constant"] = labels.index(params["constant"])
    return bound


def _sign(read: Input, signs: Mapping[str, int], model: str) -> int:
    if read.is_category and signs.get(read.feature):
        raise WoodduckError(
            f"study.toml, model {model!r}: monotonic_cst names {read.feature!r}, "
            "which this model reads as a category, with no order. Remove it there."
        )
    return signs.get(read.feature, 0)


def _interactions(groups: Any, features: Sequence[str]) -> Any:
    """A feature's one-hot columns count as one feature."""
    if isinstance(groups, str):
        if groups not in _GROUP_SIZES:
            return groups
        groups = combinations(dict.fromkeys(features), _GROUP_SIZES[groups])
    places = ([k for k, feature in enumerate(features) if feature in group] for group in groups)
    return list(filter(None, places)) or None
