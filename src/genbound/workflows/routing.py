"""Choosing the route, and settling any search, on design rows."""

from dataclasses import replace

import numpy as np
from sklearn.base import clone

from genbound.models.parts import is_search, parts, settled
from genbound.routes.dispatch import find_route, takes_anything
from genbound.routes.learning_curve import learning_curve
from genbound.routes.occam.candidates import Candidates
from genbound.routes.route import Job, Route
from genbound.routes.training import train

# Only Pick-to-Learn and progressive validation come near it in docs/measurements.md.
_TIGHTEST = "holdout"
_AUTO_SHARES = np.linspace(0.4, 0.8, 41)
# The bound is flat near its least, so a little weight on the model's own risk costs little.
_WORTH_OF_RISK = 5
_SEARCH_SHARE = 0.3


def routed(method: str, job: Job) -> tuple[Route, Job]:
    """Return the route that a method stands for, and the job as that route needs it."""
    if type(job.estimator) is Candidates:
        method = "occam" if method == "auto" else method
    elif method == "auto":
        method = _TIGHTEST
        if curve := learning_curve(job, _AUTO_SHARES[0]):
            job = replace(job, design_share=curve.best_share(job, _AUTO_SHARES, _WORTH_OF_RISK))
    elif method == "no-holdout":
        method = "pick-to-learn"
    elif not takes_anything(method) and any(map(is_search, parts(job.estimator))):
        job.progress("Searching", 0, 1)
        winner = settled(train(job.estimator, job.split.design(_SEARCH_SHARE)))
        job = replace(job, estimator=clone(winner))
    return find_route(method, job.estimator, job.loss, job.breakdown), job
