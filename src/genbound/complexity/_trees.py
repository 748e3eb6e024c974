"""Decision trees."""

import functools
import itertools
import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from genbound.complexity._arguments import Labels, table
from genbound.complexity._base import HypothesisClass
from genbound.complexity._budget import MOST_ENTRIES, MOST_STEPS, afford
from genbound.complexity._count import Count, count, least, up
from genbound.complexity._hypothesis import Hypothesis, as_labels, from_masks, to_mask
from genbound.complexity._stumps import Stumps
from genbound.results.arguments import flag, whole
from genbound.results.types import Floats


class _Cut(NamedTuple):
    feature: int
    threshold: float
    missing_goes_left: bool

    def goes_left(self, points: Floats) -> NDArray[np.bool_]:
        values = points[:, self.feature]
        return np.where(np.isnan(values), self.missing_goes_left, values <= self.threshold)


# A class number, or a cut with the trees on its two sides.
_Tree: TypeAlias = "int | tuple[_Cut, _Tree, _Tree]"


def partitions(n: int, n_features: int, n_leaves: int, missing: bool) -> Count:
    """Bound the ways in which a tree can share `n` points among its leaves."""
    n_splits = n_leaves - 1
    # Missing values may go either way at each threshold, or be split from all the others.
    # The `vc` route also uses this count for splits on one category, so it must assume no order.
    n_cuts = n_features * (2 * n - 1 if missing else max(n - 1, 1))
    log_shapes = math.lgamma(2 * n_splits + 1) - math.lgamma(n_leaves) - math.lgamma(n_leaves + 1)
    shapes = Count(
        up(log_shapes + 1e-14 * math.lgamma(2 * n_splits + 1)) if n_splits > 1 else 0.0,
        lambda: math.comb(2 * n_splits, n_splits) // n_leaves,
    )
    return shapes * count(n_cuts) ** n_splits


class Trees(HypothesisClass):
    """Binary trees with at most `n_leaves` leaves, whose splits compare a feature with a threshold.

    Parameters
    ----------
    n_features, n_leaves : int
    n_classes : int, default=2
        With more than two, the labels are 0, 1, 2, ...
    missing : bool, default=False
        Whether features may be NaN. Each split then sends NaN to a side of its choice.

    Examples
    --------
    >>> xor = [[0, 0], [1, 1], [0, 1], [1, 0]]
    >>> [Trees(n_features=2, n_leaves=size).count_labelings(xor).value for size in (2, 3, 4)]
    [6, 14, 16]
    """

    n_features: int
    _argument = "shapes, splits and leaf labels"

    def __init__(
        self, n_features: int, n_leaves: int, n_classes: int = 2, *, missing: bool = False
    ) -> None:
        self.n_features = whole("n_features", n_features)
        self.n_leaves = whole("n_leaves", n_leaves)
        self.n_classes = whole("n_classes", n_classes, 2)
        self.missing = flag("missing", missing)
        self._count_is_reached = self.n_leaves == 1

    def _exact_vc(self) -> int | None:
        if self.n_leaves == 1 or (self.n_features == 1 and not self.missing):
            return self.n_leaves
        if self.n_leaves == 2 and not self.missing:
            return Stumps(self.n_features)._exact_vc()
        return None

    def _count(self, n: int) -> Count:
        if self.n_leaves == self.n_classes == 2 and not self.missing:
            return Stumps(self.n_features)._count(n)
        splits = partitions(n, self.n_features, self.n_leaves, self.missing)
        return splits * count(self.n_classes) ** self.n_leaves

    def _points(self, X: Any) -> Floats:
        return table(X, self.n_features, missing=self.missing)

    def _labelings(self, points: Floats) -> Labels:
        n = len(points)
        members = from_masks(self._trees(points), n * self.n_classes)
        return as_labels(members.reshape(-1, self.n_classes, n).argmax(axis=1), self.n_classes)

    def _find(self, points: Floats, labeling: Labels) -> Hypothesis | None:
        trees = self._trees(points)
        classes = as_labels(np.arange(self.n_classes), self.n_classes)
        tree = trees.get(to_mask((classes[:, None] == labeling).ravel()))
        if tree is None:
            return None
        return Hypothesis(self._rule(tree, classes), lambda new: classes[_classify(tree, new)])

    def _rule(self, tree: _Tree, classes: Labels) -> str:
        if isinstance(tree, int):
            return str(classes[tree])
        cut, left, right = tree
        test = f"x[{cut.feature}] <= {cut.threshold}" + " or is NaN" * cut.missing_goes_left
        return f"({self._rule(left, classes)} if {test} else {self._rule(right, classes)})"

    def _trees(self, points: Floats) -> dict[int, _Tree]:
        """Map each labeling to a tree. Bit `k n + i` of a key says that point i has class k."""
        n, n_leaves = len(points), min(self.n_leaves, len(points))
        cuts = _cuts(points) if n_leaves > 1 else []
        self._afford(n, len(cuts), n_leaves)
        sides = {to_mask(cut.goes_left(points)): cut for cut in cuts}

        @functools.cache
        def grown(subset: int, leaves: int) -> dict[int, _Tree]:
            found: dict[int, _Tree] = {subset << (k * n): k for k in range(self.n_classes)}
            lefts = {subset & side: cut for side, cut in sides.items()} if leaves > 1 else {}
            for (left, cut), share in itertools.product(lefts.items(), range(1, leaves)):
                if left not in (0, subset):
                    one, other = grown(left, share), grown(subset ^ left, leaves - share)
                    for a, b in itertools.product(one, other):
                        found.setdefault(a | b, (cut, one[a], other[b]))
            return found

        return grown((1 << n) - 1, n_leaves)

    def _afford(self, n: int, n_cuts: int, n_leaves: int) -> None:
        """Bound the search by the number of trees, or by the labelings of all subsets."""
        n_trees = partitions(2, n_cuts or 1, n_leaves, False) * count(self.n_classes) ** n_leaves
        by_subsets = count((n_cuts or 1) * n_leaves**2) * count(self.n_classes + 1) ** n
        afford(least(n_trees, by_subsets).size, MOST_STEPS, "steps")
        n_labelings = least(n_trees, count(self.n_classes) ** n).size
        afford(n_labelings * n * self.n_classes, MOST_ENTRIES, "table entries")


def _cuts(points: Floats) -> list[_Cut]:
    cuts = []
    for feature, values in enumerate(points.T):
        absent = np.isnan(values)
        levels = np.unique(values[~absent]).tolist()
        cuts += [_Cut(feature, level, False) for level in levels[:-1]]
        if absent.any():
            cuts += [_Cut(feature, level, True) for level in [-math.inf, *levels[:-1]]]
    return cuts


def _classify(tree: _Tree, points: Floats) -> Labels:
    if isinstance(tree, int):
        return np.full(len(points), tree)
    cut, left, right = tree
    return np.where(cut.goes_left(points), _classify(left, points), _classify(right, points))
