"""The convex problems that a support vector machine's settings pose on some rows."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from math import inf, isfinite
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, is_regressor
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR, NuSVC, NuSVR

from genbound.models.arrays import EPSILON, class_indicators
from genbound.models.kinds import is_exactly
from genbound.models.machines import uses_libsvm, vet_kernel
from genbound.results.errors import NotApplicableError
from genbound.results.types import Floats


@dataclass(frozen=True, kw_only=True)
class Problem:
    """Minimise `|w|^2 / 2` plus the cost of the scores' distances from their intervals.

    A hinge asks for a score of at least 1 or at most -1, and a regression for one in its tube.
    """

    # Which of the training rows take part. The other arrays have an entry for each of those.
    rows: NDArray[np.intp]
    lows: Floats
    highs: Floats
    cost_below: float
    cost_above: float
    squared: bool = False
    # The feature whose weight gives the intercept, 0 if there is none, or None if it is free.
    constant: float | None = None

    @property
    def dual_limits(self) -> tuple[Floats, Floats]:
        """The least and the largest coefficient that each row can have in `w`."""
        down, up = (inf, inf) if self.squared else (self.cost_above, self.cost_below)
        return np.where(self.highs < inf, -down, 0.0), np.where(self.lows > -inf, up, 0.0)

    def pulls(self, scores: Floats) -> Floats:
        """Return each row's cost times its distance from its interval, signed toward it."""
        below, above = np.maximum(self.lows - scores, 0), np.maximum(scores - self.highs, 0)
        return self.cost_below * below - self.cost_above * above

    def gap(self, duals: Floats, scores: Floats, rounding: Floats) -> float:
        """Bound the duality gap, for duals within their limits and scores known up to rounding.

        It is summed row by row, so a row that is well inside or outside its interval adds 0.
        """
        edges = np.where(duals > 0, self.lows, np.where(duals < 0, self.highs, 0))
        rounding = rounding + 2 * EPSILON * (np.abs(scores) + np.abs(edges))
        # Each term is convex in the score, so it is largest at one end.
        ends = [self._gaps(duals, edges, end) for end in (scores - rounding, scores + rounding)]
        return float(np.maximum(*ends).sum() * (1 + EPSILON * len(duals)))

    def _gaps(self, duals: Floats, edges: Floats, scores: Floats) -> Floats:
        pulls, work = self.pulls(scores), duals * (edges - scores)
        if self.squared:
            losses = pulls**2 / self._costs(pulls) + duals**2 / (4 * self._costs(duals))
        else:
            losses = np.abs(pulls)
        return np.asarray(losses - work + 8 * EPSILON * (losses + np.abs(work)))

    def _costs(self, directions: Floats) -> Floats:
        return np.where(directions > 0, self.cost_below, self.cost_above)

    def best_intercept(self, products: Floats) -> float:
        """Return, of the best free intercepts for these values, the one nearest to 0.

        It never rises when a value does.
        """
        kinks = np.concatenate([self.lows - products, self.highs - products])
        order = np.argsort(kinks)
        order = order[np.isfinite(kinks[order])]
        n_highs_passed = np.concatenate([[0], np.cumsum(order >= len(products))])
        n_lows = len(order) - int(n_highs_passed[-1])

        # Exact, since a slope of 0 is what leaves the intercept open.
        def slope_after(n_kinks: int) -> Fraction:
            n_above = int(n_highs_passed[n_kinks])
            n_below = n_lows - (n_kinks - n_above)
            return Fraction(self.cost_above) * n_above - Fraction(self.cost_below) * n_below

        ends, steps = [-inf, *kinks[order], inf], range(len(order) + 1)
        least = ends[bisect_left(steps, Fraction(0), key=slope_after)]
        largest = ends[bisect_right(steps, Fraction(0), key=slope_after)]
        return float(min(max(0, least), largest))


def is_svm(model: BaseEstimator) -> bool:
    """Say whether a model, fitted or not, is one of scikit-learn's support vector machines."""
    return is_exactly(model, {LinearSVC, LinearSVR, NuSVC, NuSVR, SVC, SVR})


def vet_svm(model: BaseEstimator) -> None:
    """Refuse settings under which rows beyond the margin still shape the solution."""
    name, settings = type(model).__name__, model.get_params()
    if "nu" in settings:
        reason = f"The objective of {name} depends on the number of rows"
        remedy = name.removeprefix("Nu")
    elif settings.get("penalty", "l2") != "l2":
        reason, remedy = "With penalty='l1' the solution need not be unique", "penalty='l2'"
    elif settings.get("multi_class", "ovr") != "ovr":
        reason, remedy = "The Crammer-Singer objective is not covered", "multi_class='ovr'"
    elif inf == model.C:
        reason, remedy = "With an infinite C there need not be a solution", "a finite C"
    else:
        vet_kernel(model)
        return
    raise NotApplicableError(
        f"{reason}, so its support vectors are not a compression. Use {remedy}, or "
        "method='pick-to-learn'."
    )


def problems(model: BaseEstimator, y: NDArray[Any]) -> Iterator[Problem]:
    """Yield the problem behind each of a fitted model's scores, for rows with these labels."""
    kind: dict[str, Any] = {}
    if not uses_libsvm(model):
        constant = float(model.intercept_scaling) if model.fit_intercept else 0.0
        kind = {"squared": model.loss.startswith("squared"), "constant": constant}
    C = float(model.C)
    if is_regressor(model):
        targets = np.asarray(y, dtype=np.float64)
        tube = {"lows": targets - model.epsilon, "highs": targets + model.epsilon}
        yield Problem(rows=np.arange(len(y)), **tube, cost_below=C, cost_above=C, **kind)
        return

    costs = [C * weight for weight in class_weights(model)]
    member = class_indicators(y, model.classes_).T
    if uses_libsvm(model) or len(costs) == 2:
        pairs = combinations(range(len(costs)), 2)
        sides = ((member[i], costs[i], member[j], costs[j]) for i, j in pairs)
    else:
        # Against the rest, liblinear weights only the class itself.
        sides = ((~own, C, own, cost) for own, cost in zip(member, costs, strict=True))
    for negative, cost_above, positive, cost_below in sides:
        rows = np.flatnonzero(negative | positive)
        yield Problem(
            rows=rows,
            lows=np.where(positive[rows], 1.0, -inf),
            highs=np.where(positive[rows], inf, -1.0),
            cost_below=cost_below,
            cost_above=cost_above,
            **kind,
        )


def vet_fitted_weights(model: BaseEstimator) -> None:
    """Refuse class weights that were computed from the training rows."""
    if getattr(model, "class_weight", None) == "balanced":
        raise NotApplicableError(
            "With class_weight='balanced' the objective depends on the rows that would serve as "
            "evidence. Train with weights that were not taken from these rows, or pass the "
            "unfitted estimator to certify, which takes them from separate design rows."
        )


def class_weights(model: BaseEstimator) -> list[float]:
    """Return the weight of each of a fitted model's classes, or refuse them."""
    vet_fitted_weights(model)
    weights = [float((model.class_weight or {}).get(label, 1)) for label in model.classes_]
    if not all(weight > 0 and isfinite(weight) for weight in weights):
        raise NotApplicableError(
            "Support vectors are a compression only if every class has a finite, positive "
            "weight. Change class_weight, or use method='pick-to-learn'."
        )
    return weights
