"""What the stability theorems need, and the refusal of a model that does not provide it."""

from sklearn.base import BaseEstimator

from genbound.data.split import UNSORTED
from genbound.learners import ConvexLoss
from genbound.models.stable import DESCENDING, Stable, Translation
from genbound.results.assumption import Assumption
from genbound.results.errors import NotApplicableError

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
