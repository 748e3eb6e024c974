"""Searches in a list of labelings, which has one labeling in each row."""

import itertools
import math

import numpy as np

from genbound.complexity._arguments import Labels
from genbound.complexity._budget import MOST_ARRAY_STEPS, afford
from genbound.complexity._hypothesis import distinct_rows, signs
from genbound.results.types import Floats

# A call into NumPy costs about as much as this many steps on arrays.
_CALL = 10**4


def in_order(listed: Labels) -> Labels:
    """Drop repeats and sort."""
    # Big-endian and unsigned, so that the order of the bytes is that of the labels.
    keys = (listed + 1).astype(f">u{listed.itemsize}")
    return listed[distinct_rows(keys)[0]]


def contradiction(points: Floats) -> Labels | None:
    """Return a labeling that gives two labels to one point, if a point is repeated."""
    first, _ = distinct_rows(points)
    return signs(np.isin(np.arange(len(points)), first)) if len(first) < len(points) else None


def absent(listed: Labels, n: int) -> Labels | None:
    """Return `n` labels that start with none of these distinct labelings, if that can be."""
    if len(listed) == 1 << listed.shape[1]:
        return None
    labeling = np.full(n, -1, dtype=np.int8)
    # Following the rarer label at least halves the rows left, so in the end none is.
    for column in range(listed.shape[1]):
        labeling[column] = 1 if listed[:, column].sum() < 0 else -1
        listed = listed[listed[:, column] == labeling[column]]
    return labeling


def largest_subset(listed: Labels, vc_bound: float) -> tuple[int, ...]:
    """Return the positions of a largest set of columns that shows every labeling."""
    n_rows, n = listed.shape
    most = int(min(vc_bound, n, n_rows.bit_length() - 1))
    work = sum(math.comb(n, size) * (n_rows * size + _CALL) for size in range(1, most + 1))
    afford(work, MOST_ARRAY_STEPS, "steps on arrays")
    bits = np.ascontiguousarray(listed.T > 0)

    def is_shattered(subset: tuple[int, ...]) -> bool:
        codes = (1 << np.arange(len(subset))) @ bits[list(subset)]
        return bool(np.bincount(codes, minlength=1 << len(subset)).all())

    largest: tuple[int, ...] = ()
    for size in range(1, most + 1):
        found = next(filter(is_shattered, itertools.combinations(range(n), size)), None)
        if found is None:
            break
        largest = found
    return largest
