"""The stable learners' training losses, and the betas that are proven for a measured loss."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from genbound.learners import StableSGDRegressor
from genbound.learners._convex_losses import Logistic
from genbound.models.kinds import is_exactly
from genbound.models.pipelines import last_step
from genbound.models.stable import DESCENDING, REGULARIZED
from genbound.results.quantity import Quantity
from genbound.results.types import Floats


def is_regularized(model: Any) -> bool:
    """Say whether a model is one of the regularised learners."""
    return is_exactly(model, REGULARIZED)


def is_stable(model: Any) -> bool:
    """Say whether a model is one of the learners whose stability is proven."""
    return is_exactly(model, REGULARIZED | DESCENDING)


def score_targets(regressor: Any, y: NDArray[Any]) -> Floats:
    """Return the values to which a stable regressor fits its score."""
    most = getattr(regressor, "target_radius_", np.inf)
    return np.asarray(np.clip(y - regressor.center_, -most, most))


def training_losses(model: Any, y: NDArray[Any], outputs: Floats) -> Floats:
    """Return the loss that a stable learner minimises, averaged over its scores."""
    learner = last_step(model)
    if hasattr(learner, "classes_"):
        scores = outputs.reshape(len(y), -1)
        targets = np.where(y[:, None] == learner.classes_[-scores.shape[1] :], 1.0, -1.0)
    else:
        scores, targets = (outputs - learner.center_) / learner.gain_, score_targets(learner, y)
    losses = _of_scores(learner, targets.ravel(), scores.ravel())
    return np.asarray(losses.reshape(len(y), -1).mean(axis=1))


def _of_scores(learner: Any, y: Floats, scores: Floats) -> Floats:
    if is_regularized(learner):
        return np.asarray(learner._training_loss().at(y, scores)[0])
    if type(learner) is StableSGDRegressor:
        return np.asarray(special.huber(learner.threshold_, scores - y))
    if learner.loss == "logistic":
        return Logistic().at(y, scores)[0]
    return np.asarray(2 * special.huber(2, np.maximum(1 - y * scores, 0)))


def proven_betas(learner: Any, loss: str) -> tuple[Quantity | None, Quantity | None]:
    """Return a fitted stable learner's remove-one and replace-one betas for the named loss."""
    if loss == "training":
        return getattr(learner, "beta_remove_", None), learner.beta_replace_
    if loss == "absolute":
        slope = learner.gain_
    elif loss == "ramp":
        # With more than two classes, the margin is the difference of two scores.
        slope = 1 if len(learner.classes_) == 2 else 2
    else:
        return None, None
    beta, source = slope * learner.score_shift_, "proven from the most that a score can move"
    remove = Quantity(beta / 2, "upper", "remove-one stability", source)
    return (
        remove if is_regularized(learner) else None,
        Quantity(beta, "upper", "replace-one stability", source),
    )
