"""Training on every row and counting errors on the same rows, as uniform bounds allow."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypedDict, TypeVar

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
from genbound.routes.route import Counted, FittedJob, Job, Trained, scaled

DESCRIBED = Assumption(
    "model-described",
    "checked",
    "The model is of a type that genbound reads, and what was read reproduces its predictions on "
    "the evidence rows.",
)


class Errors(Counted):
    """The evidence rows that count as errors."""

    n_errors: int


class Frozen(TypedDict):
    """Whether the preprocessing was fitted on design rows alone."""

    frozen_front: bool


_E = TypeVar("_E", bound=Errors)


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

    def counts(self, errors: NDArray[np.bool_]) -> Errors:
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


def resized(evidence: _E, n: int) -> _E:
    """Forecast errors that grow in step with the rows."""
    grown = copy.copy(evidence)
    grown["n_evidence"], grown["n_errors"] = n, scaled(evidence["n_errors"], evidence, n)
    return grown


def errors_in_words(evidence: Errors) -> str:
    """Say how many evidence rows count as errors."""
    k, n = evidence["n_errors"], evidence["n_evidence"]
    return (
        f"The model was wrong, or within rounding of it, on {k:,} of "
        f"{counted(n, 'evidence row')} ({percent(k / n)}), which it was also trained on."
    )


@dataclass(frozen=True, kw_only=True)
class Trainer:
    """How to train one kind of model on every row, where its class may absorb the preprocessing.

    Attributes
    ----------
    reading
        How the model reads its columns, which decides the steps that its class absorbs.
    check
        Refuses a last step, fitted or not, by its type and settings.
    """

    reading: Reading
    check: Callable[[BaseEstimator], None]
    assumptions: tuple[Assumption, ...] = ()

    def train(self, job: Job) -> Trained[Frozen]:
        self.check(last_step(job.estimator))
        freeze = fitted_preprocessing.should_freeze(job, self.reading)
        model, assumptions = trained(job, freeze=freeze)
        return self._trained(model, freeze, assumptions)

    def accept(self, job: FittedJob) -> Trained[Frozen]:
        return self._trained(job.model, False, (labels_of(job.model),))

    def check_fitted(self, model: BaseEstimator) -> None:
        self._absorbed(model, frozen=False)

    def seen(self, job: FittedJob, plan: Frozen) -> Seen:
        """Take the model apart. Its preprocessing is shown only if the class has to absorb it."""
        frozen = confirmed(job, plan)["frozen_front"]
        self._absorbed(job.model, frozen=frozen)
        seen = job.once(seen_by_last_step)
        return replace(seen, preprocessing=[]) if frozen else seen

    def _trained(
        self, model: BaseEstimator, frozen: bool, given: tuple[Assumption, ...]
    ) -> Trained[Frozen]:
        assumptions = (*given, *self._absorbed(model, frozen=frozen), DESCRIBED, *self.assumptions)
        return Trained(model=model, plan={"frozen_front": frozen}, assumptions=assumptions)

    def _absorbed(self, model: BaseEstimator, *, frozen: bool) -> tuple[Assumption, ...]:
        steps, last = preprocessing_and_last(model)
        self.check(last)
        return fitted_preprocessing.absorbed([] if frozen else steps, self.reading)


def confirmed(job: FittedJob, plan: Frozen) -> Frozen:
    """Without design rows, no preprocessing can have been frozen, whatever a saved run says."""
    return {"frozen_front": bool(plan["frozen_front"] and len(job.design))}


def seen_by_last_step(job: FittedJob) -> Seen:
    """Take a job's model apart, on the evidence rows."""
    return Seen.of(job.model, job.evidence)


def _n_flags(X: Any) -> int:
    if isinstance(X, pd.DataFrame):
        return sum(kind == np.dtype(bool) for kind in X.dtypes)
    return int(X.shape[1]) if getattr(X, "dtype", None) == np.dtype(bool) else 0
