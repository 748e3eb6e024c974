"""Rules that give the Rademacher complexity of a class built from others.

Each takes and returns a `Quantity`, whose kind never gets stronger and whose `delta` is carried
along. All the classes must be measured on the same points.

>>> from genbound.complexity import Thresholds
>>> votes = convex_hull(Thresholds().rademacher([1, 2, 3, 4]))
>>> print(composed(votes, lipschitz=2))
Rademacher complexity: at most 1.1875 (all sign vectors; convex hull; contraction)
"""

import math
from dataclasses import replace
from fractions import Fraction
from numbers import Real

from genbound.complexity._rademacher import NAME, float_up
from genbound.results.arguments import real
from genbound.results.errors import InputError
from genbound.results.quantity import Kind, Quantity

__all__ = ["composed", "convex_hull", "scaled", "shifted", "summed"]


def shifted(complexity: Quantity) -> Quantity:
    """Add one fixed function to every member, which changes nothing."""
    return _times(complexity, 1.0, "shifted")


def convex_hull(complexity: Quantity) -> Quantity:
    """Take all weighted averages of members, which changes nothing."""
    return _times(complexity, 1.0, "convex hull")


def scaled(complexity: Quantity, factor: float) -> Quantity:
    """Multiply every member by `factor`, which multiplies the complexity by its absolute value."""
    size = real("The size of factor", abs(factor) if isinstance(factor, Real) else factor)
    return _times(complexity, size, "scaled")


def composed(complexity: Quantity, lipschitz: float) -> Quantity:
    """Pass each output through a Lipschitz map, which may differ from point to point.

    The complexity is multiplied by at most `lipschitz`, so an exact value becomes an upper bound.
    An estimate becomes an estimate of that bound, and a lower bound says nothing.
    """
    result = _times(complexity, real("lipschitz", lipschitz), "contraction")
    if result.kind == "lower":
        raise InputError("Contraction bounds from above only. Pass an exact value or upper bound.")
    return replace(result, kind="upper" if result.kind == "exact" else result.kind, interval=None)


def summed(*complexities: Quantity) -> Quantity:
    """Add one member of each class, which adds the complexities and their deltas."""
    if not complexities:
        raise InputError("summed needs at least one complexity.")
    total = sum(map(_value, complexities), Fraction())
    kinds = {each.kind for each in complexities} - {"exact"}
    if len(kinds) > 1 and "lower" in kinds:
        raise InputError("A lower bound can be added only to exact values and other lower bounds.")
    weakest_first: tuple[Kind, ...] = ("estimate", "expectation", "upper", "lower")
    kind: Kind = next((each for each in weakest_first if each in kinds), "exact")
    # Deltas are read as the decimals that were typed, as they are when printed.
    delta = float(sum(Fraction(str(each.delta)) for each in complexities))
    if delta >= 1:
        raise InputError(f"The deltas add up to {delta:g}, which leaves no confidence. Lower them.")
    return Quantity(_rounded(total, kind), kind, NAME, "sum of classes", delta)


def _value(complexity: Quantity) -> Fraction:
    if not (isinstance(complexity, Quantity) and isinstance(complexity.value, Real)):
        raise InputError(
            "A complexity must be a Quantity, as rademacher returns, so that its kind is known; "
            f"got {complexity!r:.60}."
        )
    if not math.isfinite(complexity.value):
        raise InputError("A Rademacher complexity must be finite.")
    return Fraction(float(complexity.value))


def _rounded(value: Fraction, kind: Kind) -> float:
    return -float_up(-value) if kind == "lower" else float_up(value)


def _times(complexity: Quantity, factor: float, rule: str) -> Quantity:
    value = _rounded(_value(complexity) * Fraction(factor), complexity.kind)
    span = complexity.interval
    return replace(
        complexity,
        value=value,
        source="; ".join(filter(None, [complexity.source, rule])),
        interval=span and (span[0] * factor, span[1] * factor),
        witness=None,
    )
