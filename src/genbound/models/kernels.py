"""Kernels, and the functions that are built from them, evaluated in blocks with known rounding."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from genbound.models.arrays import EPSILON
from genbound.results.types import Floats

# The most kernel values held at once.
BLOCK = 2**20


@dataclass(frozen=True)
class Kernel:
    """An inner product between the images of two rows. `coef0` must not be negative."""

    name: Literal["linear", "poly", "rbf"] = "linear"
    gamma: float = 1.0
    coef0: float = 0.0
    degree: int = 1

    @property
    def is_bounded(self) -> bool:
        """Whether the image of every possible row has length 1."""
        return self.name == "rbf"

    def lengths(self, X: Any) -> Floats:
        """Return the length of each row's image."""
        if self.is_bounded:
            return np.ones(X.shape[0])
        return np.sqrt(self._of_products(_squares(X)))

    def blocks(self, X: Any, centres: Any) -> Iterator[Floats]:
        """Yield the kernel's values between some rows of `X` at a time and all the centres."""
        size = max(1, BLOCK // max(1, centres.shape[0]))
        origin = self._origin(X, centres)
        centres = _moved(centres, origin)
        far = _squares(centres)
        for start in range(0, X.shape[0], size):
            rows = _moved(X[start : start + size], origin)
            products = safe_sparse_dot(rows, centres.T, dense_output=True)
            if self.is_bounded:
                products *= 2
                products -= far
                products -= _squares(rows)[:, None]
                products *= self.gamma
                yield np.exp(np.minimum(products, 0, out=products), out=products)
            else:
                yield self._of_products(products)

    def precision(self, centres: Any) -> float:
        """Bound the relative rounding of a sum over these centres, if nothing in it cancels."""
        n_centres, n_features = centres.shape
        return float(EPSILON * (max(self.degree, 1) * (n_features + 4) + n_centres + 4))

    def rounding(self, X: Any, centres: Any) -> Floats:
        """Bound the error in each row's values from `blocks`, summed with weights of size 1."""
        if not self.is_bounded:
            longest = float(self.lengths(centres).max(initial=0))
            return self.precision(centres) * longest * self.lengths(X)
        # Distances come from squared norms, which cancel.
        origin = self._origin(X, centres)
        squares = _squares(_moved(X, origin)) + _squares(_moved(centres, origin)).max(initial=0)
        return np.asarray(
            self.precision(centres) + EPSILON * (X.shape[1] + 4) * self.gamma * squares
        )

    def _of_products(self, products: Floats) -> Floats:
        if self.name == "linear":
            return products
        return (self.gamma * products + self.coef0) ** self.degree

    def _origin(self, X: Any, centres: Any) -> Floats | None:
        """Pick a point among the rows to measure from, so that a large offset costs no digits."""
        movable = self.is_bounded and not sparse.issparse(X) and not sparse.issparse(centres)
        return centres.mean(axis=0) if movable and len(centres) else None


@dataclass(frozen=True, eq=False)
class Score:
    """The function `<w, image of x> + intercept`, where `w` is a weighted sum of centres' images.

    The model that it describes computes it with an error of at most `weight_error` times the
    length of the row's image, plus `intercept_error`.
    """

    kernel: Kernel
    centres: Any
    coefficients: Floats
    intercept: float = 0.0
    weight_error: float = 0.0
    intercept_error: float = 0.0

    def products(self, X: Any) -> Floats:
        """Return the function's values without the intercept."""
        parts = [block @ self.coefficients for block in self.kernel.blocks(X, self.centres)]
        return np.concatenate([np.empty(0), *parts])

    def rounding(self, X: Any) -> Floats:
        """Bound the error in `products`, and in adding the intercept to them."""
        size = float(np.abs(self.coefficients).sum())
        return size * self.kernel.rounding(X, self.centres) + EPSILON * abs(self.intercept)

    def model_rounding(self, length: Any) -> Any:
        """Bound the error of the model's own arithmetic, for images of at most this length."""
        return self.weight_error * length + self.intercept_error

    def inner(self, other: "Score") -> tuple[float, float]:
        """Return the inner product of the two vectors `w`, and a bound on its error."""
        sizes = np.abs(other.coefficients)
        products = self.products(other.centres)
        error = self.rounding(other.centres) + EPSILON * len(sizes) * np.abs(products)
        return float(other.coefficients @ products), float(sizes @ error)

    def distance(self, other: "Score") -> float:
        """Bound the distance between the two vectors `w` from above."""
        parts = (self, other)
        size = sum(np.abs(s.coefficients) @ s.kernel.lengths(s.centres) for s in parts)
        # Terms cancel before anything is squared, or their rounding would swamp the result.
        if self.kernel.name == "linear":
            change = self.coefficients @ self.centres - other.coefficients @ other.centres
            square = float(change @ change)
        else:
            difference = self._minus(other)
            square = sum(difference.inner(difference))
        precision = sum(s.kernel.precision(s.centres) for s in parts)
        return math.sqrt(max(square, 0)) + precision * float(size)

    def _minus(self, other: "Score") -> "Score":
        """Subtract, with one term for each distinct centre that does not cancel."""
        both = [self.centres, other.centres]
        is_sparse = any(map(sparse.issparse, both))
        centres = (
            sparse.vstack(list(map(sparse.csr_matrix, both))) if is_sparse else np.vstack(both)
        )
        seen: dict[bytes, int] = {}
        first = [seen.setdefault(_key(row), i) for i, row in enumerate(centres)]
        totals = np.zeros(len(first))
        signed = np.concatenate([self.coefficients, -other.coefficients])
        np.add.at(totals, np.array(first, dtype=np.intp), signed)
        return Score(self.kernel, centres[totals != 0], totals[totals != 0])


def summed(kernel: Kernel, centres: Any, coefficients: Floats, intercept: float) -> Score:
    """Describe a sum that a model works out term by term, in double precision."""
    precision = kernel.precision(centres)
    weight_error = precision * float(np.abs(coefficients) @ kernel.lengths(centres))
    if kernel.name == "linear":
        centres, coefficients = np.asarray(coefficients @ centres)[None], np.ones(1)
    return Score(kernel, centres, coefficients, intercept, weight_error, EPSILON * abs(intercept))


def _key(row: Any) -> bytes:
    if sparse.issparse(row):
        row = row.sorted_indices()
        return bytes(row.indices.tobytes() + row.data.tobytes())
    return bytes(row.tobytes())


def _squares(X: Any) -> Floats:
    return np.asarray(row_norms(X, squared=True)) if X.shape[0] else np.empty(0)


def _moved(X: Any, origin: Floats | None) -> Any:
    return X if origin is None else X - origin
