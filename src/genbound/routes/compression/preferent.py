"""The perceptron and condensed nearest neighbours, whose compressions are preferent.

The compression is the rows that the scheme keeps, and every other row that its model gets wrong.
The argument is in docs/proofs/schemes.md.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from genbound.data.split import Rows
from genbound.models.fitting import failures, with_fixed_ties
from genbound.models.parts import last_step
from genbound.models.preprocessing import refuse_fitted_preprocessing
from genbound.models.schemes import LOOKALIKES, is_preferent
from genbound.results.assumption import Assumption
from genbound.results.errors import NotApplicableError
from genbound.results.text import counted
from genbound.routes.compression.family import (
    REBUILT,
    REPRODUCED,
    compression_terms,
    guessed_weights,
    rebuilt,
    rebuilt_again,
    reproduced,
    resized_compression,
    weighted_bound,
)
from genbound.routes.freezing import freeze_preprocessing
from genbound.routes.route import Evidence, Finding, FittedJob, Job, Unstaged

# A scheme keeps most of its rows early on, and design rows are kept for free.
DESIGN_SHARE = 0.5

_NEUTRAL_ORDER = Assumption(
    "row-order",
    "assumed",
    "The rows are as they were drawn, shuffled, or sorted by their own values. They were not "
    "arranged by looking at other rows, such as by a fitted score or to alternate the classes.",
)
_PREFERENT = Assumption(
    "preferent-compression",
    "enforced",
    "Deleting rows that this scheme does not keep changes nothing. Every kept row was counted, "
    "and so was every copy of every row that the model gets wrong.",
)


def _run(job: Job) -> Finding:
    _refuse_lookalike(job.estimator)
    prepared = freeze_preprocessing(job, DESIGN_SHARE)
    job.progress("Guessing the size of the compression", 0, 2)
    n = len(prepared.evidence)
    weights = guessed_weights(_guess(prepared.learner, prepared.design, n), n, job.delta)
    job.progress("Compressing and rebuilding", 1, 2)
    found = rebuilt(prepared.learner, prepared.training)
    model = prepared.model(found.model)
    return Finding(
        model=model,
        evidence={**_counts(job.fitted(model), found.kept), **weights},
        assumptions=(*prepared.assumptions, REBUILT, _PREFERENT),
    )


def _check_fitted(model: BaseEstimator) -> None:
    _refuse_lookalike(model)
    refuse_fitted_preprocessing(model)


def _run_fitted(job: FittedJob) -> Finding:
    _check_fitted(job.model)
    weights = guessed_weights(None, len(job.evidence), job.delta)
    kept = reproduced(job).kept
    job = replace(job, model=with_fixed_ties(job.model))
    return Finding(
        model=job.model,
        evidence={**_counts(job, kept), **weights},
        assumptions=(_NEUTRAL_ORDER, REPRODUCED, _PREFERENT),
    )


def _refuse_lookalike(model: BaseEstimator) -> None:
    if reason := LOOKALIKES.get(type(last_step(model))):
        raise NotApplicableError(f"{reason}, or keep this model and use method='pick-to-learn'.")


def _guess(scheme: BaseEstimator, design: Rows, n: int) -> int | None:
    """Scale up the compression of the later design rows. A wrong guess costs tightness only."""
    if len(design) < 2:
        return None
    pilot, start = rebuilt(scheme, design), len(design) // 2
    return round(n * float((pilot.kept[start:] | failures(pilot.model, design[start:])).mean()))


def _counts(job: FittedJob, kept: NDArray[np.bool_]) -> dict[str, Any]:
    """Count the compression among the evidence, with the very model that is returned."""
    kept = kept[len(job.design) :]
    n_kept, n_failing = int(kept.sum()), int(failures(job.model, job.evidence[~kept]).sum())
    return {
        "n_compression": n_kept + n_failing,
        "n_kept": n_kept,
        "n_failing": n_failing,
        "n_evidence": len(kept),
    }


def _explain(evidence: Evidence) -> tuple[str, ...]:
    return (
        f"Of {counted(evidence['n_evidence'], 'evidence row')}, the scheme kept "
        f"{evidence['n_kept']:,} to rebuild the model, which is wrong on {evidence['n_failing']:,} "
        f"of the others. The bound counts all {evidence['n_compression']:,}.",
    )


ROUTE = Unstaged(
    name="compression-preferent",
    method="compression",
    theorem="the preferent compression bound (Campi and Garatti)",
    covers="Perceptron and CondensedNeighbors from genbound.learners",
    recognises=lambda model: is_preferent(model) or type(model) in LOOKALIKES,
    run=_run,
    run_fitted=_run_fitted,
    check_fitted=_check_fitted,
    recount=lambda job, evidence: _counts(job, rebuilt_again(job).kept),
    bound=weighted_bound,
    explain=_explain,
    terms=compression_terms,
    resized=resized_compression,
)
