"""A scheme that keeps random rows. The others are a test set, and are scored as one."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genbound.data.split import UNSORTED
from genbound.learners._random_subset import checked_share
from genbound.models.fitting import predicts_numbers, with_fixed_ties
from genbound.models.parts import last_step, unless_opaque
from genbound.models.schemes import is_random_subset
from genbound.results.errors import NotApplicableError
from genbound.routes import holdout
from genbound.routes.compression.family import REBUILT, REPRODUCED, fitted_from, reproduced
from genbound.routes.freezing import freeze_preprocessing
from genbound.routes.route import Evidence, Finding, FittedJob, Job

_NOTE = "The kept rows were chosen at random, so this is a hold-out: no other row shaped the model."


def _run(job: Job) -> Finding:
    # The rows are shuffled, so the design rows are a random subset, and none of them is wasted.
    prepared = freeze_preprocessing(job, checked_share(last_step(job.estimator)))
    job.progress("Training", 0, 1)
    model = prepared.model(fitted_from(prepared.learner, prepared.design))
    return Finding(
        model=model,
        evidence=holdout.scored(job.fitted(model)),
        assumptions=(*prepared.assumptions, unless_opaque(REBUILT, prepared.learner)),
        notes=(_NOTE,),
    )


def _run_fitted(job: FittedJob) -> Finding:
    _refuse_sorted(job)
    choice = {"kept_rows": job.evidence.positions[reproduced(job).kept].tolist()}
    job = replace(job, model=with_fixed_ties(job.model))
    return Finding(
        model=job.model,
        evidence={**_recount(job, choice), **choice},
        assumptions=(UNSORTED, unless_opaque(REPRODUCED, job.model)),
        notes=(_NOTE,),
    )


def _refuse_sorted(job: FittedJob) -> None:
    """Refuse plainly sorted rows, among which a fixed seed keeps the same ranks in every sample."""
    y = job.evidence.y
    # Classes are numbered as they first appear, so any order of their blocks is caught.
    keys = pd.Index(y if predicts_numbers(job.model) else pd.factorize(y)[0])
    if keys.nunique() > 1 and (keys.is_monotonic_increasing or keys.is_monotonic_decreasing):
        raise NotApplicableError(
            "These rows are sorted by their target, so the positions that a fixed seed leaves out "
            "are not an independent test set. Shuffle the rows, and fit the RandomSubset again."
        )


def _kept(job: FittedJob, evidence: Evidence) -> NDArray[np.bool_]:
    return np.isin(job.evidence.positions, evidence.get("kept_rows", []))


def _recount(job: FittedJob, evidence: Evidence) -> Evidence:
    return holdout.scored(replace(job, evidence=job.evidence[~_kept(job, evidence)]))


ROUTE = replace(
    holdout.ROUTE,
    name="compression-random-subset",
    method="compression",
    covers="RandomSubset",
    recognises=is_random_subset,
    run=_run,
    run_fitted=_run_fitted,
    recount=_recount,
    trained_on=lambda job, evidence: job.design + job.evidence[_kept(job, evidence)],
)
