"""What the routes for a coded model share: Occam's bound, from the length of the code."""

import math
from collections.abc import Mapping

from sklearn.base import BaseEstimator

from genbound.bounds import occam
from genbound.models.parts import preprocessing_and_last
from genbound.models.preprocessing import learns
from genbound.results.assumption import Assumption
from genbound.results.text import counted
from genbound.routes.all_rows import Errors, errors_in_words, trained
from genbound.routes.route import Job

THEOREM = "Occam's bound with the exact binomial tail (Langford)"

# Covers the rounding of a sum of logarithms.
_OUTWARD = 1 + 1e-9


class Coded(Errors):
    """The errors of a model, and the length of its code."""

    n_bits: int


def trained_on_fixed_features(job: Job) -> tuple[BaseEstimator, tuple[Assumption, ...]]:
    """Train on every row. A code absorbs nothing, so preprocessing that learns is frozen."""
    return trained(job, freeze=learns(preprocessing_and_last(job.estimator)[0]))


def whole_bits(n_bits: float) -> int:
    """Round the length of a code up."""
    return math.ceil(n_bits * _OUTWARD)


def bound(evidence: Coded, *, delta: float) -> float:
    """Bound the error rate of any model whose code is this long."""
    k, n = evidence["n_errors"], evidence["n_evidence"]
    log_prior = -evidence["n_bits"] * math.log(2) * _OUTWARD
    return float(occam(k, n, log_prior=log_prior, delta=delta))


def terms(evidence: Coded) -> Mapping[str, float]:
    """Name the numbers that make up `bound`."""
    return {"observed": evidence["n_errors"] / evidence["n_evidence"], "bits": evidence["n_bits"]}


def explain(evidence: Coded, what: str) -> tuple[str, ...]:
    """Put the evidence about a code of `what` into sentences."""
    return (
        errors_in_words(evidence),
        f"It takes {counted(evidence['n_bits'], 'bit')} to write down {what}.",
    )
