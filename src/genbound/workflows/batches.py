"""Checking and joining batches of true values and predictions."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genbound.data.labels import as_labels, as_numbers
from genbound.results.claim import plain
from genbound.results.errors import InputError
from genbound.results.request import Request
from genbound.results.text import counted, listed
from genbound.workflows.request import targets

# True values, predictions, and the rows' groups or None.
Batch: TypeAlias = tuple[Any, Any, Any]

# Beyond this many rows, batches are summed up as they come.
MOST_HELD = 500_000


def as_vectors(batch: Batch) -> Batch:
    """Return a batch as vectors of one length, or refuse it."""
    y, predicted = as_labels(batch[0], "y_true"), as_labels(batch[1], "y_pred", gaps=True)
    groups = None if batch[2] is None else as_labels(batch[2], "groups")
    for name, values in (("y_pred", predicted), ("groups", groups)):
        if values is not None and len(values) != len(y):
            raise InputError(
                f"y_true has {counted(len(y), 'value')} but {name} has {len(values):,}. "
                "Pass one of each for every row."
            )
    return y, predicted, groups


def held(batches: Iterator[Batch]) -> tuple[Batch, list[Batch]]:
    """Join the first batches. Return them, and the next one if there are too many to hold."""
    taken: list[Batch] = []
    n_rows, more = 0, []
    for batch in batches:
        if n_rows > MOST_HELD:
            more.append(batch)
            break
        taken.append(batch)
        n_rows += len(batch[0])
    if not n_rows:
        raise InputError("There are no rows. Give the predictions for some unseen rows.")
    y, predicted, groups = (_joined(parts) for parts in zip(*taken, strict=True))
    return (y, predicted, groups), more


def _joined(parts: tuple[Any, ...]) -> Any:
    if parts[0] is None or len(parts) == 1:
        return parts[0]
    # NumPy would turn numbers into text to join them with text.
    alike = len({part.dtype.kind for part in parts}) == 1
    return np.concatenate(parts, dtype=None if alike else object)


def typed(batch: Batch, request: Request, regression: bool) -> Batch:
    """Give a batch the types that the task needs."""
    y, predicted, groups = batch
    if regression:
        predicted = as_numbers(predicted, "The predictions", finite=False)
    return targets(request, y, regression), predicted, groups


def refuse_other_kinds(y: NDArray[Any], predicted: NDArray[Any]) -> None:
    """Refuse predictions that are not written as the labels are, and so would all be errors."""
    present = predicted[~pd.isna(predicted)]
    true, given = set(pd.unique(y)), set(pd.unique(present))
    fractions = any(isinstance(v, float | np.floating) and v % 1 for v in given - true)
    if fractions:
        raise InputError(
            f"The predictions look like scores or amounts ({listed(given - true, 3)}), but the "
            "true values like classes. Pass the predicted labels, from a threshold that was fixed "
            "without these rows. For a regression, name a tolerance."
        )
    if len(true) > 1 and len(given) > 1 and not true & given:
        raise InputError(
            f"No prediction (such as {plain(present[0])!r:.60}) is among the true labels (such as "
            f"{plain(y[0])!r:.60}). Write both in the same way."
        )
