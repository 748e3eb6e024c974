"""The geometry in which margins and divergences are measured, fixed on design rows.

A row's image is centred, then shrunk along the directions in which the design rows vary most. The
weights are stretched to match, so no score changes. Only lengths and angles do.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg

from genbound.models.arrays import EPSILON
from genbound.models.kernels import Kernel, Score
from genbound.results.types import Floats
from genbound.routes.machines import TINY

_MOST_ANCHORS = 512
# Directions that hold more than this share of the variance are shrunk toward it.
_RIDGE_SHARE = 0.005


@dataclass(frozen=True)
class Near:
    """A computed value and a bound on its error."""

    value: Any
    error: Any = 0.0

    @property
    def least(self) -> Any:
        return self.value - self.error

    @property
    def largest(self) -> Any:
        return self.value + self.error

    def __add__(self, other: "Near") -> "Near":
        return Near(self.value + other.value, self.error + other.error)

    def __mul__(self, other: "Near") -> "Near":
        error = abs(self.value) * other.error + (abs(other.value) + other.error) * self.error
        return Near(self.value * other.value, error)


class Frame:
    """The kernel's own geometry, for a model that comes without design rows."""

    # No image is longer than `stretch` times its length in the frame, plus `offset`.
    stretch, offset = 1.0, 0.0

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel

    def squared_lengths(self, X: Any) -> Near:
        """Measure each row."""
        squares = self.kernel.lengths(X) ** 2
        return Near(squares, 2 * self.kernel.precision(X[:1]) * squares)

    def inner(self, one: Score, other: Score) -> Near:
        """Return the inner product of two scores' weights."""
        return Near(*one.inner(other))

    def at_origin(self, score: Score) -> Near:
        """Return a score's value at the frame's origin, which is its intercept there."""
        return Near(score.intercept)


class DesignFrame(Frame):
    """The geometry given by the mean and the covariance of some design rows, the anchors."""

    def __init__(self, kernel: Kernel, design: Any) -> None:
        super().__init__(kernel)
        self.anchors = design[:_MOST_ANCHORS]
        n = self.anchors.shape[0]
        gram = np.vstack(list(kernel.blocks(self.anchors, self.anchors)))
        self._means = gram.mean(axis=0)
        centred = self._centred(gram)
        self._rounding = float(kernel.rounding(self.anchors, self.anchors).max())
        # The floor keeps the factorisation stable when rounding hides the anchors' spread.
        variance = max(float(np.trace(centred)) / n, 1e3 * self._rounding / _RIDGE_SHARE, TINY**2)
        self.ridge = _RIDGE_SHARE * variance
        self._factor = linalg.cholesky(centred + n * self.ridge * np.eye(n), lower=True)
        self.stretch = math.sqrt(2 / _RIDGE_SHARE)
        self.offset = float(kernel.lengths(self.anchors).max())

    def squared_lengths(self, X: Any) -> Near:
        means, explained = [], []
        for block in self.kernel.blocks(X, self.anchors):
            means.append(block.mean(axis=1))
            solved = linalg.solve_triangular(self._factor, self._centred(block).T, lower=True)
            explained.append((solved**2).sum(axis=0))
        plain = super().squared_lengths(X)
        centred = plain.value - 2 * np.concatenate(means) + self._means.mean()
        # This is a ridge regression's least cost, and its coefficients carry the kernel's errors.
        entry = plain.error + self.kernel.rounding(X, self.anchors) + self._rounding
        error = 16 * entry * (1 + np.abs(centred) / self.ridge)
        return Near(centred - np.concatenate(explained), error)

    def inner(self, one: Score, other: Score) -> Near:
        first, second = (self._on_anchors(score) for score in (one, other))
        products = Near(first.value - first.value.mean(), 2 * first.error) * Near(
            second.value - second.value.mean(), 2 * second.error
        )
        covariance = Near(products.value.mean() / self.ridge, products.error.mean() / self.ridge)
        return super().inner(one, other) + covariance

    def at_origin(self, score: Score) -> Near:
        values = self._on_anchors(score)
        return Near(values.value.mean() + score.intercept, values.error)

    def _on_anchors(self, score: Score) -> Near:
        values = score.products(self.anchors)
        summing = EPSILON * len(values) * np.abs(values).max()
        return Near(values, score.rounding(self.anchors).max() + summing)

    def _centred(self, block: Floats) -> Floats:
        """Measure both the rows and the anchors from the anchors' mean."""
        block = block - self._means
        return np.asarray(block - block.mean(axis=1, keepdims=True))
