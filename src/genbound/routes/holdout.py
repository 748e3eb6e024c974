"""Train on the design rows and score the model on the others."""

from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from genbound.models.fitting import predictions, train
from genbound.models.validation import unless_opaque
from genbound.results.assumption import Assumption
from genbound.results.text import counted, percent
from genbound.routes import inequalities
from genbound.routes.route import Evidence, Finding, FittedJob, Job, Route, any_loss
from genbound.routes.tally import tallied_evidence, tally

DESIGN_SHARE = 0.62

_UNSEEN = Assumption(
    "unseen-evidence",
    "enforced",
    "No evidence row was passed to the training of the model that was scored on the evidence, or "
    "of its preprocessing.",
)


def _run(job: Job) -> Finding:
    job.progress("Training", 0, 2)
    model = train(job.estimator, job.split.design(job.design_share or DESIGN_SHARE))
    job.progress("Counting errors", 1, 2)
    unseen = unless_opaque(_UNSEEN, job.estimator)
    return replace(tested(job.fitted(model)), assumptions=(unseen,))


def tested(job: FittedJob) -> Finding:
    """Return what unseen rows show about a model, with its predictions for them."""
    predicted = predictions(job.model, job.evidence)
    evidence = scored(job, predicted)
    return Finding(model=job.model, evidence=evidence, assumptions=(), predicted=predicted)


def scored(job: FittedJob, predicted: NDArray[Any] | None = None) -> dict[str, Any]:
    """Return the evidence that unseen rows give about a model."""
    rows = job.evidence
    predicted = predictions(job.model, rows) if predicted is None else predicted
    predicted, y = (job.scoring.decode(v) for v in (predicted, rows.y))
    lines = tally(y, predicted, rows.groups, job.loss, job.scoring)
    return tallied_evidence(lines, job.loss, job.scoring, job.seed)


def explain(evidence: Evidence) -> tuple[str, ...]:
    """Say how the model did on the evidence."""
    n, mean = evidence["n_evidence"], percent(inequalities.observed(evidence))
    if "n_errors" in evidence:
        k = evidence["n_errors"]
        return (f"The model was wrong on {k:,} of {counted(n, 'evidence row')} ({mean}).",)
    return (f"The mean of the {n:,} losses in the evidence was {mean} of the largest possible.",)


def _terms(evidence: Evidence) -> dict[str, float]:
    spread = {"variance": evidence["variance"]} if "variance" in evidence else {}
    return {"observed": inequalities.observed(evidence), **spread}


ROUTE = Route(
    name="holdout",
    method="holdout",
    theorem=inequalities.THEOREMS["binomial"],
    covers="any model",
    recognises=lambda model: True,
    run=_run,
    recount=lambda job, evidence: scored(job),
    trained_on=lambda job, evidence: job.design,
    bound=inequalities.upper,
    explain=explain,
    terms=_terms,
    resized=inequalities.resized,
    serves=any_loss,
    breaks_down=True,
)
