"""The counting bounds as they are usually printed, to quote or to compare with.

Each returns a `Quantity` of kind "upper". The classes' own `vc_dimension` and `log_growth` are
never larger, and often much smaller.

>>> from genbound.complexity import Boosted, Stumps
>>> round(boosting_vc_closed(n_rounds=50, vc_dim=6).value)
6851
>>> boosting_vc_counted(n_rounds=50, vc_dim=6).value
3419
>>> Boosted(Stumps(n_features=10), n_rounds=50).vc_dimension().value
734
"""

import math
from collections.abc import Iterable

from genbound.complexity._base import HypothesisClass
from genbound.complexity._count import binomial_sum, count, largest_shatterable, least, up
from genbound.complexity._networks import checked_widths, layers, sign_patterns
from genbound.complexity._trees import partitions
from genbound.results.arguments import whole
from genbound.results.errors import InputError
from genbound.results.quantity import Quantity

__all__ = [
    "boosting_vc_closed",
    "boosting_vc_counted",
    "relu_log_growth",
    "relu_vc",
    "sauer",
    "threshold_network_vc",
    "tree_log_growth",
]


_BARTLETT = "Bartlett, Harvey, Liaw and Mehrabian"


def sauer(n: int, vc_dim: int) -> Quantity:
    """Bound the labelings of `n` points by the subsets of at most `vc_dim` of them.

    >>> sauer(10, 3).value
    176
    """
    dimension = Quantity(whole("vc_dim", vc_dim, 0), "upper")

    class AnyClass(HypothesisClass):
        def vc_dimension(self) -> Quantity:
            return dimension

    return AnyClass().growth(n)


def boosting_vc_closed(n_rounds: int, vc_dim: int) -> Quantity:
    """Return `m (3 ln m + 2)` for `m = n_rounds (vc_dim + 1)`, where `vc_dim` is the base's.

    It is usually stated for `n_rounds` and `vc_dim` of at least 3, and holds below that too.
    """
    size = whole("n_rounds", n_rounds) * (whole("vc_dim", vc_dim) + 1)
    return _vc(up(size * (3 * math.log(size) + 2)), "Shalev-Shwartz and Ben-David")


def boosting_vc_counted(n_rounds: int, vc_dim: int) -> Quantity:
    """Return the most points that Sauer's lemma, on each member and on the vote, allows."""
    n_rounds, vc_dim = whole("n_rounds", n_rounds), whole("vc_dim", vc_dim)
    most = largest_shatterable(
        lambda n: binomial_sum(n, vc_dim) ** n_rounds * binomial_sum(n, n_rounds)
    )
    return _vc(most, "Sauer's lemma")


def threshold_network_vc(n_weights: int, n_units: int) -> Quantity:
    """Return `2 n_weights log2(e n_units)`, for any acyclic wiring. Biases count as weights."""
    n_weights, n_units = whole("n_weights", n_weights), whole("n_units", n_units, 2)
    if n_weights < n_units:
        raise InputError("n_weights counts a bias for each unit, so it is at least n_units.")
    return _vc(up(2 * n_weights * math.log2(math.e * n_units)), "Baum and Haussler")


def relu_log_growth(n: int, widths: Iterable[int]) -> Quantity:
    """Bound the log of the growth function of `ReLUNetworks(widths)`."""
    n, sizes = whole("n", n), list(layers(checked_widths(widths)))
    bound = count(2) ** n
    if n >= sizes[-1][2]:
        by_layer = (sign_patterns(n, *layer) for layer in sizes)
        bound = least(bound, math.prod(by_layer, start=count(1)))
    return _log_growth(bound.log, _BARTLETT)


def relu_vc(widths: Iterable[int]) -> Quantity:
    """Bound the VC dimension of `ReLUNetworks(widths)`."""
    sizes = list(layers(checked_widths(widths)))
    spread = 2 * math.e * sum(depth * n_units for depth, n_units, _ in sizes)
    n_weights = sum(n_weights for _, _, n_weights in sizes)
    return _vc(up(len(sizes) + n_weights * math.log2(2 * spread * math.log2(spread))), _BARTLETT)


def tree_log_growth(n: int, n_features: int, n_leaves: int, n_classes: int = 2) -> Quantity:
    """Bound the log of the growth function of `Trees` by shapes, splits and leaf labels."""
    n, n_leaves = whole("n", n), whole("n_leaves", n_leaves)
    classes = count(whole("n_classes", n_classes, 2))
    trees = partitions(n, whole("n_features", n_features), n_leaves, False) * classes**n_leaves
    return _log_growth(least(trees, classes**n).log, "counting trees")


def _vc(value: float, source: str) -> Quantity:
    return Quantity(value, "upper", "VC dimension", source)


def _log_growth(value: float, source: str) -> Quantity:
    return Quantity(value, "upper", "log of the growth function", source)
