"""Rademacher averages, over all sign vectors or a sample of them."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from genbound.complexity._arrays import Labels, signs
from genbound.complexity._budget import MOST_ARRAY_STEPS, afford
from genbound.complexity._count import up
from genbound.results.quantity import Quantity
from genbound.results.text import counted
from genbound.results.types import Array, Floats

# Takes one sign vector in each column, and gives for each the largest `signs @ outputs`.
Supremum: TypeAlias = Callable[[Labels], Array]

NAME = "Rademacher complexity"
MOST_EXACT_POINTS = 16
# Work goes in pieces of about this many entries, so that memory stays small.
_PIECE = 4 * 10**6
# The rounding of a long sum of scores, relative to the largest score.
_SUMMING_ERROR = 1e-9


def by_listing(outputs: Floats, n_draws: int) -> Supremum:
    """Take the best of a list of outputs, one in each row."""
    # A matrix product takes about a tenth of the time of as many other steps.
    afford(outputs.size * n_draws // 10, MOST_ARRAY_STEPS, "steps on arrays")

    def supremum(drawn: Labels) -> Floats:
        vectors, n_rows = drawn.astype(np.float64), max(1, _PIECE // drawn.shape[1])
        best = np.full(drawn.shape[1], -np.inf)
        for start in range(0, len(outputs), n_rows):
            np.maximum(best, (outputs[start : start + n_rows] @ vectors).max(axis=0), out=best)
        return best

    return supremum


def of_labelings(listed: Labels) -> Quantity:
    """Average over all sign vectors, from each one's distance to the nearest labeling."""
    n = listed.shape[1]
    distance = np.full((2,) * n, n, dtype=np.int8)
    distance[tuple((listed.T > 0).astype(np.intp))] = 0
    for axis in range(n):
        distance = np.minimum(distance, np.flip(distance, axis) + 1)
    value = 1 - Fraction(2 * int(distance.sum(dtype=np.int64)), n << n)
    return Quantity(float_up(value), "exact", NAME, "all sign vectors")


def of_scores(supremum: Supremum, n: int) -> Quantity:
    """Average over all sign vectors."""
    vectors = signs((np.arange(1 << n) >> np.arange(n)[:, None]) & 1)
    value = math.fsum(supremum(vectors)) / (n << n)
    return Quantity(max(0.0, value), "exact", NAME, "all sign vectors")


def drawn(supremum: Supremum, n: int, n_draws: int, rng: np.random.Generator) -> Floats:
    """Return the supremum of the mean agreement for each of `n_draws` random sign vectors."""
    sums, width = [], max(1, _PIECE // n)
    for start in range(0, n_draws, width):
        size = min(width, n_draws - start)
        bits = np.unpackbits(np.frombuffer(rng.bytes((n * size + 7) // 8), np.uint8))
        sums.append(supremum(signs(bits[: n * size].reshape(n, size))))
    return np.asarray(np.concatenate(sums) / n)


def summary(
    means: Floats, n: int, delta: float | None, largest: float, ceiling: float, name: str = NAME
) -> Quantity:
    """Turn sampled suprema into an estimate or, given `delta`, an upper bound.

    Outputs lie within `largest` of 0, and `ceiling` is a bound that is known without sampling.
    """
    mean, source = float(means.mean()), counted(len(means), "draw")
    if delta is not None:
        # McDiarmid: one sign, or one point, moves the mean by at most 2 largest / (n n_draws).
        margin = largest * (math.sqrt(-2 * math.log(delta) / (n * len(means))) + _SUMMING_ERROR)
        return Quantity(min(up(max(0.0, mean + margin)), ceiling), "upper", name, source, delta)
    if len(means) == 1:
        return Quantity(mean, "estimate", name, source)
    spread = 2 * float(means.std(ddof=1)) / math.sqrt(len(means))
    source += "; the interval spans two standard errors each way"
    return Quantity(mean, "estimate", name, source, interval=(mean - spread, mean + spread))


def float_up(value: Fraction) -> float:
    """Return the least float that is not below `value`."""
    nearest = float(value)
    return nearest if nearest >= value else math.nextafter(nearest, math.inf)
