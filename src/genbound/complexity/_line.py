"""Classes on the line, whose labels change a limited number of times from left to right."""

import itertools

import numpy as np

from genbound.complexity._arguments import Labels
from genbound.complexity._base import HypothesisClass
from genbound.complexity._budget import MOST_ARRAY_STEPS, MOST_ENTRIES, MOST_STEPS, afford
from genbound.complexity._count import Count, affine_signs, binomial_sum
from genbound.complexity._hypothesis import Hypothesis, signs
from genbound.complexity._signs import Supremum
from genbound.results.arguments import flag, whole
from genbound.results.types import Floats


class _Changes(HypothesisClass):
    """Labels start at -1, or at either label if `two_way`, and change up to `n_changes` times."""

    n_features = 1
    _argument = "places where the label changes"
    _count_is_reached = True

    def __init__(self, n_changes: int, two_way: bool) -> None:
        self._n_changes = n_changes
        self.two_way = flag("two_way", two_way)
        self._starts = (-1, 1) if two_way else (-1,)

    def _exact_vc(self) -> int:
        return self._n_changes + self.two_way

    def _count(self, n: int) -> Count:
        return (affine_signs if self.two_way else binomial_sum)(n, self._n_changes)

    def _n_labelings(self, points: Floats) -> int:
        return int(self.growth(len(np.unique(points))).value)

    def _labelings(self, points: Floats) -> Labels:
        values, ranks = np.unique(points[:, 0], return_inverse=True)
        n_labelings = self._count(len(values)).size
        afford(n_labelings, MOST_STEPS, "steps")
        afford(n_labelings * len(points), MOST_ENTRIES, "table entries")
        blocks = []
        for size in range(min(self._n_changes, len(values) - self.two_way) + 1):
            # With either start allowed, a change before the first point adds nothing.
            choices = itertools.combinations(range(self.two_way, len(values)), size)
            places = np.array(list(choices), dtype=np.intp)
            changed = np.zeros((len(places), len(points)), dtype=bool)
            for place in places.T:
                changed ^= ranks >= place[:, None]
            blocks += [-start * signs(changed) for start in self._starts]
        return np.concatenate(blocks)

    def _find(self, points: Floats, labeling: Labels) -> Hypothesis | None:
        values, first = np.unique(points[:, 0], return_index=True)
        start = int(labeling[first[0]]) if self.two_way else -1
        cuts = values[np.diff(labeling[first], prepend=start) != 0]
        steps = (f", then {-start * (-1) ** i:+d} from x = {cut}" for i, cut in enumerate(cuts))

        def label(new: Floats) -> Labels:
            return -start * signs(np.searchsorted(cuts, new[:, 0], side="right") % 2)

        if len(cuts) > self._n_changes or (label(points) != labeling).any():
            return None
        return Hypothesis(f"{start:+d}{''.join(steps)}", label)

    def _missed(self, points: Floats) -> Labels | None:
        if len(points) <= self._exact_vc():
            return None
        return signs(np.argsort(np.argsort(points[:, 0])) % 2 == 0)

    def _supremum(self, points: Floats, n_draws: int) -> Supremum:
        order = np.argsort(points[:, 0])
        firsts = np.unique(points[order, 0], return_index=True)[1]
        n_changes = min(self._n_changes, len(firsts))
        afford(len(points) * n_changes * n_draws, MOST_ARRAY_STEPS, "steps on arrays")

        def supremum(drawn: Labels) -> Labels:
            per_value = np.add.reduceat(drawn[order], firsts, axis=0, dtype=np.int64)
            sums = np.pad(np.cumsum(per_value, axis=0), ((1, 0), (0, 0)))
            finals = []
            for start in self._starts:
                # `best[i]` is the most agreement on the first i values with the changes so far.
                best = stretch = start * sums
                for _ in range(n_changes):
                    stretch = -stretch
                    best = stretch + np.maximum.accumulate(best - stretch, axis=0)
                finals.append(best[-1])
            return np.asarray(np.max(finals, axis=0))

        return supremum


class Thresholds(_Changes):
    """The rules `x >= t` on the line; with `two_way`, also the rules `x < t`.

    Examples
    --------
    >>> Thresholds().growth(4).value, Thresholds(two_way=True).growth(4).value
    (5, 8)
    """

    def __init__(self, *, two_way: bool = False) -> None:
        super().__init__(1, two_way)


class Intervals(_Changes):
    """Rules that give +1 inside a union of at most `n_intervals` intervals on the line.

    With `two_way`, the inside may take either label.

    Examples
    --------
    >>> Intervals().growth(4).value, Intervals(n_intervals=3).vc_dimension().value
    (11, 6)
    """

    def __init__(self, n_intervals: int = 1, *, two_way: bool = False) -> None:
        self.n_intervals = whole("n_intervals", n_intervals)
        super().__init__(2 * self.n_intervals, two_way)
