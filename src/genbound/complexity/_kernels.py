"""Kernel functions of bounded norm."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

from genbound.complexity._arguments import numbers
from genbound.complexity._balls import Ball
from genbound.complexity._base import HypothesisClass
from genbound.complexity._budget import MOST_ARRAY_STEPS, MOST_ENTRIES, afford
from genbound.complexity._extremes import AllFunctions
from genbound.complexity._linear import Monomials
from genbound.complexity._signs import Supremum
from genbound.results.arguments import real, whole
from genbound.results.errors import InputError
from genbound.results.types import Floats


class KernelBall(Ball):
    """The functions of norm at most `weight_norm` in a kernel's space, measured as `LinearBall` is.

    Parameters
    ----------
    n_features : int
    kernel : {"linear", "poly", "rbf"} or callable, default="rbf"
        `x @ z + coef0`, `(gamma x @ z + coef0) ** degree` or `exp(-gamma ||x - z||^2)`; or a
        function `kernel(X, Z)` that returns the positive semi-definite matrix of values.
    weight_norm : float, default=1
    degree : int, default=2
    gamma : float, default=1
    coef0 : float, default=1
        With 0, a linear or polynomial kernel has no intercept and no terms of lower degree.

    Examples
    --------
    >>> [KernelBall(2, kernel).vc_dimension().value for kernel in ("linear", "poly", "rbf")]
    [3, 6, inf]
    """

    def __init__(
        self,
        n_features: int,
        kernel: str | Callable[[Floats, Floats], Floats] = "rbf",
        *,
        weight_norm: float = 1.0,
        degree: int = 2,
        gamma: float = 1.0,
        coef0: float = 1.0,
    ) -> None:
        degree, coef0 = whole("degree", degree), real("coef0", coef0)
        rules: HypothesisClass
        if callable(kernel):
            rules = HypothesisClass()
        elif isinstance(kernel, str) and kernel in ("linear", "poly"):
            rules = Monomials(n_features, degree if kernel == "poly" else 1, coef0 > 0)
        elif isinstance(kernel, str) and kernel == "rbf":
            rules = AllFunctions()
        else:
            raise InputError(
                f"kernel must be 'linear', 'poly', 'rbf' or a function; got {kernel!r:.60}."
            )
        super().__init__(rules, n_features, weight_norm)
        self.kernel, self.degree, self.coef0 = kernel, degree, coef0
        self.gamma = real("gamma", gamma, positive=True)

    def _from_products(self, products: Floats) -> Floats:
        if self.kernel == "linear":
            return products + self.coef0
        return (self.gamma * products + self.coef0) ** self.degree

    def _gram(self, points: Floats) -> Floats:
        if self.kernel == "rbf":
            return np.asarray(np.exp(-self.gamma * cdist(points, points, "sqeuclidean")))
        if not callable(self.kernel):
            return self._from_products(points @ points.T)
        gram = numbers("The kernel's matrix", self.kernel(points, points))
        afford(len(points) ** 3 // 10, MOST_ARRAY_STEPS, "steps on arrays")
        tolerance = 1e-9 * len(points) * np.abs(gram).max(initial=0)
        if (
            gram.shape != (len(points), len(points))
            or np.abs(gram - gram.T).max() > tolerance
            or np.linalg.eigvalsh(gram)[0] < -tolerance
        ):
            raise InputError(
                "kernel(X, X) must return a symmetric, positive semi-definite matrix with one row "
                "for each point."
            )
        return gram

    def _squared_norms(self, points: Floats) -> Floats:
        if callable(self.kernel):
            blocks = np.array_split(points, -(-len(points) // 100))
            return np.concatenate([np.abs(self._gram(block).diagonal()) for block in blocks])
        if self.kernel == "rbf":
            return np.ones(len(points))
        return self._from_products(np.square(points).sum(axis=1))

    def _supremum(self, points: Floats, n_draws: int) -> Supremum:
        afford(len(points) ** 2, MOST_ENTRIES, "table entries")
        afford(len(points) ** 2 * n_draws // 10, MOST_ARRAY_STEPS, "steps on arrays")
        gram = self._gram(points)
        return lambda drawn: (
            self.weight_norm * np.sqrt(np.maximum(0, (drawn * (gram @ drawn)).sum(axis=0)))
        )
