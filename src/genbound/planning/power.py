"""How many unseen rows the exact binomial bound needs to show a target, and with what chance.

The chance is not monotone in the number of rows. It jumps whenever one more error is allowed, and
sinks until the next jump. The proof of the search is in docs/proofs/bounds.md.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import special

from genbound.bounds import binomial_upper
from genbound.bounds._arguments import MOST_ROWS
from genbound.results.errors import InputError

_Counts: TypeAlias = NDArray[np.int64]

# A horizon this much farther out absorbs all rounding, that of the bound included.
_HORIZON_MARGIN = 1.01
# The search slows with the variance of the errors at the horizon. Past this it would take minutes.
_MOST_VARIANCE = 10**7
# Parts of the allowed chance of failure that are tried for a shortage of rows of one class.
_SHORTAGE_SHARES = (0.03, 0.1, 0.3)


class Sizes(NamedTuple):
    """Where the power is first reached, from where it holds, and the errors and power there."""

    n_first: int
    n_needed: int
    n_errors_allowed: int
    power: float


def sizes_for(target: float, expected: float, *, delta: float, power: float) -> Sizes:
    """Find the sizes that show a rate of at most `target` when it is `expected < target`."""

    def allowed_at(n: int) -> int:
        return int(_errors_allowed(np.array([n]), np.array([-1]), np.array([n]), target, delta)[0])

    first, last_short = _horizon(target, expected, delta, power), 0
    # Each column is a gap between two sizes: both sizes, and the errors that each allows.
    gaps = np.array([[0], [first], [-1], [allowed_at(first)]])
    while gaps.size:
        low, high, fewest, most = gaps
        n = (low + high) // 2
        allowed = _errors_allowed(n, fewest, most, target, delta)
        enough = _at_most(allowed, n, expected) >= power
        first, last_short = n[enough].min(initial=first), n[~enough].max(initial=last_short)
        gaps = np.hstack([[low, n, fewest, allowed], [n, high, allowed, most]])
        # Inside a gap the chance is at least that of the fewest errors in the most rows, and at
        # most the reverse. A gap is kept only if it may hide another answer.
        low, high, fewest, most = gaps
        early = (low < first) & (_at_most(most, low + 1, expected) >= power)
        late = (high > last_short) & (_at_most(fewest, high - 1, expected) < power)
        gaps = gaps[:, (high - low > 1) & (early | late)]
    held = int(last_short) + 1
    k = allowed_at(held)
    return Sizes(int(first), held, k, float(_at_most(k, held, expected)))


def rows_for_class(
    target: float, expected: float, share: float, *, delta: float, power: float
) -> int:
    """Return enough rows for a claim about a class that makes up `share` of them, by chance.

    The claim is shown if enough rows of the class turn up, and they then have few enough errors.
    The two chances multiply.
    """

    def rows(given_enough: float) -> int:
        wanted = sizes_for(target, expected, delta=delta, power=given_enough).n_needed
        return least_rows(
            lambda n: given_enough * (1 - _at_most(wanted - 1, n, share)) >= power, target
        )

    if expected == 0:
        return rows(1)
    return min(rows(power + part * (1 - power)) for part in _SHORTAGE_SHARES)


def least_rows(is_enough: Callable[[Any], Any], target: float) -> int:
    """Return the least number of rows that is enough, given that more never hurt."""
    if not is_enough(MOST_ROWS):
        raise _too_many_rows(target)
    return int(_first_true(lambda n, _: is_enough(n), np.array([0]), np.array([MOST_ROWS]))[0])


def _horizon(target: float, expected: float, delta: float, power: float) -> int:
    """Return a size from which on Chernoff's inequality proves the power.

    Take any rate `q` between the two. From this size on, an error rate of `q` shows the target,
    and the rate seen exceeds `q` with a chance of at most `1 - power`.
    """
    q = np.linspace(expected, target, 1002)[1:-1]

    def rows(rate: float, cost: float) -> Any:
        divergence = special.rel_entr(q, rate) + (1 - q) * np.log1p((rate - q) / (1 - rate))
        return cost / np.maximum(divergence, np.finfo(float).tiny * max(cost, 1))

    shown = rows(target, -math.log(delta))
    seen = rows(expected, -math.log1p(-power)) if expected else 0
    horizon = _HORIZON_MARGIN * np.maximum(shown, seen).min() + 1
    if not horizon <= MOST_ROWS or horizon * target * (1 - target) > _MOST_VARIANCE:
        raise _too_many_rows(target)
    return int(horizon)


def _errors_allowed(
    n: _Counts, least: _Counts, most: _Counts, target: float, delta: float
) -> _Counts:
    """Return the most errors with which `n` rows show the target, or -1 if none would."""

    def is_too_many(k: _Counts, i: _Counts) -> Any:
        return binomial_upper(k, n[i], delta=delta) > target

    return _first_true(is_too_many, least, np.minimum(most + 1, n)) - 1


def _first_true(holds: Callable[[_Counts, _Counts], Any], low: _Counts, high: _Counts) -> _Counts:
    """Bisect many cases at once. `holds(values, cases)` is false at `low` and true at `high`."""
    low, high = low.copy(), high.copy()
    while (i := np.flatnonzero(high - low > 1)).size:
        middle = (low[i] + high[i]) // 2
        true = holds(middle, i)
        low[i], high[i] = np.where(true, low[i], middle), np.where(true, middle, high[i])
    return high


def _at_most(k: Any, n: Any, rate: float) -> Any:
    """Return P(Binomial(n, rate) <= k)."""
    tail = special.betaincc(np.maximum(k + 1, 1), np.maximum(n - k, 1), rate)
    return np.where(k < 0, 0.0, np.where(k >= n, 1.0, tail))


def _too_many_rows(target: float) -> InputError:
    return InputError(
        f"A rate of at most {target:g} is unreachable in practice: it would take many millions of "
        "rows, or more. Relax the target."
    )
