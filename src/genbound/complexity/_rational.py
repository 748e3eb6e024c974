"""Floats as exact numbers, and elimination in integers."""

import math
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from genbound.results.types import Floats

# Holds Python integers, which neither round nor overflow.
Integers: TypeAlias = NDArray[Any]


def exact(value: float) -> Fraction:
    """Read a float as the short decimal that was typed, if it is one, else as its binary value.

    So 0.1, 0.2 and 0.3 are evenly spaced. Either reading rounds to the float, so order is kept.
    """
    short = f"{value:.12g}"
    return Fraction(Decimal(short) if float(short) == value else value)


def integers(points: Floats) -> tuple[Integers, list[int]]:
    """Return the points with each feature multiplied up to integers, and those multipliers."""
    columns = [[exact(value) for value in values] for values in points.T.tolist()]
    scales = [math.lcm(*(value.denominator for value in column)) for column in columns]
    scaled = [
        [value.numerator * (scale // value.denominator) for value in column]
        for column, scale in zip(columns, scales, strict=True)
    ]
    return np.array(scaled, dtype=object).T, scales


def eliminated(matrix: Integers, row: int, column: int, last_pivot: int) -> Integers:
    """Clear a column with multiples of a row, which becomes 0.

    Dividing by the pivot of the step before is exact (Bareiss), and keeps the entries short.
    """
    cleared = matrix * matrix[row, column] - np.outer(matrix[:, column], matrix[row])
    return np.asarray(cleared // last_pivot)
