"""Counting the evidence rows that can shape the exact solution of a support vector machine."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_regressor

from genbound.data.split import Rows
from genbound.models.fitting import explained_refusals
from genbound.models.svm import class_weights, solved, support
from genbound.results.errors import NotApplicableError
from genbound.results.metric import Loss
from genbound.results.text import counted, listed, number_toward
from genbound.routes.machines import (
    SCALE_FIRST,
    described,
    strangers,
)

# Rows whose lengths differ by less than this share may be in either order.
_ROUNDING = 1e-9


def solved_on(learner: BaseEstimator, rows: Rows) -> BaseEstimator:
    """Fit a copy as accurately as its solver allows."""
    with explained_refusals(learner, f"be trained on {counted(len(rows), 'row')}"):
        return solved(learner, rows.X, rows.y)


def margin_counts(
    last: BaseEstimator,
    design: Rows,
    evidence: Rows,
    loss: Loss,
    solution: BaseEstimator | None = None,
) -> dict[str, Any]:
    """Count the compression, or refuse a model that is too far from the exact solution."""
    machine = described(last, evidence)
    training = design + evidence
    if not is_regressor(last):
        class_weights(last)
        training = training[~strangers(machine, training)]
        if absent := [label for label in machine.classes if not (training.y == label).any()]:
            raise NotApplicableError(
                f"The rows lack classes that the model was trained on: {listed(absent)}. Pass all "
                "its training rows."
            )
    found = support(last, solution or solved_on(last, training), training.X, training.y)
    _refuse_slack(found.slack, last, loss)
    is_evidence = np.isin(training.positions, evidence.positions)
    n_margin = int((found.counted & is_evidence).sum())
    n_strangers = len(evidence) - int(is_evidence.sum())
    # The slack holds up to the longest row's length, so that row belongs to the compression.
    longest = found.lengths >= found.lengths.max() * (1 - _ROUNDING)
    n_longest = int(
        not machine.kernel.is_bounded and (longest & is_evidence & ~found.counted).any()
    )
    return {
        "n_evidence": len(evidence),
        "n_compression": n_margin + n_strangers + n_longest,
        "n_margin": n_margin,
        "n_other_classes": n_strangers,
        "slack": found.slack,
        "duality_gap": found.gap,
    }


def _refuse_slack(slack: float, last: BaseEstimator, loss: Loss) -> None:
    room = 1.0 if loss.tolerance is None else loss.tolerance * (1 - _ROUNDING) - last.epsilon
    if not slack < room:
        what = "the margin is" if loss.tolerance is None else "the tolerance exceeds epsilon by"
        raise NotApplicableError(
            f"The scores of this {type(last).__name__} may be {number_toward(slack, 1, 3)} away "
            f"from the exact solution for these rows, and {what} {number_toward(room, 0, 3)}. "
            f"{SCALE_FIRST}, or with method='pick-to-learn'. A model that was fitted elsewhere "
            "needs a small tol, a large max_iter, no sample weights, and these very rows."
        )
