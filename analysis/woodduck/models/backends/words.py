"""The scores of a row's texts as they stand, for more than two classes."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from woodduck.models.candidates import Backend, Job
from woodduck.models.model import NUMBER, Model, Terms

# How much sharper or softer than the scores' own odds the answer may be.
_SHARPNESS = np.geomspace(0.5, 2, 21)


@dataclass(frozen=True)
class WordsAlone(Backend):
    """A free linear model would have to learn, for each pair of classes, that they are not one."""

    # The class that each score speaks for.
    classes: Mapping[str, int] = field(default_factory=dict)

    def fit(self, job: Job) -> tuple[Model, None]:
        rows, outputs = job.rows, job.task.outputs
        read = np.array([k for k, one in enumerate(rows.inputs) if one.feature in self.classes])
        marks = np.eye(outputs)[[self.classes[rows.inputs[k].feature] for k in read]]
        fill = np.nan_to_num(np.nanmean(rows.matrix[:, read], axis=0))
        ends = np.full(len(read), np.inf)
        terms = Terms(read, np.full(len(read), NUMBER), fill, -ends, ends)
        values = terms.values(rows.matrix)
        raw = values @ marks
        raw -= raw.max(axis=1, keepdims=True)
        own = raw[np.arange(len(rows)), job.task.strata(rows.target)]
        losses = [
            np.average(np.log(np.exp(times * raw).sum(axis=1)) - times * own, weights=rows.weight)
            for times in _SHARPNESS
        ]
        terms.coefficients, terms.spread = _SHARPNESS[np.argmin(losses)] * marks, values.std(axis=0)
        return Model(np.zeros(outputs), "softmax", terms=terms), None
