"""Choosing a regression's tolerance on design rows, when the user names none."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from genbound.data.sample import Sample
from genbound.data.split import Rows, Shuffle, Split
from genbound.results.errors import InputError
from genbound.results.loss import Loss
from genbound.results.text import number_toward
from genbound.routes.scoring import predictions
from genbound.routes.training import train
from genbound.workflows.request import Request

# The tolerance is the error that this share of the design rows stay within.
_COVERED = 0.9
_DESIGN_SHARE = 0.3
_TEST_ROWS_SHARE = 0.2
_MOST_PILOT_ROWS = 15_000

NOTE = (
    "No tolerance was given, so it was taken from design rows: about "
    f"{_COVERED:.0%} of the errors there were within it. To certify the error that matters to "
    "you, name a tolerance."
)


def from_errors(y: NDArray[Any], predicted: NDArray[Any]) -> Loss:
    """Return the miss rate beyond a round number that covers most of these errors."""
    errors = np.abs(y - np.asarray(predicted, dtype=np.float64))
    finite = errors[np.isfinite(errors)]
    size = float(np.quantile(finite, _COVERED, method="higher")) if finite.size else 0.0
    # Errors that are only rounding would make the miss rate depend on the batch.
    size = max(size, 1e-6 * float(np.abs(y).max()))
    return Loss("miss", tolerance=float(number_toward(size, 1, digits=2).replace(",", "")))


def set_aside(
    sample: Sample, request: Request
) -> tuple[Shuffle, NDArray[np.intp], NDArray[np.intp]]:
    """Shuffle test rows. Return the positions of those that choose the tolerance, and the rest."""
    if request.breakdown.inequality == "anytime":
        raise InputError("Repeated looks need a fixed risk. Name a tolerance, or a loss.")
    shuffle = request.shuffle(sample)
    split = Split(Rows(None, sample.y, shuffle.order, sample.groups))
    if not len(design := split.design(_TEST_ROWS_SHARE)):
        raise InputError("There are too few rows to choose a tolerance from. Name one.")
    return shuffle, design.positions, split.evidence().positions


def from_pilot(estimator: BaseEstimator, split: Split) -> Loss:
    """Train on two thirds of some design rows, and take the tolerance from the others."""
    rows = split.design(_DESIGN_SHARE)[:_MOST_PILOT_ROWS]
    cut = 2 * len(rows) // 3
    try:
        return from_errors(rows[cut:].y, predictions(train(estimator, rows[:cut]), rows[cut:]))
    except InputError:
        # The estimator needs more rows than the pilot has. Any other fault will be met again.
        return from_errors(rows.y, np.median(rows.y))
