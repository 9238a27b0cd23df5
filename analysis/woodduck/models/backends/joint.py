"""One CART for several targets. Each target keeps it as a model of its own output."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from woodduck.arrays import Floats
from woodduck.models.backends.trees import Cart
from woodduck.models.candidates import Job
from woodduck.models.model import Model


@dataclass(frozen=True)
class JointCart(Cart):
    """It learns from the rows that have every target, so each target's fit is the same tree."""

    # The targets, each with its number of outputs, and the place of the one at hand.
    targets: Sequence[tuple[str, int]] = ()
    own: int = 0

    def fit(self, job: Job) -> tuple[Model, float | None]:
        assert job.rows.joint is not None
        whole = np.flatnonzero(~np.isnan(job.rows.joint).any(axis=1))
        rows, joint = job.rows.take(whole), job.rows.joint[whole]
        design = self.prepare(replace(job, rows=replace(rows, target=self._summed_up(joint))))
        estimator = self._estimator(job, design)
        estimator.fit(design.values(rows.matrix), joint, sample_weight=rows.weight)
        values = list(estimator.tree_.value.transpose(1, 0, 2))
        if self.classifies:
            widths = (width for _, width in self.targets)
            values = list(map(_by_class, values, estimator.classes_, widths))
        trees = self.extract(estimator, design).trees
        assert trees is not None
        own = values[self.own].copy()
        model = Model(np.zeros(own.shape[1]), trees=replace(trees, value=own))
        return replace(model, joint_values=np.hstack(values)), None

    def _summed_up(self, joint: Floats) -> Floats:
        """One target, by which a category's levels are put in order."""
        if self.classifies:
            return np.unique(joint, axis=0, return_inverse=True)[1].astype(float)
        centred = joint - joint.mean(axis=0)
        return np.asarray(centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1])


def _by_class(shares: Floats, seen: Floats, classes: int) -> Floats:
    """scikit-learn lists only the classes that it met, and pads them to the widest target's."""
    wide = np.zeros((len(shares), classes))
    wide[:, seen.astype(int)] = shares[:, : len(seen)]
    return wide
