"""The loss that stability is applied to: Lipschitz, in [0, 1], and never below the user's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_classifier

from genbound.models.arrays import class_indicators
from genbound.models.stable import Stable
from genbound.results.metric import Loss
from genbound.results.types import Floats


def leads(learner: Stable, X: Any, y: NDArray[Any]) -> Floats:
    """Return half the lead of each row's own class, or minus infinity if the model lacks it.

    If no score moves by more than some amount, nor does this. With two classes it is the score,
    signed by the label.
    """
    scores = learner.decision_function(X)
    if scores.ndim == 1:
        scores = np.column_stack([-scores, scores])
    own = class_indicators(y, learner.classes_)
    best_other = np.where(own, -np.inf, scores).max(axis=1)
    return np.asarray((np.where(own, scores, -np.inf).max(axis=1) - best_other) / 2)


def outcomes(learner: Stable, X: Any, y: NDArray[Any]) -> Floats:
    """Return what the loss depends on: a classifier's leads, or the sizes of the errors."""
    return leads(learner, X, y) if is_classifier(learner) else np.abs(learner.predict(X) - y)


def surrogate(loss: Loss, found: Floats, margin: Any) -> Floats:
    """Return the loss for these outcomes, in units of `loss_max`.

    A rate becomes a ramp, which rises from 0 to 1 over the last `margin` before a failure.

    >>> from genbound.metrics.losses import ZERO_ONE, MissRate
    >>> surrogate(ZERO_ONE, np.array([-1, 0, 0.5, 3]), 2)
    array([1.  , 1.  , 0.75, 0.  ])
    >>> surrogate(MissRate(4), np.array([1, 3, 4, 5]), 2)
    array([0. , 0.5, 1. , 1. ])
    """
    with np.errstate(over="ignore"):
        if loss.is_rate:
            room = found if loss.tolerance is None else loss.tolerance - found
            return np.asarray(np.clip(1 - room / margin, 0, 1))
        return loss.losses(np.zeros_like(found), found)


def steepness(loss: Loss, margin: Any) -> Any:
    """Return the Lipschitz constant of `surrogate` in the outcome."""
    return 1 / margin if loss.is_rate else loss.lipschitz
