"""Axis-aligned boxes."""

import itertools
import math

import numpy as np

from genbound.complexity._arguments import Labels
from genbound.complexity._base import HypothesisClass
from genbound.complexity._budget import MOST_ENTRIES, MOST_STEPS, afford
from genbound.complexity._count import Count, binomial_sum, count, least
from genbound.complexity._hypothesis import Hypothesis, from_masks, signs, to_mask
from genbound.results.arguments import flag, whole
from genbound.results.types import Floats


class Boxes(HypothesisClass):
    """Rules that give +1 inside a box whose sides are parallel to the axes.

    With `two_way`, the inside may take either label.

    Examples
    --------
    >>> diamond = [[0, 1], [1, 0], [0, -1], [-1, 0]]
    >>> Boxes(n_features=2).shatters(diamond).value, Boxes(n_features=2).vc_dimension().value
    (True, 4)
    """

    n_features: int
    _argument = "an interval for each feature"

    def __init__(self, n_features: int, *, two_way: bool = False) -> None:
        self.n_features = whole("n_features", n_features)
        self.two_way = flag("two_way", two_way)
        self._count_is_reached = self.n_features == 1 and not self.two_way

    def _exact_vc(self) -> int | None:
        return None if self.two_way else 2 * self.n_features

    def _count(self, n: int) -> Count:
        by_sides = (count(math.comb(n + 1, 2)) ** self.n_features).plus_one()
        return count(1 + self.two_way) * least(by_sides, binomial_sum(n, 2 * self.n_features))

    def _labelings(self, points: Floats) -> Labels:
        n, levels = len(points), [np.unique(values) for values in points.T]
        n_steps, n_sets = 0, 1
        for each in levels:
            n_sets *= math.comb(len(each) + 1, 2)
            n_steps += n_sets
            n_sets = min(n_sets, 1 << n)
        afford(n_steps, MOST_STEPS, "steps")
        afford(min(n_sets, self._count(n).size) * n, MOST_ENTRIES, "table entries")
        everything = (1 << n) - 1
        insides = {everything}
        for values, each in zip(points.T, levels, strict=True):
            below = [0, *(to_mask(values <= level) for level in each)]
            slabs = [low ^ high for low, high in itertools.combinations(below, 2)]
            insides = {inside & slab for inside in insides for slab in slabs}
        listed = signs(from_masks(insides | {0}, n))
        return np.concatenate([listed, -listed]) if self.two_way else listed

    def _find(self, points: Floats, labeling: Labels) -> Hypothesis | None:
        boxes = [_around(points[labeling == side], side) for side in (1, -1)[: 1 + self.two_way]]
        return next((box for box in boxes if (box(points) == labeling).all()), None)

    def _missed(self, points: Floats) -> Labels | None:
        if self.two_way:
            return super()._missed(points)
        # A box can leave out one point and keep the others only if it alone reaches some side.
        at_side = np.hstack([points == points.min(axis=0), points == points.max(axis=0)])
        inner = np.flatnonzero(~at_side[:, at_side.sum(axis=0) == 1].any(axis=1))
        return signs(np.arange(len(points)) != inner[0]) if len(inner) else None


def _around(members: Floats, side: int) -> Hypothesis:
    """Return the least box that holds the points."""
    low, high = members.min(axis=0, initial=np.inf), members.max(axis=0, initial=-np.inf)
    return Hypothesis(
        f"{side:+d} if {low.tolist()} <= x <= {high.tolist()} else {-side:+d}",
        lambda points: side * signs(((low <= points) & (points <= high)).all(axis=1)),
    )
