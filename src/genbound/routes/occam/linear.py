"""Occam's bound for a linear classifier whose weights are rounded to a few binary digits.

The rounded model is the one that is certified and returned. Multiplying all its weights by a power
of two changes no prediction, so the code holds whole numbers and no scale.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from genbound.bounds import log_sauer
from genbound.models.linear import digits_of, is_linear, read_linear, rounded
from genbound.models.parts import with_last
from genbound.models.preprocessing import refuse_fitted_preprocessing
from genbound.results.assumption import Assumption
from genbound.results.text import counted
from genbound.routes.all_rows import DESCRIBED, Seen, labels_of
from genbound.routes.occam import family
from genbound.routes.route import Evidence, Finding, FittedJob, Job, Unstaged, growing, size_weight

_DIGITS = range(1, 25)


def _evidence(seen: Seen) -> dict[str, Any]:
    linear = read_linear(seen.last, seen.X)
    n_weights, n_nonzero, n_digits = digits_of(linear)
    places = float(log_sauer(n_weights, min(n_nonzero, n_weights - n_nonzero))) / math.log(2)
    values = n_nonzero * math.log2(2 * (2**n_digits - 1))
    return {
        **seen.counts(linear.errors(seen.X, seen.y)),
        "n_weights": n_weights,
        "n_nonzero": n_nonzero,
        "n_digits": n_digits,
        "n_bits": family.whole_bits(places + values),
    }


def _choices(evidence: Evidence) -> dict[str, float]:
    return {
        "the weights' binary digits": size_weight(evidence["n_digits"], least=1),
        "the number of weights that are not 0": 1 / (evidence["n_weights"] + 1),
    }


def _best_rounding(job: FittedJob, assumptions: tuple[Assumption, ...]) -> Finding:
    """Round to each number of digits, and keep the least bound. The ledger pays for any of them."""
    seen = Seen.of(job.model, job.evidence)
    linear = read_linear(seen.last, seen.X)
    # The mistakes of the unrounded model say nothing about its copies.
    unasked = replace(seen, wrong=np.zeros_like(seen.wrong))

    def cost(last: BaseEstimator) -> tuple[float, int]:
        evidence = _evidence(replace(unasked, last=last))
        delta = job.delta * math.prod(_choices(evidence).values())
        return family.bound(evidence, delta=delta), evidence["n_errors"]

    model = with_last(job.model, min((rounded(seen.last, linear, n) for n in _DIGITS), key=cost))
    evidence = _evidence(Seen.of(model, job.evidence))
    note = (
        f"The certificate is about the returned model: a copy whose weights are rounded to "
        f"{counted(evidence['n_digits'], 'binary digit')}. It does not cover the unrounded model, "
        f"which was wrong on {counted(int(seen.wrong.sum()), 'evidence row')}."
    )
    return Finding(
        model=model, evidence=evidence, assumptions=(*assumptions, DESCRIBED), notes=(note,)
    )


def _run(job: Job) -> Finding:
    model, assumptions = family.trained_on_fixed_features(job)
    return _best_rounding(job.fitted(model), assumptions)


def _run_fitted(job: FittedJob) -> Finding:
    refuse_fitted_preprocessing(job.model)
    return _best_rounding(job, (labels_of(job.model),))


ROUTE = Unstaged(
    name="occam-linear",
    method="occam",
    theorem=family.THEOREM,
    covers="linear classifiers, whose weights it rounds",
    recognises=is_linear,
    run=_run,
    run_fitted=_run_fitted,
    check_fitted=refuse_fitted_preprocessing,
    keeps_model=False,
    recount=lambda job, evidence: _evidence(Seen.of(job.model, job.evidence)),
    choices=_choices,
    bound=family.bound,
    explain=family.explaining(
        lambda e: f"its {counted(e['n_weights'], 'weight')}, of which {e['n_nonzero']:,} are not 0"
    ),
    terms=family.terms,
    resized=growing("n_errors"),
)
