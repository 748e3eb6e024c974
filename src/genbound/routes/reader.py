"""Running a route whose class absorbs preprocessing, for an unfitted or a fitted model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from sklearn.base import BaseEstimator

from genbound.models.pipelines import last_step, preprocessing_and_last
from genbound.models.preprocessing import Reading
from genbound.results.assumption import Assumption
from genbound.routes import absorbing
from genbound.routes.all_rows import DESCRIBED, Seen, labels_of, trained
from genbound.routes.route import Evidence, Finding, FittedJob, Job


@dataclass(frozen=True, kw_only=True)
class Reader:
    """How to train one kind of model with its front on every row, and collect evidence about it.

    Attributes
    ----------
    check
        Refuses a last step, fitted or not, by its type and settings.
    read
        Gives the evidence. It is shown the front only if the class has to absorb it.
    """

    reading: Reading
    check: Callable[[BaseEstimator], None]
    read: Callable[[Seen, FittedJob], dict[str, Any]]
    assumptions: tuple[Assumption, ...] = ()

    def run(self, job: Job) -> Finding:
        self.check(last_step(job.estimator))
        freeze = absorbing.should_freeze(job, self.reading)
        model, assumptions = trained(job, freeze=freeze)
        return self._finding(job.fitted(model), freeze, assumptions)

    def check_fitted(self, model: BaseEstimator) -> None:
        front, last = preprocessing_and_last(model)
        self.check(last)
        absorbing.absorbed(front, self.reading)

    def run_fitted(self, job: FittedJob) -> Finding:
        return self._finding(job, False, (labels_of(job.model),))

    def recount(self, job: FittedJob, evidence: Evidence) -> Evidence:
        # Without design rows, no front can have been frozen.
        frozen = bool(evidence["frozen_front"] and len(job.design))
        return self._finding(job, frozen, ()).evidence

    def _finding(self, job: FittedJob, frozen: bool, given: tuple[Assumption, ...]) -> Finding:
        self.check(last_step(job.model))
        front = [] if frozen else preprocessing_and_last(job.model)[0]
        assumptions = (*given, *absorbing.absorbed(front, self.reading), DESCRIBED)
        seen = replace(Seen.of(job.model, job.evidence), front=front)
        evidence = {**self.read(seen, job), "frozen_front": frozen}
        return Finding(
            model=job.model, evidence=evidence, assumptions=assumptions + self.assumptions
        )
