"""Points and labelings as arrays: reading them from a user, and converting between their forms."""

from collections.abc import Collection
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from genbound.results.errors import InputError
from genbound.results.text import listed
from genbound.results.types import Array, Floats

# Two classes are -1 and +1. More classes are 0, 1, 2, ...
Labels: TypeAlias = NDArray[np.signedinteger[Any]]

_LARGEST_EXACT_INTEGER = 2**53


def numbers(name: str, value: Any, *, missing: bool = False) -> Floats:
    """Return a list, array or data frame as floats, refusing whatever would change on the way."""
    if hasattr(value, "toarray"):
        raise InputError(f"{name} is a sparse matrix. Pass {name}.toarray().")
    try:
        given = np.asarray(value)
        kinds = {type(cell) for cell in given.flat} if given.dtype == object else set()
        if value is None or given.dtype.kind not in "biufO" or kinds & {str, bytes}:
            raise TypeError
        array = given.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            f"{name} must hold numbers only, in rows of equal length. Encode text and dates first, "
            "and write a missing value as NaN."
        ) from None
    if np.isinf(array).any() or (not missing and np.isnan(array).any()):
        raise InputError(f"{name} has missing or infinite values. Drop or fill them first.")
    large = given[np.abs(array) >= _LARGEST_EXACT_INTEGER].tolist()
    if any(isinstance(cell, Integral) and int(float(cell)) != int(cell) for cell in large):
        raise InputError(f"{name} has integers too large for a float to hold. Shift them first.")
    # Equal points must have equal bytes: one NaN, and no -0.0.
    return np.where(np.isnan(array), np.nan, array + 0.0)


def table(X: Any, n_features: int | None, *, missing: bool = False) -> Floats:
    """Return points as a matrix with one row each. A flat list is points on the line."""
    if X is None:
        raise InputError("Give the points X, with one row for each. Only Finite has its own.")
    points = numbers("X", X, missing=missing)
    if points.ndim == 1 and n_features in (None, 1):
        points = points[:, None]
    if points.ndim != 2 or points.size == 0 or n_features not in (None, points.shape[1]):
        raise InputError(
            f"X must have shape (n, {n_features or 'n_features'}), with one row for each of at "
            f"least one point; got shape {points.shape}."
        )
    return points


def labels(name: str, value: Any, n_classes: int) -> Labels:
    """Return labels as this package writes them. Two classes may also come as 0 and 1."""
    allowed = "-1 and +1, or 0 and 1" if n_classes == 2 else f"0 to {n_classes - 1}"
    try:
        array = numbers(name, value)
    except InputError:
        raise InputError(f"{name} must hold the labels {allowed}; got {value!r:.60}.") from None
    seen = set(np.unique(array).tolist())
    if n_classes == 2 and (seen <= {-1, 1} or seen <= {0, 1}):
        return np.where(array > 0, 1, -1).astype(np.int8)
    if all(0 <= label < n_classes and label.is_integer() for label in seen):
        return array.astype(np.int64)
    raise InputError(f"{name} must hold the labels {allowed}; got {listed(sorted(seen))}.")


def signs(positive: Array) -> Labels:
    """Turn truth values into +1 and -1."""
    return 2 * positive.astype(np.int8) - 1


def as_labels(classes: Array, n_classes: int) -> Labels:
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


def distinct_rows(rows: Array) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return where each distinct row first stands, and which of those each row equals."""
    whole_rows = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}").ravel()
    _, first, group = np.unique(whole_rows, return_index=True, return_inverse=True)
    return first, group
