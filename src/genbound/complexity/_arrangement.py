"""Hyperplane arrangements and linear separability, decided in exact arithmetic.

Points are scaled to integers. Floating point only suggests where to look.
"""

import math
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from genbound.complexity._arrays import Labels, signs, to_mask
from genbound.complexity._budget import MOST_STEPS, afford
from genbound.results.types import Array, Floats

# With more vectors than this, a rank that is past the budget is not followed by one within it.
_MOST_INDEPENDENT = 23

# Holds Python integers, which neither round nor overflow.
Integers: TypeAlias = Array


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


def _eliminated(matrix: Integers, row: int, column: int, last_pivot: int) -> Integers:
    """Clear a column with multiples of a row, which becomes 0.

    Dividing by the pivot of the step before is exact (Bareiss), and keeps the entries short.
    """
    cleared = matrix * matrix[row, column] - np.outer(matrix[:, column], matrix[row])
    return np.asarray(cleared // last_pivot)


def afford_rank(n: int, rank: int) -> None:
    """Refuse `n` vectors whose rank is at least `rank`, if that settles it."""
    if n > _MOST_INDEPENDENT:
        afford(_n_steps(n, rank), MOST_STEPS, "steps")


def _n_steps(n: int, rank: int) -> int:
    return 1 << n if rank == n else math.comb(n + 1, max(0, rank - 1)) * (2 * n + (1 << rank))


def positive_sets(vectors: Integers) -> set[int]:
    """Return every set `{i : w @ v_i > 0}` of the vectors `v_i`, as the bits of an integer.

    Each `w` but 0 lies next to an edge of the arrangement: a direction at right angles to a
    hyperplane that some of the vectors span. The edge labels the vectors off that hyperplane. A
    small tilt labels those on it, which is the same problem in one dimension fewer.
    """
    return _sets(vectors, [1 << i for i in range(len(vectors))])


def _sets(vectors: Integers, bits: list[int]) -> set[int]:
    columns = _independent_columns(vectors)
    afford(_n_steps(len(bits), len(columns)), MOST_STEPS, "steps")
    if len(columns) == len(bits):
        return _subsets(bits)
    found, seen, own_bits = {0}, set(), np.array(bits, dtype=object)
    for heights in _edges(vectors[:, columns], 0, 1) if columns else ():
        flat = heights == 0
        if (key := to_mask(flat)) in seen:
            continue
        seen.add(key)
        on_flat = own_bits[flat].tolist()
        is_free = len(on_flat) == len(columns) - 1
        tilts = _subsets(on_flat) if is_free else _sets(vectors[flat], on_flat)
        for side in (own_bits[heights > 0].sum(), own_bits[heights < 0].sum()):
            found.update(side | tilt for tilt in tilts)
    return found


def _subsets(bits: list[int]) -> set[int]:
    found = [0]
    for bit in bits:
        found += [subset | bit for subset in found]
    return set(found)


def _edges(vectors: Integers, start: int, last_pivot: int) -> Iterator[Integers]:
    """Yield the heights of the vectors over each hyperplane that some of them span."""
    n, rank = vectors.shape
    if rank == 1:
        yield vectors[:, 0]
        return
    for row in range(start, n - rank + 2):
        column = next((j for j in range(rank) if vectors[row, j]), None)
        if column is not None:
            rest = np.delete(_eliminated(vectors, row, column, last_pivot), column, axis=1)
            yield from _edges(rest, row + 1, vectors[row, column])


def _independent_columns(vectors: Integers) -> list[int]:
    columns, last_pivot = [], 1
    while len(nonzero := np.argwhere(vectors != 0)):
        row, column = nonzero[0]
        columns.append(int(column))
        afford_rank(len(vectors), len(columns))
        vectors, last_pivot = _eliminated(vectors, row, column, last_pivot), vectors[row, column]
    return columns


def radon_labeling(vectors: Integers) -> Labels | None:
    """Return a labeling that no `w` gives, or None if the vectors are independent.

    It is +1 where a combination of the vectors that sums to 0 has a positive coefficient.
    """
    n, width = vectors.shape
    size = min(n, width + 1)
    afford(size**3 * (size + width) // 10, MOST_STEPS, "steps")
    # The identity on the right records which combination of the vectors each row is.
    rows, last_pivot = np.hstack([vectors[:size], np.eye(size, dtype=int).astype(object)]), 1
    for position in range(size):
        columns = np.flatnonzero(rows[0, :width])
        if not len(columns):
            combination = rows[0, width:] * rows[0, width + position]
            return signs(np.pad(combination > 0, (0, n - size)))
        rows, last_pivot = _eliminated(rows, 0, columns[0], last_pivot)[1:], rows[0, columns[0]]
    return None


def separator(vectors: Integers, positive: NDArray[np.bool_]) -> Integers | None:
    """Return integers `w` with `vectors @ w > 0` just where `positive`, or None if none exist."""
    signed = np.where(positive[:, None], vectors, -vectors)
    guess, binding = _suggestion(signed)
    if ((vectors @ guess > 0) == positive).all():
        return guess
    return _simplex(signed, positive, binding)


def _suggestion(signed: Integers) -> tuple[Integers, list[int]]:
    """Maximise the least margin in floats. Return the weights, and the rows that hold it down."""
    n, width = signed.shape
    lengths = [abs(column).max().bit_length() for column in signed.T]
    scaled = (signed / np.array([1 << length for length in lengths], dtype=object)).astype(float)
    result = optimize.linprog(
        np.append(np.zeros(width), -1),
        A_ub=np.column_stack([-scaled, np.ones(n)]),
        b_ub=np.zeros(n),
        bounds=(-1, 1),
    )
    if not result.success:
        return np.zeros(width, dtype=object), []
    weights = [
        round(weight * 2**52) << (max(lengths) - length)
        for weight, length in zip(result.x[:-1].tolist(), lengths, strict=True)
    ]
    return np.array(weights, dtype=object), np.flatnonzero(result.ineqlin.marginals).tolist()


def _simplex(signed: Integers, positive: NDArray[np.bool_], tried: list[int]) -> Integers | None:
    """Look, in integers, for a mix of the signed rows that is 0 and includes a positive row.

    By Farkas's lemma there is either such a mix or a separator, and the first phase of the simplex
    method ends with one of them. Rows in `tried` are priced first.
    """
    size = signed.shape[1] + 1
    afford(size**4, MOST_STEPS, "steps")
    columns = np.column_stack([signed, positive.astype(int).astype(object)])
    # The basis's inverse times its determinant. Its last column is the current solution.
    inverse, determinant = np.eye(size, dtype=int).astype(object), 1
    artificial = np.ones(size, dtype=bool)
    while (prices := inverse[artificial].sum(axis=0))[-1] > 0:
        gains = columns[tried] @ prices
        if not (gains > 0).any():
            gains = columns @ prices
            if not (gains > 0).any():
                return np.asarray(-prices[:-1])
            tried = [*tried, int(gains.argmax())]
            continue
        direction = inverse @ columns[tried[gains.argmax()]]
        row = _leaving(inverse, direction)
        updated = _eliminated(np.column_stack([direction, inverse]), row, 0, determinant)[:, 1:]
        updated[row] = inverse[row]
        inverse, determinant, artificial[row] = updated, direction[row], False
    return None


def _leaving(inverse: Integers, direction: Integers) -> int:
    """Pick the row with the least ratio. Breaking ties by the other columns rules out cycles."""
    rows = np.flatnonzero(direction > 0).tolist()
    for column in inverse.T[::-1]:
        ratios = [Fraction(column[row], direction[row]) for row in rows]
        lowest = min(ratios)
        rows = [row for row, ratio in zip(rows, ratios, strict=True) if ratio == lowest]
        if len(rows) == 1:
            break
    return int(rows[0])
