"""Boosted ensembles."""

import math
from typing import Any

from genbound.complexity._arguments import table
from genbound.complexity._base import HypothesisClass
from genbound.complexity._count import Count, affine_signs, linear_signs
from genbound.complexity._trees import partitions
from genbound.results.arguments import flag, whole
from genbound.results.errors import InputError
from genbound.results.types import Floats


class Boosted(HypothesisClass):
    """Weighted votes of at most `n_rounds` members of a base class, as AdaBoost makes them.

    The weights are any real numbers. The class with the most weight wins, and a tie goes to the
    first class, which of two is -1.

    Examples
    --------
    >>> from genbound.complexity import Stumps
    >>> print(Boosted(Stumps(n_features=10), n_rounds=50).vc_dimension())
    VC dimension: at most 734 (from the growth function)
    """

    _argument = "choices of members, times their votes"

    def __init__(self, base: HypothesisClass, n_rounds: int) -> None:
        if not isinstance(base, HypothesisClass):
            raise InputError(
                f"base must be a hypothesis class, such as Stumps(n_features=2); got {base!r:.60}."
            )
        self.base = base
        self.n_rounds = whole("n_rounds", n_rounds)
        self.n_features, self.n_classes = base.n_features, base.n_classes

    def _points(self, X: Any) -> Floats:
        return self.base._points(X)

    def _count(self, n: int) -> Count:
        # Order does not matter, and members that agree on the points act as one.
        members = self.base._growth(n)[0].subsets(self.n_rounds)
        # The winner follows from one comparison for each point and each pair of classes.
        return members * linear_signs(n * math.comb(self.n_classes, 2), self.n_rounds)

    def __repr__(self) -> str:
        return f"Boosted({self.base!r}, n_rounds={self.n_rounds})"


class BoostedTrees(HypothesisClass):
    """Sums of regression trees, as gradient boosting makes them.

    With two classes the rule is that a constant plus `n_rounds` trees is above 0. With more, each
    class has such a sum of its own and the first of the largest wins. The other parameters are
    those of `Trees`.

    Examples
    --------
    >>> round(BoostedTrees(n_features=10, n_leaves=4, n_rounds=20).log_growth(10**5).value)
    1322
    """

    n_features: int
    _argument = "choices of splits, times the leaf values' signs"

    def __init__(
        self,
        n_features: int,
        n_leaves: int,
        n_rounds: int,
        n_classes: int = 2,
        *,
        missing: bool = False,
    ) -> None:
        self.n_features = whole("n_features", n_features)
        self.n_leaves = whole("n_leaves", n_leaves)
        self.n_rounds = whole("n_rounds", n_rounds)
        self.n_classes = whole("n_classes", n_classes, 2)
        self.missing = flag("missing", missing)

    def _points(self, X: Any) -> Floats:
        return table(X, self.n_features, missing=self.missing)

    def _count(self, n: int) -> Count:
        splits = partitions(n, self.n_features, self.n_leaves, self.missing).subsets(self.n_rounds)
        # One leaf of each tree is absorbed by the constant.
        n_values = self.n_rounds * (self.n_leaves - 1)
        if self.n_classes == 2:
            return splits * affine_signs(n, n_values)
        n_comparisons = n * math.comb(self.n_classes, 2)
        return splits**self.n_classes * linear_signs(n_comparisons, self.n_classes * (n_values + 1))
