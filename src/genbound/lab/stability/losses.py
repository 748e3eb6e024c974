"""The losses in which stability is measured."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from genbound.data.split import Rows
from genbound.lab.stability.proven import is_stable, training_losses
from genbound.models.fitting import explained_refusals
from genbound.models.parts import describe
from genbound.models.pipelines import last_step
from genbound.results.errors import InputError
from genbound.results.text import listed
from genbound.results.types import Floats


@dataclass(frozen=True)
class RowLoss:
    """A loss for each row, from the outputs of one of a model's methods."""

    name: str
    words: str
    method: str
    # Takes the fitted model, the targets and the outputs.
    of: Callable[[Any, NDArray[Any], Any], Any]
    # Whether it lies in [0, 1].
    bounded: bool = False

    def on(self, model: BaseEstimator, rows: Rows) -> Floats:
        """Return the model's loss on each row."""
        with explained_refusals(model, "predict some of the rows"):
            outputs = np.asarray(getattr(model, self.method)(rows.X))
        return self.given(model, rows.y, outputs.ravel() if self.method == "predict" else outputs)

    def given(self, model: BaseEstimator, y: NDArray[Any], outputs: NDArray[Any]) -> Floats:
        """Return the loss of each output."""
        with np.errstate(over="ignore"):
            losses = np.asarray(self.of(model, y, outputs), dtype=np.float64)
        if losses.shape != y.shape or not np.isfinite(losses).all():
            raise InputError(
                f"The {self.words} of {describe(model)} must be one finite number for each row. "
                "Check that the loss returns no mean, and that the model's training converges."
            )
        return losses


def _is_own_class(model: Any, y: NDArray[Any]) -> NDArray[np.bool_]:
    return np.asarray(y[:, None] == model.classes_)


def _brier(model: Any, y: NDArray[Any], probabilities: Floats) -> Any:
    own = _is_own_class(model, y)
    unknown = ~own.any(axis=1)
    return np.minimum((((probabilities - own) ** 2).sum(axis=1) + unknown) / 2, 1)


def _ramp(model: Any, y: NDArray[Any], scores: Floats) -> Any:
    own = _is_own_class(model, y)
    if scores.ndim == 1:
        scores = np.column_stack([np.zeros(len(y)), scores])
    if scores.shape != own.shape:
        raise InputError("The ramp loss needs one score for each class. Use loss='zero-one'.")
    right, rival = (np.where(mask, scores, -np.inf).max(axis=1) for mask in (own, ~own))
    return np.clip(1 - (right - rival), 0, 1)


def _own(function: Callable[[Any, Any], Any], model: Any, y: Any, predicted: Any) -> Any:
    return function(y, predicted)


# In each list the first loss that suits the model is the default.
_FOR_CLASSIFIERS = (
    RowLoss("training", "training loss", "decision_function", training_losses),
    RowLoss("brier", "Brier loss", "predict_proba", _brier, bounded=True),
    RowLoss("ramp", "ramp loss", "decision_function", _ramp, bounded=True),
    RowLoss("zero-one", "zero-one loss", "predict", lambda _, y, out: out != y, bounded=True),
)
_FOR_REGRESSORS = (
    RowLoss("training", "training loss", "predict", training_losses),
    RowLoss("squared", "squared error", "predict", lambda _, y, out: (out - y) ** 2),
    RowLoss("absolute", "absolute error", "predict", lambda _, y, out: np.abs(out - y)),
)


def row_loss(asked: Any, model: BaseEstimator, regression: bool) -> RowLoss:
    """Return the loss that was asked for, if this fitted model has the outputs for it."""
    if callable(asked):
        return RowLoss("custom", "loss", "predict", partial(_own, asked))
    usable = {
        loss.name: loss
        for loss in (_FOR_REGRESSORS if regression else _FOR_CLASSIFIERS)
        if hasattr(model, loss.method) and (loss.name != "training" or is_stable(last_step(model)))
    }
    if not isinstance(asked, str) or asked not in ("auto", *usable):
        raise InputError(
            f"{describe(model)} cannot be measured in the loss {asked!r:.60}. Choose from "
            f"{listed(usable)}."
        )
    loss = next(iter(usable.values())) if asked == "auto" else usable[asked]
    if loss.name != "training":
        return loss
    own = getattr(last_step(model), "loss", "Huber")
    return replace(loss, words=f"{own if isinstance(own, str) else 'convex'} loss")
