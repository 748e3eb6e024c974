"""From measured moves to quantities, each labelled with what it does and does not show."""

import math

import numpy as np

from genbound.lab.intervals import chernoff_interval, signed_chernoff_interval, student_interval
from genbound.lab.stability.proven import is_regularized, is_stable, proven_betas
from genbound.lab.stability.trial import Trial, class_sizes
from genbound.models.pipelines import last_step
from genbound.results.quantity import Quantity
from genbound.results.text import confidence, counted
from genbound.results.types import Floats

_REGULARIZED = (
    "A proven beta covers the worst table. A larger lam or a smaller radius lowers it.",
    "Removals were refitted at lam * n / (n - 1), so that the other rows kept their weight.",
)
_DESCENT = (
    "A proven beta covers the worst table. A smaller step or radius, or fewer epochs, lower it.",
    "A removal changes the order in which SGD visits the rows, so no beta is proven for it.",
)


def proven(trial: Trial) -> tuple[Quantity | None, Quantity | None, tuple[str, ...]]:
    """Return the remove-one and replace-one betas that hold for this trial, and notes on them."""
    if not is_stable(last_step(trial.model)):
        reason = "this model. One is for the presets 'stable' and 'stable-sgd'"
    elif not is_stable(trial.model):
        reason = "a model whose preprocessing is refitted. Freeze the preprocessing"
    elif hasattr(trial.model, "classes_") and not _keeps_its_classes(trial):
        reason = "a table in which one row can add or remove a class. Leave out the rarest classes"
    else:
        remove, replace = proven_betas(trial.model, trial.loss.name)
        if replace is not None:
            return remove, replace, _REGULARIZED if is_regularized(trial.model) else _DESCENT
        reason = f"the {trial.loss.words}. Use the loss 'training'"
    return None, None, (f"No beta is proven for {reason}.",)


def _keeps_its_classes(trial: Trial) -> bool:
    known = np.isin(trial.spare.y, trial.model.classes_).all()
    return bool(known and class_sizes(trial.training).min() > 1)


def largest(name: str, moves: Floats, beta: Quantity | None, trial: Trial) -> Quantity:
    """Return the largest move, as a lower bound on a beta that may also have been proven."""
    value = float(moves.max())
    top = min(math.inf if beta is None else beta.value, 1 if trial.loss.bounded else math.inf)
    source = f"the largest move in {counted(len(moves), 'change')}, so a lower bound on beta"
    # An inexact solver can pass a beta that is proven for the exact minimiser.
    return Quantity(value, "lower", name, source, interval=(value, max(value, top)))


def on_average(rises: Floats, trial: Trial, delta: float) -> Quantity:
    """Estimate the on-average stability from the rises on randomly chosen rows."""
    interval = (signed_chernoff_interval if trial.loss.bounded else student_interval)(rises, delta)
    source = (
        f"the mean rise of the loss on a row once it is replaced; {_sense(trial, delta)} covers "
        "the choice of rows within this table, and not the draw of another table"
    )
    return Quantity(float(rises.mean()), "estimate", "on-average stability", source, 0, interval)


def gap(spare: Floats, training: Floats, trial: Trial, delta: float) -> Quantity:
    """Estimate the model's generalization gap from its losses."""
    low, high = (chernoff_interval if trial.loss.bounded else student_interval)(spare, delta)
    fitted = float(training.mean())
    source = (
        f"the loss on spare rows minus that on training rows; {_sense(trial, delta)} covers the "
        "draw of the spare rows, for this one model"
    )
    value, interval = float(spare.mean()) - fitted, (low - fitted, high - fitted)
    return Quantity(value, "estimate", "generalization gap", source, 0, interval)


def _sense(trial: Trial, delta: float) -> str:
    return f"the {'' if trial.loss.bounded else 'approximate '}{confidence(delta)} interval"
