"""Finding good duals for a support vector machine. Poor ones would only widen its duality gap."""

from typing import Any

import numpy as np
from scipy import optimize, sparse

from genbound.models.kernels import BLOCK, Score, summed
from genbound.models.svm_problems import Problem
from genbound.results.types import Floats

# A row this near its edge may rest on it.
_NEAR = 1e-2
# Repeated rows would make the equations singular.
_RIDGE = 1e-10
# A dual this near a limit, in units of the cost, is taken to be at it.
_AT_LIMIT = 1e-12


def fitted_duals(problem: Problem, X: Any, score: Score) -> Floats:
    """Find duals for liblinear's solution, which comes without."""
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


def polished(problem: Problem, X: Any, score: Score, duals: Floats) -> tuple[Score, Floats]:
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
