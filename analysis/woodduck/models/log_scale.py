"""Correct a model that is fitted on a log scale: its total, and how far it may reach."""

from dataclasses import replace

import numpy as np

from woodduck.models.inputs import Rows
from woodduck.models.model import Model

# A few rows settle the total of a close fit; only a noisy one needs them all.
_FEW_ROWS, _MOST_ROWS = 4_000, 100_000
_PRECISE = 0.003
# However fast the target has grown, a prediction past this multiple of its record is a guess.
_MOST_GROWTH = 3.0


def highest_prediction(rows: Rows) -> float:
    """The greatest target; with a trend, times the growth from the first third to the last."""
    growth = 1.0
    for column in (column for column, read in enumerate(rows.inputs) if read.trend):
        early, _, late = np.array_split(rows.target[np.argsort(rows.matrix[:, column])], 3)
        if len(late) and early.mean() > 0:
            growth = float(np.clip(late.mean() / early.mean(), 1, _MOST_GROWTH))
    return growth * float(rows.target.max())


def recentred(model: Model, rows: Rows) -> Model:
    """Move the intercept so that the predictions for these rows add up to their targets.

    exp() of a mean log is less than the mean, by more the noisier the target is (Duan, 1983).
    """
    shift = 1.0 if model.transform else 0.0
    for count in (_FEW_ROWS, _MOST_ROWS):
        some = rows.at_most(count)
        weight = 1.0 if some.weight is None else some.weight
        actual = weight * (some.target + shift)
        predicted = weight * np.exp(np.minimum(model.raw(some.matrix)[:, 0], 300))
        ratio = actual.sum() / predicted.sum()
        doubt = np.linalg.norm(actual - ratio * predicted)
        if len(some) == len(rows) or doubt < _PRECISE * actual.sum():
            break
    return replace(model, intercept=model.intercept + np.log(ratio)) if ratio > 0 else model
