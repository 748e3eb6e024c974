"""Planning Pick-to-Learn on design rows: the split, the picks, and the balance of the bound."""

from dataclasses import dataclass

import numpy as np

from genbound.models.fitting import pilot
from genbound.routes.learning_curve import learning_curve
from genbound.routes.route import Job

_SHARES = np.linspace(0.55, 0.75, 21)
_USUAL_SHARE = 0.65
# Picks make the model better and the bound looser. This share of the expected failures is picked.
_PICKED_SHARE = 0.45
# Whoever pays for picks cares more for the model than the user of a hold-out does.
_WORTH_OF_RISK = 15
# A second round skips the rows that the first has put right. It pays when there are many picks.
_LEAST_BATCH, _MOST_ROUNDS = 25, 3


@dataclass(frozen=True)
class Picks:
    """The rows to pick in each round, and the `balance` of `bounds.capped_compression`."""

    batch_sizes: list[int]
    balance: float


def planned_picks(job: Job) -> Picks:
    """Grow the design rows to their final number, and plan the picks among the others."""
    if curve := learning_curve(job, _SHARES[0]):
        share = curve.best_share(job, _SHARES, _WORTH_OF_RISK, _PICKED_SHARE)
        job.split.design(share)
        risk = float(curve.risk_at(share))
    else:
        risk = _pilot_error(job)
    return picks_for(risk * job.split.n_evidence)


def picks_for(n_failures: float) -> Picks:
    """Plan for the number of evidence rows that the first model is expected to get wrong.

    >>> [picks_for(n).batch_sizes for n in (0, 40, 1000)]
    [[1], [18], [150, 150, 150]]
    """
    n_picks = max(1, round(_PICKED_SHARE * n_failures))
    n_rounds = min(max(1, n_picks // _LEAST_BATCH), _MOST_ROUNDS)
    balance = min((n_picks / max(n_failures - n_picks, 0.1)) ** 0.4, 2)
    return Picks([(n_picks + i) // n_rounds for i in range(n_rounds)], round(balance, 3))


def _pilot_error(job: Job) -> float:
    """Guess the risk from one larger pilot, where the rows are too few for a learning curve."""
    design = job.split.design(_USUAL_SHARE)
    cut = 3 * len(design) // 4
    if (predicted := pilot(job.estimator, design[:cut], design[cut:])) is None:
        return 0.25
    return float(job.loss.losses(design[cut:].y, predicted).mean())
