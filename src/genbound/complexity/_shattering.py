"""The witnesses of shattering: members that give a labeling, and labelings that none gives.

A list of labelings has one labeling in each row.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from genbound.complexity._arrays import Labels, distinct_rows, signs
from genbound.complexity._budget import MOST_ARRAY_STEPS, afford
from genbound.results.errors import NotApplicableError
from genbound.results.types import Floats

# A call into NumPy costs about as much as this many steps on arrays.
_CALL = 10**4


@dataclass(frozen=True)
class Hypothesis:
    """One member of a class. Call it on points to get their labels; print it to read its rule.

    Examples
    --------
    >>> from genbound.complexity import Thresholds
    >>> member = Thresholds().realizes([1, 2, 3], [-1, 1, 1]).witness
    >>> print(member)
    -1, then +1 from x = 2.0
    >>> member([0, 5]).tolist()
    [-1, 1]
    """

    rule: str
    _label: Callable[[Floats], Labels] = field(repr=False)
    _read: Callable[[Any], Floats] = field(default=np.asarray, repr=False)

    def __call__(self, X: ArrayLike) -> Labels:
        return self._label(self._read(X))

    def __str__(self) -> str:
        return self.rule


def remembered(rule: str, points: Floats, labeling: Labels) -> Hypothesis | None:
    """Return a member known only by its labels on these points, or None if those conflict."""
    known = {point.tobytes(): label for point, label in zip(points, labeling, strict=True)}

    def label(others: Floats) -> Labels:
        if any(point.tobytes() not in known for point in others):
            raise NotApplicableError("This hypothesis is known only on the points that found it.")
        return np.array([known[point.tobytes()] for point in others])

    return Hypothesis(rule, label) if (label(points) == labeling).all() else None


class Witnesses(Mapping[tuple[int, ...], Hypothesis]):
    """A hypothesis for each labeling of a shattered set, found when it is looked up."""

    def __init__(self, n: int, find: Callable[[tuple[int, ...]], Hypothesis]) -> None:
        self._n, self._find = n, find

    def __getitem__(self, labeling: tuple[int, ...]) -> Hypothesis:
        if len(labeling) != self._n or not set(labeling) <= {-1, 1}:
            raise KeyError(labeling)
        return self._find(labeling)

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        return itertools.product((-1, 1), repeat=self._n)

    def __len__(self) -> int:
        return 1 << self._n

    def __repr__(self) -> str:
        return f"<a hypothesis for each labeling of {self._n} points>"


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
