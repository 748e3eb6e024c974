"""The loss on each of a model's predictions."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from genbound.data.split import Rows
from genbound.models.fitting import predictions
from genbound.results.errors import InputError
from genbound.results.loss import Loss
from genbound.results.text import counted

ZERO_ONE = Loss()


def failures(model: BaseEstimator, rows: Rows, loss: Loss = ZERO_ONE) -> NDArray[np.bool_]:
    """Mark each row on which the model is wrong, or off by more than the tolerance."""
    return unit_losses(loss, rows.y, predictions(model, rows)) > 0


def unit_losses(loss: Loss, y: NDArray[Any], predicted: NDArray[Any]) -> NDArray[np.float64]:
    """Return each row's loss in units of `loss_max`. A loss that is NaN counts in full."""
    if loss.name == "zero-one":
        return np.asarray(predicted != y, dtype=np.float64)
    raw = _raw_losses(loss, y, predicted)
    if loss.tolerance is not None:
        return np.asarray(~(raw <= loss.tolerance), dtype=np.float64)
    return np.asarray(np.fmin(raw, loss.loss_max) / loss.loss_max)


def n_clipped(loss: Loss, y: NDArray[Any], predicted: NDArray[Any]) -> int:
    """Count the rows whose loss is above `loss_max`."""
    return 0 if loss.is_rate else int(np.sum(_raw_losses(loss, y, predicted) > loss.loss_max))


def _raw_losses(loss: Loss, y: NDArray[Any], predicted: NDArray[Any]) -> NDArray[np.float64]:
    with np.errstate(invalid="ignore", over="ignore"):
        if loss.function is not None:
            return _own_losses(loss, y, predicted)
        errors = np.abs(np.asarray(y, dtype=np.float64) - np.asarray(predicted, dtype=np.float64))
        return errors**2 if loss.name == "squared" else errors


def _own_losses(loss: Loss, y: NDArray[Any], predicted: NDArray[Any]) -> NDArray[np.float64]:
    assert loss.function is not None
    raw = np.asarray(loss.function(y, predicted), dtype=np.float64)
    if raw.shape != y.shape or (raw < 0).any():
        raise InputError(
            "loss must return one number, 0 or more, for each row: not their mean. It gave "
            f"shape {raw.shape} for {counted(len(y), 'row')}, with a least value of {raw.min()}."
        )
    return np.where(pd.isna(predicted), np.nan, raw)
