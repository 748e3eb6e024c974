"""The exact value of all that a certificate claims. It shares no scoring code with the routes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from genbound.lab.coverage.problems import Problem
from genbound.metrics.losses import ZERO_ONE, MissRate
from genbound.models.snapshots import RandomSnapshot
from genbound.results.certificate import Certificate
from genbound.results.claim import Claim
from genbound.results.metric import Loss
from genbound.results.types import Array

# More than rounding can add to a sum of chances.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Check:
    """A bound beside the true risk, both in units of `loss_max`. A control has no route."""

    bound: float
    risk: float
    route: str | None = None
    classes_hold: bool = True

    @property
    def wrong(self) -> bool:
        """Whether any of the claims is false."""
        return self.risk > self.bound + _ROUNDING or not self.classes_hold


def checked(certificate: Certificate, problem: Problem, model: Any = None) -> Check:
    """Set a certificate against the truth about its own model, or `model` if it has none."""
    model = model if certificate.model is None else certificate.model
    loss, claims = certificate.loss, certificate.further_claims
    return Check(
        bound=certificate.bound / loss.loss_max,
        risk=risk(model, problem, loss) / loss.loss_max,
        route=certificate.route,
        classes_hold=all(c.bound <= measure(c, model, problem) + _ROUNDING for c in claims),
    )


def risk(model: Any, problem: Problem, loss: Loss) -> float:
    """Return a model's mean loss. For one that draws a snapshot, average over that draw too."""
    if isinstance(model, RandomSnapshot):
        risks = [risk(snapshot, problem, loss) for snapshot in model.snapshots]
        return float(np.average(risks, weights=model.block_sizes))
    errors = np.abs(problem.targets - _answers(model, problem))
    if loss.is_rate:
        losses = errors > (loss.tolerance or 0)
    else:
        losses = np.minimum(errors ** {"absolute": 1, "squared": 2}[loss.name], loss.loss_max)
    return float((problem.chances * losses).sum())


def error_rate(model: Any, problem: Problem) -> float:
    """Return a classifier's risk in the zero-one loss."""
    return risk(model, problem, ZERO_ONE)


def miss_rate(model: Any, problem: Problem, tolerance: float) -> float:
    """Return the chance that a regressor's error is above the tolerance."""
    return risk(model, problem, MissRate(tolerance=tolerance))


def measure(claim: Claim, model: Any, problem: Problem) -> float:
    """Return the share that a claim bounds. A claim about cases that never occur is not false."""
    truly, called = np.broadcast_arrays(
        problem.targets == claim.label, _answers(model, problem) == claim.label
    )
    if claim.metric == "f1":
        total = problem.chances[truly].sum() + problem.chances[called].sum()
        return float(2 * problem.chances[truly & called].sum() / total) if total else 1.0
    cases = {"specificity": ~truly, "precision": called}.get(claim.metric, truly)
    total = problem.chances[cases].sum()
    return float(problem.chances[cases & (truly == called)].sum() / total) if total else 1.0


def _answers(model: Any, problem: Problem) -> Array:
    return np.reshape(model.predict(problem.points), (-1, 1))
