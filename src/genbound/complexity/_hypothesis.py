"""Single members of a class, which witness what the class can do."""

import itertools
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from genbound.complexity._arguments import Labels
from genbound.results.errors import NotApplicableError
from genbound.results.types import Floats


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


def signs(positive: NDArray[Any]) -> Labels:
    """Turn truth values into +1 and -1."""
    return 2 * positive.astype(np.int8) - 1


def as_labels(classes: NDArray[Any], n_classes: int) -> Labels:
    """Turn class numbers 0, 1, ... into labels."""
    return signs(classes) if n_classes == 2 else classes.astype(np.int64)


def to_mask(members: NDArray[np.bool_]) -> int:
    """Write a set of points as the bits of an integer."""
    return int.from_bytes(np.packbits(members, bitorder="little").tobytes(), "little")


def from_masks(masks: Collection[int], n: int) -> NDArray[np.bool_]:
    """Undo `to_mask`, with one row for each set."""
    n_bytes = (n + 7) // 8
    packed = np.frombuffer(b"".join(mask.to_bytes(n_bytes, "little") for mask in masks), np.uint8)
    return np.unpackbits(packed.reshape(-1, n_bytes), axis=1, count=n, bitorder="little") > 0


def distinct_rows(rows: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return where each distinct row first stands, and which of those each row equals."""
    whole_rows = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}").ravel()
    _, first, group = np.unique(whole_rows, return_index=True, return_inverse=True)
    return first, group
