"""The evidence that both stability routes collect, and what they make of it."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from genbound.learners._clipped import OUTWARD
from genbound.models.stable import Stable
from genbound.results.metric import Loss
from genbound.results.text import counted, number_toward
from genbound.routes.route import Evidence
from genbound.routes.stability.surrogate import outcomes, steepness, surrogate

# The solver's slack is rounded up to a multiple of this, so that it repeats on other machines.
_SLACK_UNIT = 2.0**-14
# Keeps beta finite, for JSON. Any beta of 1 or more is true of a loss in [0, 1].
_LARGEST_BETA = 1e100
# With no design rows, the margin is the best of these multiples of sqrt(n) times the scores' shift.
# At 95% confidence, stability then adds between about 0.01 and 0.5 to the bound.
_LADDER = 5 * 1.75 ** np.arange(8)


def ladder(twin: Stable) -> list[float]:
    """Return margins that follow from the settings and the number of rows alone."""
    return [float(g) for g in _LADDER * math.sqrt(twin.n_rows_) * twin.score_shift_ * _gain(twin)]


def measured(
    twin: Stable,
    X: Any,
    y: NDArray[Any],
    loss: Loss,
    *,
    n_design: int,
    margins: list[float | None],
    distance: float = 0,
) -> list[dict[str, Any]]:
    """Return the evidence at each margin, for a model whose scores are near the twin's.

    The twin was trained on all of `X`, whose first rows are the design rows.
    """
    found = outcomes(twin, X, y)[n_design:]
    # The solver's error counts twice: in the mean loss on the evidence, and on new rows.
    error = _gain(twin) * (2 * twin.score_error_ + distance)
    error += 4 * math.ulp(getattr(twin, "center_", 0.0))

    def at(margin: float | None) -> dict[str, Any]:
        slope = steepness(loss, margin)
        slack = slope * error
        return {
            "n_evidence": len(found),
            "mean_loss": float(surrogate(loss, found, margin).mean()),
            "beta": min(slope * _gain(twin) * twin.score_shift_ * OUTWARD, _LARGEST_BETA),
            "solver_slack": (slack // _SLACK_UNIT + 1) * _SLACK_UNIT if slack < 1 else 1.0,
            **({"margin": margin} if loss.is_rate else {}),
            **({"n_margins": len(margins)} if len(margins) > 1 else {}),
        }

    return [at(margin) for margin in margins]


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
    mean, beta, slack = (
        number_toward(evidence[key], 1, digits=3) for key in ("mean_loss", "beta", "solver_slack")
    )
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
