"""What both stability routes need: a Lipschitz loss, their assumptions and their evidence."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NotRequired, TypedDict

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, is_classifier

from genbound.data.split import UNSORTED
from genbound.learners import ConvexLoss
from genbound.learners._clipped import OUTWARD
from genbound.models.arrays import class_indicators
from genbound.models.stable import DESCENDING, Stable, Translation
from genbound.results.assumption import Assumption
from genbound.results.errors import NotApplicableError
from genbound.results.metric import Loss
from genbound.results.text import counted, number_toward
from genbound.results.types import Floats
from genbound.routes.route import Counted

# The loss that stability is applied to: Lipschitz, in [0, 1], and never below the user's.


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


# What the stability theorems need, and the refusal of a model that does not provide it.

CONFIRMED = Assumption(
    "reproduced",
    "checked",
    "Training again on these rows gave the same weights. Any small difference is paid for.",
)
_CONVEX = Assumption("convex-loss", "enforced", "The training loss is convex and Lipschitz.")
_PENALISED = Assumption(
    "penalised-weights",
    "enforced",
    "Every weight is penalised by its square, the intercept too.",
)
_SOLVED = Assumption(
    "solver-gap", "checked", "The solver's duality gap was measured, and the bound pays for it."
)
_SCHEDULE = Assumption(
    "fixed-schedule",
    "enforced",
    "SGD started at zero and made whole passes, in an order set by a seed, with no stopping rule.",
)
_UNIT_ROWS = Assumption(
    "bounded-rows",
    "checked",
    "The Normalizer left none of these rows longer than 1. The bound allows for new rows that are.",
)
_SHORT_STEPS = Assumption(
    "short-steps", "checked", "The loss is smooth, and no step exceeds 2 / smoothness."
)


def assumptions(model: BaseEstimator, twin: Stable, *, shuffled: bool) -> tuple[Assumption, ...]:
    """List the conditions under which a model is proven as stable as its fitted twin."""
    bounded = Assumption(
        "bounded-rows",
        "enforced",
        f"The model shrinks each row to a norm of at most {twin.radius_:.4g} before it reads it.",
    )
    if type(twin) in DESCENDING:
        return bounded, _CONVEX, _SHORT_STEPS, _SCHEDULE, *(() if shuffled else (UNSORTED,))
    convex = _CONVEX
    if isinstance(twin.loss, ConvexLoss):
        statement = (
            f"Your loss is convex and {twin.loss.lipschitz:g}-Lipschitz in the score, for every "
            "target. Its derivative is right, and it treats each row on its own."
        )
        convex = Assumption("convex-loss", "assumed", statement)
    return bounded if type(model) is type(twin) else _UNIT_ROWS, convex, _PENALISED, _SOLVED


def refusal(name: str, translation: Translation) -> NotApplicableError:
    """Name the assumptions that an ordinary model breaks, and the learner to use instead."""
    learner = translation.learner
    code = " ".join(repr(learner).split())
    method = "sgd-stability" if type(learner) in DESCENDING else "stability"
    preset = "stable-sgd" if type(learner) in DESCENDING else "stable"
    same = ""
    if lam := translation.exact.get("lam"):
        same = f" Adding lam={lam:.3g} keeps your penalty, but the bound is tighter without."
    return NotApplicableError(
        f"The stability of {name} is not proven: {'; '.join(translation.broken)}. The nearest "
        f"learner that qualifies is genbound.learners.{code}: pass it to certify with "
        f"method={method!r}, or use the preset {preset!r}.{same}"
    )


def not_reproduced(twin: Stable, name: str) -> NotApplicableError:
    """Refuse a model that these rows and its settings do not give."""
    return NotApplicableError(
        f"Training again on these rows does not reproduce this {name}. Pass exactly the rows "
        "that it was trained on, in the same order, and leave it unchanged after fit."
        + ("" if name == type(twin).__name__ else " Train it to a tighter tol, without weights.")
    )


# The evidence that both stability routes collect, and what they make of it.

# The solver's slack is rounded up to a multiple of this, so that it repeats on other machines.
_SLACK_UNIT = 2.0**-14
# Keeps beta finite, for JSON. Any beta of 1 or more is true of a loss in [0, 1].
_LARGEST_BETA = 1e100
# With no design rows, the margin is the best of these multiples of sqrt(n) times the scores' shift.
# At 95% confidence, stability then adds between about 0.01 and 0.5 to the bound.
_LADDER = 5 * 1.75 ** np.arange(8)


class Margin(TypedDict, total=False):
    """The width of the ramp, if the loss is a rate."""

    margin: float


class Evidence(Margin, Counted):
    """The mean of the surrogate loss, and the most that one row or the solver can move it."""

    mean_loss: float
    beta: float
    solver_slack: float
    n_margins: NotRequired[int]


@dataclass(frozen=True)
class Run:
    """A stable learner that was trained on all the rows, and its `outcomes` on the evidence."""

    twin: Stable
    outcomes: Floats
    # The most by which the certified model's scores differ from the twin's.
    distance: float


def ladder(twin: Stable) -> list[float]:
    """Return margins that follow from the settings and the number of rows alone."""
    return [float(g) for g in _LADDER * math.sqrt(twin.n_rows_) * twin.score_shift_ * _gain(twin)]


def measured(run: Run, loss: Loss, margin: float | None, n_margins: int = 1) -> Evidence:
    """Return the evidence at a margin, which may be one of several that were open."""
    twin, slope = run.twin, steepness(loss, margin)
    # The solver's error counts twice: in the mean loss on the evidence, and on new rows.
    error = _gain(twin) * (2 * twin.score_error_ + run.distance)
    slack = slope * (error + 4 * math.ulp(getattr(twin, "center_", 0.0)))
    evidence: Evidence = {
        "n_evidence": len(run.outcomes),
        "mean_loss": float(surrogate(loss, run.outcomes, margin).mean()),
        "beta": min(slope * _gain(twin) * twin.score_shift_ * OUTWARD, _LARGEST_BETA),
        "solver_slack": (slack // _SLACK_UNIT + 1) * _SLACK_UNIT if slack < 1 else 1.0,
    }
    if loss.is_rate and margin is not None:
        evidence["margin"] = margin
    if n_margins > 1:
        evidence["n_margins"] = n_margins
    return evidence


def _gain(twin: Stable) -> float:
    return float(getattr(twin, "gain_", 1.0))


def risk(evidence: Evidence) -> float:
    """Return the mean loss, with the solver's slack paid."""
    return float(min(evidence["mean_loss"] + evidence["solver_slack"], 1))


def choices(evidence: Evidence) -> Mapping[str, float]:
    """Pay for a margin that was read from the evidence."""
    return {"the ramp's margin": 1 / evidence.get("n_margins", 1)}


def explain(evidence: Evidence) -> tuple[str, ...]:
    """Put the evidence into sentences."""
    mean, beta, slack = (number_toward(x, 1, digits=3) for x in terms(evidence).values())
    rows = counted(evidence["n_evidence"], "evidence row")
    if "margin" in evidence:
        margin = number_toward(evidence["margin"], 0, digits=3)
        seen = (
            f"The mean ramp loss on {rows} is {mean}. The ramp counts each failure in full, and "
            f"each row within {margin} of failing in part."
        )
    else:
        seen = f"The mean clipped loss on {rows} is {mean} of its largest value."
    return (
        seen,
        f"Replacing any one evidence row can move that loss by at most {beta} (beta), on any row.",
        f"Inexact solving and rounding add {slack} to the bound.",
    )


def terms(evidence: Evidence) -> Mapping[str, float]:
    """Name the numbers that make up the bound."""
    return {
        "observed": evidence["mean_loss"],
        "beta": evidence["beta"],
        "solver slack": evidence["solver_slack"],
    }


def resized(evidence: Evidence, n: int) -> Evidence:
    """Keep the penalty, or the sum of all steps, so that beta falls in step with the rows."""
    return {**evidence, "n_evidence": n, "beta": evidence["beta"] * evidence["n_evidence"] / n}
