"""Decision stumps."""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from genbound.complexity._arguments import Labels
from genbound.complexity._base import HypothesisClass
from genbound.complexity._budget import MOST_ARRAY_STEPS, MOST_ENTRIES, afford
from genbound.complexity._count import Count, count
from genbound.complexity._hypothesis import Hypothesis, signs
from genbound.complexity._signs import Supremum
from genbound.results.arguments import whole
from genbound.results.types import Floats

# Running sums are taken within blocks this long, so that they fit in a byte. A sum at which no
# threshold can fall is pushed out of contention by the penalty, and still fits.
_BLOCK = 32
_PENALTY = 2 * _BLOCK + 1


class Stumps(HypothesisClass):
    """Rules that compare one feature with a threshold, and give either label to either side.

    The VC dimension is exact (Leboeuf, LeBlanc and Marchand, 2020). The Rademacher supremum takes
    one running sum for each feature, so it needs no list of labelings.

    Examples
    --------
    >>> Stumps(n_features=10).vc_dimension().value
    6
    >>> Stumps(n_features=1).rademacher([1, 2, 3, 4]).value
    0.75
    """

    n_features: int
    _argument = "two sets of each size for each feature"

    def __init__(self, n_features: int) -> None:
        self.n_features = whole("n_features", n_features)
        self._count_is_reached = self.n_features == 1

    def _exact_vc(self) -> int:
        return next(n - 1 for n in itertools.count(1) if math.comb(n, n // 2) > 2 * self.n_features)

    def _count(self, n: int) -> Count:
        per_size = 2 * self.n_features
        total = per_size * (n + 1)
        # Very small and very large sets are fewer than `per_size`.
        for size in range(n // 2 + 1):
            lacking = per_size - math.comb(n, size)
            if lacking <= 0:
                break
            total -= lacking if 2 * size == n else 2 * lacking
        return count(total)

    def _labelings(self, points: Floats) -> Labels:
        cuts = [np.unique(values) for values in points.T]
        afford(2 * sum(map(len, cuts)) * len(points), MOST_ENTRIES, "table entries")
        above = [values > cut[:, None] for values, cut in zip(points.T, cuts, strict=True)]
        rising = signs(np.concatenate(above))
        return np.concatenate([rising, -rising])

    def _n_labelings(self, points: Floats) -> int:
        afford(4 * self.n_features * points.size, MOST_ARRAY_STEPS, "steps on arrays")
        n, total = len(points), 2
        # A labeling is a set of lowest points by some feature, or by its negative.
        both = np.concatenate([points.T, -points.T])
        orders, ends = _sorted(both)
        ranks = np.argsort(orders, axis=1)
        for this, order in enumerate(orders):
            # The first k points here are the first k there if the largest of their ranks is k - 1.
            same = np.maximum.accumulate(ranks[:this, order], axis=1) == np.arange(n)
            total += int((ends[this] & ~(same & ends[:this]).any(axis=0))[:-1].sum())
        return total

    def _find(self, points: Floats, labeling: Labels) -> Hypothesis | None:
        for feature, side in itertools.product(range(self.n_features), (1, -1)):
            values, above = points[:, feature], labeling == side
            cut = float(values[~above].max(initial=-np.inf))
            if cut < values[above].min(initial=np.inf):
                return _stump(feature, cut, side)
        return None

    def _supremum(self, points: Floats, n_draws: int) -> Supremum:
        afford(points.size * n_draws, MOST_ARRAY_STEPS, "steps on arrays")
        orders, ends = _sorted(points.T)
        # The last block is filled up with the number of an extra row of signs, which holds zeros.
        orders, ends = _in_blocks(orders, len(points)), _in_blocks(ends, False)

        def supremum(drawn: Labels) -> Labels:
            padded = np.pad(drawn, ((0, 1), (0, 0)))
            best = [_best_cut(padded, *feature) for feature in zip(orders, ends, strict=True)]
            return np.asarray(np.max(best, axis=0))

        return supremum


def _stump(feature: int, cut: float, side: int) -> Hypothesis:
    rule = f"{side:+d} if x[{feature}] > {cut} else {-side:+d}"
    return Hypothesis(rule, lambda points: side * signs(points[:, feature] > cut))


def _sorted(features: Floats) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Return the order of each row, and the places in it after which a threshold can fall."""
    orders = np.argsort(features, axis=1)
    values = np.take_along_axis(features, orders, axis=1)
    return orders, np.pad(values[:, 1:] > values[:, :-1], ((0, 0), (0, 1)), constant_values=True)


def _in_blocks(rows: NDArray[Any], filler: int) -> NDArray[Any]:
    """Cut each row into blocks. The axes become row, place in the block, and block."""
    filled = np.pad(rows, ((0, 0), (0, -rows.shape[1] % _BLOCK)), constant_values=filler)
    return np.ascontiguousarray(filled.reshape(len(rows), -1, _BLOCK).transpose(0, 2, 1))


def _best_cut(drawn: Labels, order: NDArray[np.intp], ends: NDArray[np.bool_]) -> Labels:
    """Return the best agreement of a threshold on one feature with each column of signs."""
    running = np.zeros((order.shape[1], drawn.shape[1]), dtype=np.int8)
    high, low = running - _PENALTY, running + _PENALTY
    penalties = np.where(ends, 0, _PENALTY).astype(np.int8)[:, :, None]
    for rows, penalty in zip(order, penalties, strict=True):
        running += drawn.take(rows, axis=0)
        np.maximum(high, running - penalty, out=high)
        np.minimum(low, running + penalty, out=low)
    through = np.cumsum(running, axis=0, dtype=np.int64)
    before, total, usable = through - running, through[-1], ends.any(axis=0)
    highest, lowest = (before + high)[usable].max(axis=0), (before + low)[usable].min(axis=0)
    return np.asarray(np.maximum(2 * highest - total, total - 2 * lowest))
