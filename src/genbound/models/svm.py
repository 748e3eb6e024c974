"""The convex problem that a support vector machine poses, and an enclosure of its solution.

A solver stops short of the optimum, and only the optimum ignores the rows beyond its margin. The
duality gap says how far off it is. The argument is in docs/proofs/support-vectors.md.
"""

import math
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from math import inf, isfinite
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse
from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR, NuSVC, NuSVR

from genbound.models.arrays import EPSILON, class_indicators
from genbound.models.decisions import known_layout
from genbound.models.kernels import BLOCK, Score, summed
from genbound.models.kinds import is_exactly
from genbound.models.machines import check_kernel, libsvm_terms, read_machine, uses_libsvm
from genbound.results.errors import NotApplicableError
from genbound.results.types import Floats

# libsvm keeps kernel values in single precision, so a smaller tolerance gains nothing.
_LIBSVM_TOLERANCE = 1e-7
_LIBLINEAR_TOLERANCE = 1e-10
_LEAST_STEPS = 1_000_000
_STEPS_PER_ROW = 200
_MOST_PASSES = 1_000_000
_LEAST_PASSES = 5_000
_MOST_CELL_VISITS = 2e10
# Below this distance from the optimum, polishing would hardly change a count.
_NEAR_ENOUGH = 1e-4

# A row this near its edge may rest on it.
_NEAR = 1e-2
# Repeated rows would make the equations singular.
_RIDGE = 1e-10
# A dual this near a limit, in units of the cost, is taken to be at it.
_AT_LIMIT = 1e-12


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


def check_svm(model: BaseEstimator) -> None:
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
        check_kernel(model)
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


def check_fitted_weights(model: BaseEstimator) -> None:
    """Refuse class weights that were computed from the training rows."""
    if getattr(model, "class_weight", None) == "balanced":
        raise NotApplicableError(
            "With class_weight='balanced' the objective depends on the rows that would serve as "
            "evidence. Train with weights that were not taken from these rows, or pass the "
            "unfitted estimator to certify, which takes them from separate design rows."
        )


def class_weights(model: BaseEstimator) -> list[float]:
    """Return the weight of each of a fitted model's classes, or refuse them."""
    check_fitted_weights(model)
    weights = [float((model.class_weight or {}).get(label, 1)) for label in model.classes_]
    if not all(weight > 0 and isfinite(weight) for weight in weights):
        raise NotApplicableError(
            "Support vectors are a compression only if every class has a finite, positive "
            "weight. Change class_weight, or use method='pick-to-learn'."
        )
    return weights


@dataclass(frozen=True)
class Support:
    """What the exact solution makes of the training rows, and how near a model is to it."""

    # Every row that the exact solution leaves on or inside a margin, and perhaps a few more.
    counted: NDArray[np.bool_]
    # The length of each row's image.
    lengths: Floats
    # The most that a score of the model is off, on any row that is no longer than these.
    slack: float
    gap: float


def solved(learner: BaseEstimator, X: Any, y: NDArray[Any]) -> BaseEstimator:
    """Fit a copy with the same objective as accurately as its solver allows."""
    if uses_libsvm(learner):
        steps = max(_LEAST_STEPS, _STEPS_PER_ROW * len(y))
        solver = {"tol": _LIBSVM_TOLERANCE, "max_iter": steps}
    else:
        # The primal solver is a Newton method, which gains digits fast. It needs a smooth loss.
        dual = not str(learner.loss).startswith("squared")
        passes = int(np.clip(_MOST_CELL_VISITS / (X.size + len(y)), _LEAST_PASSES, _MOST_PASSES))
        solver = {"tol": _LIBLINEAR_TOLERANCE, "max_iter": passes, "dual": dual}
        # The order in which it visits the rows must be the same in a recount.
        solver["random_state"] = 0
    with warnings.catch_warnings():
        # The gap measures how far the solver got.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return clone(learner).set_params(**solver).fit(X, y)


@known_layout()
def support(model: BaseEstimator, solution: BaseEstimator, X: Any, y: NDArray[Any]) -> Support:
    """Enclose the optimum on these rows, starting from their `solved` copy of `model`.

    The model may have been trained in any way. Only its distance from the optimum is used.
    """
    machine = read_machine(model, X)
    accurate = machine if solution is model else read_machine(solution, X)
    terms = libsvm_terms(solution) if uses_libsvm(solution) else None
    lengths = machine.kernel.lengths(X)
    radius = float(lengths.max()) * (1 + machine.kernel.precision(X[:1]))
    counted, slacks, gaps = np.zeros(len(y), dtype=bool), [], []
    for problem, own, score in zip(
        problems(model, y), machine.scores, accurate.scores, strict=True
    ):
        rows = X[problem.rows]
        if terms is None:
            duals = _fitted_duals(problem, rows, score)
        else:
            vectors, values, _ = next(terms)
            duals = np.zeros(len(y))
            duals[solution.support_[vectors]] = values
            duals = np.clip(duals[problem.rows], *problem.dual_limits)
        optimum = _enclosure(problem, rows, score, duals, radius)
        if optimum.distance > _NEAR_ENOUGH and not problem.squared:
            second = _enclosure(problem, rows, *_polished(problem, rows, score, duals), radius)
            optimum = second if second.distance < optimum.distance else optimum
        clear = (optimum.least > problem.lows) & (optimum.largest < problem.highs)
        counted[problem.rows[~clear]] = True
        shift = np.abs(np.subtract(optimum.intercepts, own.intercept)).max()
        distance = optimum.distance + own.distance(optimum.score)
        slacks.append(distance * radius + shift + own.model_rounding(radius))
        gaps.append(optimum.gap)
    return Support(counted, lengths, float(np.max(slacks)) * (1 + 8 * EPSILON), float(np.max(gaps)))


@dataclass(frozen=True)
class _Enclosure:
    """The ranges of the exact solution's scores and intercept, and its distance from `score`."""

    score: Score
    least: Floats
    largest: Floats
    intercepts: tuple[float, float]
    distance: float
    gap: float


def _enclosure(problem: Problem, X: Any, score: Score, duals: Floats, radius: float) -> _Enclosure:
    products = score.products(X)
    edges = np.abs([problem.lows, problem.highs]).min(axis=0)
    rounding = score.rounding(X) + 4 * EPSILON * (edges + np.abs(products))
    residual = score.distance(Score(score.kernel, X[duals != 0], duals[duals != 0]))
    total, constant = math.fsum(duals), problem.constant
    if constant is None:
        intercept = problem.best_intercept(products)
        # Duals that do not add up to 0 leave a term in the intercept's error.
        excess = abs(total) * 2 * float(rounding.max())
        residual += abs(total) * radius
    else:
        intercept, excess = score.intercept, 0.0
        if constant:
            weights = intercept / constant, constant * total
            residual += abs(weights[0] - weights[1]) + 2 * EPSILON * sum(map(abs, weights))
    gap = problem.gap(duals, products + intercept, rounding) + excess
    distance = (residual + math.sqrt(residual**2 + 4 * gap)) / 2
    distance *= 1 + 2 * score.kernel.precision(X[:1])

    reach = distance * score.kernel.lengths(X) + rounding
    if constant is None:
        low = problem.best_intercept(products + reach)
        high = problem.best_intercept(products - reach)
    else:
        low, high = intercept - distance * constant, intercept + distance * constant
    return _Enclosure(
        score, products - reach + low, products + reach + high, (low, high), distance, gap
    )


def _fitted_duals(problem: Problem, X: Any, score: Score) -> Floats:
    """Find duals for liblinear's solution, which comes without. Poor ones only widen the gap."""
    scores = score.products(X) + score.intercept
    pulls = problem.pulls(scores)
    if problem.squared:
        return 2 * pulls
    least, largest = problem.dual_limits
    duals = np.where(pulls > 0, largest, np.where(pulls < 0, least, 0))
    # The rows on an edge share out what the others leave of the weights: a linear program.
    to_low, to_high = problem.lows - scores, problem.highs - scores
    up, down = (np.flatnonzero(np.abs(way) <= _NEAR) for way in (to_low, to_high))
    duals[up] = duals[down] = 0
    constant = problem.constant or 0.0
    images = sparse.hstack([sparse.csr_matrix(X), np.full((len(duals), 1), constant)], "csr")
    weights = np.append(score.centres, score.intercept / constant if constant else 0)
    columns = sparse.vstack([images[up], -images[down]], "csr")
    used = np.unique(columns.indices)
    if not used.size:
        return duals
    misses = sparse.identity(used.size)
    limits = np.concatenate([largest[up], -least[down], np.full(2 * used.size, np.inf)])
    program = optimize.linprog(
        np.concatenate([-to_low[up], to_high[down], np.ones(2 * used.size)]),
        A_eq=sparse.hstack([columns[:, used].T, misses, -misses]),
        b_eq=(weights - duals @ images)[used],
        bounds=np.column_stack([np.zeros_like(limits), limits]),
    )
    if program.success:
        duals[up] += program.x[: up.size]
        duals[down] -= program.x[up.size : up.size + down.size]
    return np.clip(duals, least, largest)


def _polished(problem: Problem, X: Any, score: Score, duals: Floats) -> tuple[Score, Floats]:
    """Move the duals that are not at a limit until their rows lie on their edges.

    libsvm rounds the kernel to single precision. This wins back the other digits, if the rows'
    kernel values fit in one block.
    """
    least, largest = problem.dual_limits
    room = np.minimum(np.abs(duals), np.minimum(duals - least, largest - duals))
    free = np.flatnonzero(room > _AT_LIMIT * (largest - least))
    if not 0 < free.size**2 <= BLOCK:
        return score, duals

    square = (problem.constant or 0) ** 2

    def built(duals: Floats) -> Score:
        intercept = score.intercept if problem.constant is None else square * duals.sum()
        return summed(score.kernel, X[duals != 0], duals[duals != 0], float(intercept))

    start = built(duals)
    edges = np.where(duals > 0, problem.lows, problem.highs)[free]
    misses = edges - start.products(X[free]) - start.intercept
    (gram,) = score.kernel.blocks(X[free], X[free])
    gram += square
    gram[np.diag_indices(free.size)] += _RIDGE * (gram.diagonal().mean() or 1)
    step, per_intercept = np.linalg.solve(gram, np.column_stack([misses, np.ones(free.size)])).T
    if problem.constant is None:
        # A free intercept moves so that the duals add up to 0.
        step = step - per_intercept * (step.sum() + duals.sum()) / per_intercept.sum()
    moved = duals.copy()
    moved[free] += step
    moved = np.clip(moved, least, largest)
    return built(moved), moved
