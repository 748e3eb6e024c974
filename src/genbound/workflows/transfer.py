"""Carrying a certificate over to the estimator refitted on every row, by way of unlabeled rows.

Where the two models agree they have the same loss, so the refitted model's risk is at most the
certified model's plus what their disagreement can add. See docs/proofs/test-sets.md.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from genbound.data.frames import indexable, shape_of
from genbound.data.repeats import repeats
from genbound.data.sample import as_features
from genbound.data.split import Rows
from genbound.metrics.asking import arguments_of
from genbound.models.fitting import predictions, train
from genbound.results.assumption import Assumption
from genbound.results.errors import InputError, NotApplicableError
from genbound.results.metric import Loss
from genbound.results.text import counted, percent
from genbound.routes import holdout
from genbound.routes.occam.candidates import Candidates
from genbound.routes.route import Finding, Scoring

# The part of a tolerance that is left for the gap between the two models.
_GAP_SHARE = 0.25

_FRESH = Assumption(
    "unlabeled-rows",
    "assumed",
    "The unlabeled rows are further independent draws from the same source, and shaped neither "
    "model.",
)


def as_unlabeled(unlabeled: Any, X: Any, loss: Loss, scoring: Scoring) -> Rows:
    """Return the unlabeled rows, or say why they cannot carry this certificate."""
    if "metrics=" in arguments_of(scoring.metrics):
        raise NotApplicableError("unlabeled= cannot serve metrics=. Leave one of them out.")
    if loss.per_group or loss.function or scoring.metrics:
        raise NotApplicableError(
            "unlabeled= cannot serve groups=, positive=, per_class= or a loss of your own. "
            "Leave it out, and deploy the certified model."
        )
    shape = shape_of(indexable(unlabeled))
    if not shape or not shape[0]:
        raise InputError("unlabeled must be a table with the columns of X, and some rows.")
    unlabeled = as_features(unlabeled, shape[0], least_rows=1)
    if (found := repeats(unlabeled, X)).certain:
        raise InputError(
            f"{found.n_repeated:,} of the {counted(found.n_rows, 'unlabeled row')} are rows of X, "
            "far more than chance explains. Pass new rows, on which neither model is trained."
        )
    return Rows(unlabeled, np.zeros(shape[0]), np.arange(shape[0]))


def first_loss(loss: Loss) -> Loss:
    """Return the loss to certify for the first model, which leaves room for the second."""
    if loss.tolerance is None:
        return loss
    return replace(loss, tolerance=math.nextafter(loss.tolerance * (1 - _GAP_SHARE), 0))


def carried_over(
    finding: Finding, estimator: BaseEstimator, rows: Rows, unlabeled: Rows, loss: Loss, seed: int
) -> tuple[Finding, str]:
    """Refit the estimator on all the rows. Return the finding about it, and that in words."""
    if type(estimator) is Candidates:
        estimator = estimator.estimators[finding.evidence["chosen"]]
    refitted = train(estimator, rows)
    first, second = (predictions(model, unlabeled) for model in (finding.model, refitted))
    if loss.tolerance is not None:
        loss = replace(loss, tolerance=loss.tolerance * _GAP_SHARE)
    gaps = loss.gaps(first, second)
    score = holdout.score(np.ones(len(gaps)), gaps, gaps**2, Scoring(), loss.is_rate, seed)
    words = (
        "The model returned was refitted on every row. Its disagreement with a first model on "
        f"{counted(len(gaps), 'unlabeled row')} was {percent(holdout.observed(score))}. "
        "The bound adds that to the first model's, to which the evidence rows refer."
    )
    carried = Finding(
        model=refitted,
        evidence={**finding.evidence, "transfer": score},
        assumptions=(*finding.assumptions, _FRESH),
    )
    return carried, words
