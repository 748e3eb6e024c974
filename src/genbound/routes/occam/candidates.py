"""Occam's bound for a finite list: score every candidate on the evidence, and keep the best."""

from dataclasses import replace
from typing import TypedDict

from sklearn.base import BaseEstimator

from genbound.models.fitting import train
from genbound.models.parts import unless_opaque
from genbound.results.assumption import Assumption
from genbound.results.text import counted
from genbound.routes import holdout
from genbound.routes.route import (
    Finding,
    FittedJob,
    Job,
    Route,
    Trained,
    any_loss,
    as_planned,
    predict,
)

_FIXED_LIST = Assumption(
    "fixed-candidates",
    "enforced",
    "Every candidate was trained on design rows alone, and the choice among them is paid for.",
)


class Candidates(BaseEstimator):  # type: ignore[misc]
    """A list of estimators, in the form that cloning and seeding take."""

    def __init__(self, estimators: list[BaseEstimator]) -> None:
        self.estimators = estimators


class Plan(TypedDict):
    """The length of the list, which the ledger pays for, and the index of the model kept."""

    n_listed: int
    chosen: int


class Evidence(Plan, holdout.Score):
    """The scores of the model that was kept."""


def best_of(jobs: list[FittedJob]) -> Finding:
    """Return what unseen rows show about the best of some models that were trained elsewhere."""
    return ROUTE.finding(jobs[0], _best(jobs))


def _best(jobs: list[FittedJob]) -> Trained[Plan]:
    """Keep the model with the least mean loss. This decides the model, so it ends training."""
    means = [holdout.observed(holdout.measure(job, {})) for job in jobs]
    best = means.index(min(means))
    return Trained(
        model=jobs[best].model,
        plan={"n_listed": len(jobs), "chosen": best},
        at_hand={predict: jobs[best].once(predict)},
    )


def _train(job: Job) -> Trained[Plan]:
    design = job.split.design(holdout.DESIGN_SHARE)
    models = []
    for done, estimator in enumerate(job.estimator.estimators):
        job.progress("Training the candidates", done, len(job.estimator.estimators))
        models.append(train(estimator, design))
    fixed = unless_opaque(_FIXED_LIST, job.estimator)
    return replace(_best([job.fitted(model) for model in models]), assumptions=(fixed,))


def _explain(evidence: Evidence) -> tuple[str, ...]:
    listed, chosen = counted(evidence["n_listed"], "candidate"), evidence["chosen"]
    return (f"Of {listed}, the one at index {chosen} did best.", *holdout.explain(evidence))


ROUTE: Route[Plan, Plan, Evidence] = Route(
    name="occam-candidates",
    method="occam",
    theorem="Occam's bound for a finite list",
    covers="a list of candidates",
    recognises=lambda model: type(model) is Candidates,
    train=_train,
    choose=as_planned,
    measure=holdout.measure,
    bound=holdout.upper,
    predicted=predict,
    trained_on=lambda job, plan: job.design,
    explain=_explain,
    terms=holdout.terms,
    resized=holdout.resized,
    serves=any_loss,
    breaks_down=True,
)
