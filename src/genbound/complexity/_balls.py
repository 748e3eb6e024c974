"""Linear and kernel functions of bounded norm."""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np
from scipy.spatial.distance import cdist

from genbound.complexity._arrays import Labels, numbers
from genbound.complexity._base import HypothesisClass
from genbound.complexity._budget import (
    MOST_ARRAY_STEPS,
    MOST_DIGITS,
    MOST_ENTRIES,
    afford,
    offering,
)
from genbound.complexity._count import Count, count
from genbound.complexity._covers import Metric
from genbound.complexity._extremes import AllFunctions
from genbound.complexity._linear import Halfspaces, Monomials
from genbound.complexity._rademacher import NAME, Supremum
from genbound.complexity._shattering import Hypothesis
from genbound.results.arguments import flag, real, whole
from genbound.results.errors import InputError, NotApplicableError
from genbound.results.quantity import Quantity
from genbound.results.types import Floats

# Covers the rounding of long sums and of powers.
_OUTWARD = 1 + 1e-12


class _Ball(HypothesisClass):
    """Functions `<w, features(x)>` with `||w|| <= weight_norm`.

    Shrinking `w` changes no sign, so the labelings are those of `rules`, whatever the norm.
    """

    _gives_scores = True

    def __init__(self, rules: HypothesisClass, n_features: int, weight_norm: float) -> None:
        self.n_features = whole("n_features", n_features)
        self.weight_norm = real("weight_norm", weight_norm, positive=True)
        self._rules = rules
        self._argument, self._count_is_reached = rules._argument, rules._count_is_reached

    def _squared_norms(self, points: Floats) -> Floats:
        raise NotImplementedError

    def _exact_vc(self) -> float | None:
        return self._rules._exact_vc()

    def _count(self, n: int) -> Count:
        return self._rules._count(n)

    def _can_list(self) -> bool:
        return self._rules._can_list()

    def _can_list_outputs(self) -> bool:
        return False

    def _labelings(self, points: Floats) -> Labels:
        return self._rules._labelings(points)

    def _n_labelings(self, points: Floats) -> int:
        return self._rules._n_labelings(points)

    def _find(self, points: Floats, labeling: Labels) -> Hypothesis | None:
        return self._rules._find(points, labeling)

    def _missed(self, points: Floats) -> Labels | None:
        return self._rules._missed(points)

    def _norms(self, points: Floats) -> Floats:
        """Return the largest score that a member can give to each point."""
        with np.errstate(over="ignore"):
            norms = self.weight_norm * np.sqrt(self._squared_norms(points)) * _OUTWARD
        if not (norms < 1e140).all():
            raise InputError("The scores would overflow. Rescale X or lower weight_norm.")
        return norms

    def _largest_output(self, points: Floats) -> float:
        return float(self._norms(points).max())

    def _rademacher_bound(self, points: Floats) -> Quantity:
        value = math.hypot(*self._norms(points).tolist()) / len(points)
        return Quantity(value, "upper", NAME, "the norms of the points")

    def _covering_bound(self, points: Floats, scale: float, metric: Metric) -> Quantity:
        if metric not in ("l1", "l2", "linf") or scale == 0:
            raise NotApplicableError(
                "A ball has infinitely many members. Its covers are bounded for a scale above 0 "
                "and the metrics 'l1', 'l2' and 'linf'."
            )
        norms = self._norms(points)
        reach = {"l1": np.mean(norms), "l2": np.sqrt(np.mean(norms**2)), "linf": np.max(norms)}
        ratio = Fraction(float(reach[str(metric)])) / Fraction(scale)
        # Small balls around the members of a largest packing fit in a slightly larger ball.
        dimension = int(min(len(points), self._vc_bound())) if ratio > 1 else 0
        with offering("rademacher_bound(X)", lambda: self.rademacher_bound(points)):
            afford((count(math.ceil(1 + 2 * ratio)) ** dimension).n_digits, MOST_DIGITS, "digits")
        size = math.floor((1 + 2 * ratio) ** dimension)
        return Quantity(size, "upper", "covering number", "comparing volumes")


class LinearBall(_Ball):
    """The functions `w @ x` with `||w|| <= weight_norm`.

    With `intercept`, a feature that is always 1 is appended, and its weight counts in the norm.
    Rademacher complexity and covers are about the real scores; the other measures are about
    whether a score is above 0.

    Examples
    --------
    >>> round(LinearBall(n_features=2, weight_norm=3).rademacher_bound([[1, 0]] * 100).value, 6)
    0.3
    """

    def __init__(
        self, n_features: int, *, weight_norm: float = 1.0, intercept: bool = False
    ) -> None:
        super().__init__(Halfspaces(n_features, intercept=intercept), n_features, weight_norm)
        self.intercept = flag("intercept", intercept)

    def _squared_norms(self, points: Floats) -> Floats:
        return np.asarray(np.square(points).sum(axis=1) + self.intercept)

    def _supremum(self, points: Floats, n_draws: int) -> Supremum:
        afford(points.size * n_draws // 10, MOST_ARRAY_STEPS, "steps on arrays")
        features = np.pad(points, ((0, 0), (0, int(self.intercept))), constant_values=1)
        return lambda drawn: np.linalg.norm(self.weight_norm * features.T @ drawn, axis=0)


class KernelBall(_Ball):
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
