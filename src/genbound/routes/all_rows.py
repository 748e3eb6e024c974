"""Training on every row and counting errors on the same rows, as uniform bounds allow."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier
from sklearn.utils import check_array

from genbound.data.split import Rows
from genbound.models.fitting import failures, train, transformed
from genbound.models.parts import Step, last_step, preprocessing_and_last
from genbound.models.preprocessing import Reading
from genbound.results.assumption import Assumption
from genbound.results.errors import NotApplicableError
from genbound.results.text import counted, percent
from genbound.routes import fitted_preprocessing
from genbound.routes.freezing import declared_labels, prepare
from genbound.routes.route import Evidence, Finding, FittedJob, Job

DESCRIBED = Assumption(
    "model-described",
    "checked",
    "The model is of a type that genbound reads, and what was read reproduces its predictions on "
    "the evidence rows.",
)


@dataclass(frozen=True)
class Seen:
    """A fitted model taken apart, with some rows as its last step sees them."""

    preprocessing: list[Step]
    last: BaseEstimator
    # A matrix of floats, dense or CSR. It may hold NaN, which trees accept.
    X: Any
    y: NDArray[Any]
    wrong: NDArray[np.bool_]
    # The columns whose type holds nothing but True and False, if no preprocessing comes between.
    n_flags: int

    @classmethod
    def of(cls, model: BaseEstimator, rows: Rows) -> "Seen":
        """Ask the whole model first, which explains any rows that it cannot take."""
        wrong = failures(model, rows)
        preprocessing, last = preprocessing_and_last(model)
        X = transformed(preprocessing, rows.X)
        n_flags = 0 if preprocessing else _n_flags(X)
        X = check_array(X, accept_sparse="csr", dtype=np.float64, ensure_all_finite=False)
        return cls(preprocessing, last, X, rows.y, wrong, n_flags)

    def counts(self, errors: NDArray[np.bool_]) -> dict[str, Any]:
        """Count the rows that the description or the model itself gets wrong."""
        return {"n_errors": int((errors | self.wrong).sum()), "n_evidence": len(errors)}


def trained(job: Job, *, freeze: bool) -> tuple[BaseEstimator, tuple[Assumption, ...]]:
    """Train on every row. With `freeze`, the preprocessing is fitted on design rows instead."""
    prepared = prepare(job, 0) if freeze else None
    job.progress("Training", 0, 1)
    if prepared is None:
        model = train(job.estimator, job.split.design() + job.split.evidence())
    else:
        model = prepared.model(train(prepared.learner, prepared.training))
    if type(last_step(model)) is DummyClassifier:
        raise NotApplicableError(
            "Only one class has enough rows to train on. Add rows of the other classes, or use "
            "method='holdout'."
        )
    return model, prepared.assumptions if prepared else (labels_of(model),)


def labels_of(model: BaseEstimator) -> Assumption:
    """Return what must be assumed of a model that took its classes from the evidence."""
    return declared_labels(last_step(model).classes_)


def errors_in_words(evidence: Evidence) -> str:
    """Say how many evidence rows count as errors."""
    k, n = evidence["n_errors"], evidence["n_evidence"]
    return (
        f"The model was wrong, or within rounding of it, on {k:,} of "
        f"{counted(n, 'evidence row')} ({percent(k / n)}), which it was also trained on."
    )


@dataclass(frozen=True, kw_only=True)
class Reader:
    """How to train one kind of model on every row, and collect evidence about it.

    Attributes
    ----------
    check
        Refuses a last step, fitted or not, by its type and settings.
    read
        Gives the evidence. It is shown the preprocessing only if the class has to absorb it.
    """

    reading: Reading
    check: Callable[[BaseEstimator], None]
    read: Callable[[Seen, FittedJob], dict[str, Any]]
    assumptions: tuple[Assumption, ...] = ()

    def run(self, job: Job) -> Finding:
        self.check(last_step(job.estimator))
        freeze = fitted_preprocessing.should_freeze(job, self.reading)
        model, assumptions = trained(job, freeze=freeze)
        return self._finding(job.fitted(model), freeze, assumptions)

    def check_fitted(self, model: BaseEstimator) -> None:
        steps, last = preprocessing_and_last(model)
        self.check(last)
        fitted_preprocessing.absorbed(steps, self.reading)

    def run_fitted(self, job: FittedJob) -> Finding:
        return self._finding(job, False, (labels_of(job.model),))

    def recount(self, job: FittedJob, evidence: Evidence) -> Evidence:
        # Without design rows, no preprocessing can have been frozen.
        frozen = bool(evidence["frozen_front"] and len(job.design))
        return self._finding(job, frozen, ()).evidence

    def _finding(self, job: FittedJob, frozen: bool, given: tuple[Assumption, ...]) -> Finding:
        self.check(last_step(job.model))
        steps = [] if frozen else preprocessing_and_last(job.model)[0]
        assumptions = (*given, *fitted_preprocessing.absorbed(steps, self.reading), DESCRIBED)
        seen = replace(Seen.of(job.model, job.evidence), preprocessing=steps)
        evidence = {**self.read(seen, job), "frozen_front": frozen}
        return Finding(
            model=job.model, evidence=evidence, assumptions=assumptions + self.assumptions
        )


def _n_flags(X: Any) -> int:
    if isinstance(X, pd.DataFrame):
        return sum(kind == np.dtype(bool) for kind in X.dtypes)
    return int(X.shape[1]) if getattr(X, "dtype", None) == np.dtype(bool) else 0
