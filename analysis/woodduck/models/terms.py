"""The terms of a linear model, in the features' own units."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from woodduck.arrays import Floats, Integers
from woodduck.models.inputs import CODES

# A term's code is the category code that it marks, or one of these.
NUMBER, MISSING_NUMBER = -1, -2


@dataclass
class Terms:
    """A number term is its input, filled if missing, then held between `low` and `high`."""

    input: Integers
    code: Integers
    fill: Floats
    low: Floats
    high: Floats
    # One row per term, one column per raw output.
    coefficients: Floats = field(default_factory=lambda: np.empty((0, 0)))
    spread: Floats = field(default_factory=lambda: np.empty(0))

    @classmethod
    def of_one(cls, column: int, coefficient: float, *, fill: float, spread: float) -> Self:
        """One number, with no bounds."""
        numbers = (np.array([value]) for value in (column, NUMBER, fill, -np.inf, np.inf))
        return replace(
            cls(*numbers), coefficients=np.array([[coefficient]]), spread=np.array([spread])
        )

    def values(self, matrix: Floats) -> Floats:
        """One column per term."""
        design = np.empty((len(matrix), len(self.input)), order="F")
        for term, column in enumerate(self.input):
            design[:, term] = self._value(term, matrix[:, column])
        return design

    def contribution(self, column: int, values: Floats) -> Floats:
        """What one input adds to each raw output."""
        terms = np.flatnonzero(self.input == column)
        if self.code[terms[0]] >= 0:
            by_code = np.zeros((CODES, self.coefficients.shape[1]))
            by_code[self.code[terms]] = self.coefficients[terms]
            return by_code[values.astype(np.intp)]
        total = np.zeros((len(values), self.coefficients.shape[1]))
        for term in terms:
            total += self._value(int(term), values)[:, None] * self.coefficients[term]
        return total

    def add_to(self, raw: Floats, matrix: Floats) -> None:
        for column in np.unique(self.input):
            raw += self.contribution(column, np.ascontiguousarray(matrix[:, column]))

    def _value(self, term: int, values: Floats) -> Floats:
        if self.code[term] >= 0:
            return np.asarray(values == self.code[term], dtype=float)
        if self.code[term] == MISSING_NUMBER:
            return np.isnan(values).astype(float)
        filled = np.where(np.isnan(values), self.fill[term], values)
        held: Floats = np.clip(filled, self.low[term], self.high[term])
        return held
