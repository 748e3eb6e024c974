"""Enclosing the exact solution of a support vector machine's problem, by the duality gap.

A solver stops short of the optimum, and only the optimum ignores the rows beyond its margin. The
argument is in docs/proofs/support-vectors.md.
"""

import math
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning

from genbound.models.arrays import EPSILON
from genbound.models.kernels import Score
from genbound.models.machines import libsvm_terms, read_machine, uses_libsvm
from genbound.models.svm_duals import fitted_duals, polished
from genbound.models.svm_problems import Problem, problems
from genbound.models.verdicts import known_layout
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
            duals = fitted_duals(problem, rows, score)
        else:
            vectors, values, _ = next(terms)
            duals = np.zeros(len(y))
            duals[solution.support_[vectors]] = values
            duals = np.clip(duals[problem.rows], *problem.dual_limits)
        optimum = _enclosure(problem, rows, score, duals, radius)
        if optimum.distance > _NEAR_ENOUGH and not problem.squared:
            second = _enclosure(problem, rows, *polished(problem, rows, score, duals), radius)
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
