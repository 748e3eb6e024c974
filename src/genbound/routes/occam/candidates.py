"""Occam's bound for a finite list: score every candidate on the evidence, and keep the best."""

from dataclasses import replace

from sklearn.base import BaseEstimator

from genbound.models.fitting import train
from genbound.models.parts import unless_opaque
from genbound.results.assumption import Assumption
from genbound.results.text import counted
from genbound.routes import holdout
from genbound.routes.route import Evidence, Finding, FittedJob, Job, Route

_FIXED_LIST = Assumption(
    "fixed-candidates",
    "enforced",
    "Every candidate was trained on design rows alone, and the choice among them is paid for.",
)


class Candidates(BaseEstimator):  # type: ignore[misc]
    """A list of estimators, in the form that cloning and seeding take."""

    def __init__(self, estimators: list[BaseEstimator]) -> None:
        self.estimators = estimators


def best_of(jobs: list[FittedJob]) -> Finding:
    """Return the finding about the model with the least mean loss on the evidence."""
    found = [holdout.tested(job) for job in jobs]
    means = [holdout.observed(each.evidence) for each in found]
    best = means.index(min(means))
    choice = {"n_listed": len(jobs), "chosen": best}
    return replace(found[best], evidence=found[best].evidence | choice)


def _run(job: Job) -> Finding:
    design = job.split.design(holdout.DESIGN_SHARE)
    models = []
    for done, estimator in enumerate(job.estimator.estimators):
        job.progress("Training the candidates", done, len(job.estimator.estimators))
        models.append(train(estimator, design))
    fixed = unless_opaque(_FIXED_LIST, job.estimator)
    return replace(best_of([job.fitted(model) for model in models]), assumptions=(fixed,))


def _explain(evidence: Evidence) -> tuple[str, ...]:
    listed, chosen = counted(evidence["n_listed"], "candidate"), evidence["chosen"]
    return (f"Of {listed}, the one at index {chosen} did best.", *holdout.explain(evidence))


ROUTE: Route = replace(
    holdout.ROUTE,
    name="occam-candidates",
    method="occam",
    theorem="Occam's bound for a finite list",
    covers="a list of candidates",
    recognises=lambda model: type(model) is Candidates,
    run=_run,
    explain=_explain,
)
