"""Freezing the preprocessing and the classes on design rows, for theorems that need them fixed."""

import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags

from genbound.data.split import Rows
from genbound.models.adapters.base import fresh
from genbound.models.fitting import (
    explained_refusals,
    predicts_numbers,
    transformed,
    with_fixed_ties,
)
from genbound.models.parts import Step, describe, joined, preprocessing_and_last, unless_opaque
from genbound.results.assumption import Assumption
from genbound.results.errors import NotApplicableError
from genbound.results.text import counted, listed
from genbound.routes.route import FittedJob, Job

# Preprocessing needs some rows to learn from, even where the theorem itself needs none.
PREPROCESSING_SHARE = 0.1
_MOST_SHARE_FOR_CLASSES = 0.8

_FROZEN = Assumption(
    "frozen-preprocessing",
    "enforced",
    "The preprocessing was fitted on design rows alone, and then frozen.",
)
_LABELS_FROM_DESIGN = Assumption(
    "label-set",
    "enforced",
    "The classes are those of the design rows. A row of any other class counts as an error.",
)


def declared_labels(classes: NDArray[Any]) -> Assumption:
    """Return what must be assumed when the classes were read from the evidence."""
    return Assumption(
        "label-set",
        "assumed",
        f"The classes ({listed(classes)}) belong to the problem: any other sample would have "
        "given the same ones.",
    )


@dataclass(frozen=True, kw_only=True)
class Prepared:
    """A job whose preprocessing is frozen, so that only the last step remains to be trained.

    Its rows hold the preprocessing's output: a matrix of floats, dense or CSR. They are finite, or
    NaN if the last step takes that. Only `evidence` and `training` may be used to read evidence,
    and no choice may follow from them unpaid.
    """

    learner: BaseEstimator
    preprocessing: list[Step]
    design: Rows
    evidence: Rows
    # The sorted classes that may be trained on, or None for regression.
    classes: NDArray[Any] | None
    assumptions: tuple[Assumption, ...]
    # The names of the columns, if the last step is given them as they are.
    names: NDArray[Any] | None = None

    def known(self, rows: Rows) -> NDArray[np.bool_]:
        """Mark the rows that may be trained on. The others must count as failures."""
        if self.classes is None:
            return np.ones(len(rows), dtype=bool)
        return np.isin(rows.y, self.classes)

    @property
    def training(self) -> Rows:
        """The design rows, then the evidence rows of known classes, in their shuffled order."""
        return self.design + self.evidence[self.known(self.evidence)]

    def model(self, fitted: BaseEstimator) -> BaseEstimator:
        """Put the frozen preprocessing before a fitted last step."""
        if self.names is not None and "n_features_in_" in vars(fitted):
            # It was trained on a bare matrix, and will be asked about data frames.
            fitted = copy.copy(fitted)
            fitted.feature_names_in_ = self.names
        return with_fixed_ties(joined(self.preprocessing, fitted))


def prepare(job: Job, design_share: float) -> Prepared:
    """Fit the estimator's preprocessing on the design rows, and fix the split.

    The design rows are at least `design_share` of the table, which may be 0. They grow if there
    is preprocessing to fit, and until they hold two classes.
    """
    steps, learner = preprocessing_and_last(job.estimator)
    design = job.split.design(max(design_share, PREPROCESSING_SHARE if steps else 0))
    classifies = not predicts_numbers(learner)
    while classifies and len(design) and len(np.unique(design.y)) < 2:
        share = 2 * len(design) / job.split.n_rows
        if share > _MOST_SHARE_FOR_CLASSES:
            raise NotApplicableError(
                f"The {counted(len(design), 'design row')} hold one class only. Add rows of the "
                "other classes, or use method='holdout'."
            )
        design = job.split.design(share)

    preprocessing = [(name, fresh(step)) for name, step in steps]
    if preprocessing:
        job.progress("Fitting the preprocessing", 0, 1)
        with explained_refusals(job.estimator, f"be trained on {counted(len(design), 'row')}"):
            joined(preprocessing, "passthrough").fit(design.X, design.y)
    allow_nan = get_tags(learner).input_tags.allow_nan
    rows = _features(
        preprocessing, design + job.split.evidence(), job.estimator, allow_nan=allow_nan
    )

    assumptions = [unless_opaque(_FROZEN, steps)] if preprocessing else []
    classes = np.unique(design.y if len(design) else rows.y) if classifies else None
    if classes is not None:
        assumptions.append(_LABELS_FROM_DESIGN if len(design) else declared_labels(classes))
    return Prepared(
        learner=fresh(learner),
        preprocessing=preprocessing,
        design=rows[: len(design)],
        evidence=rows[len(design) :],
        classes=classes,
        assumptions=tuple(assumptions),
        names=None if preprocessing else _names(design[:0].X),
    )


def freeze_preprocessing(job: Job, design_share: float) -> Prepared:
    """Do as `prepare`, but train on every class, and leave a bare model's rows as they are."""
    steps, learner = preprocessing_and_last(job.estimator)
    if steps:
        prepared = prepare(job, design_share)
        kept = tuple(a for a in prepared.assumptions if a.name != "label-set")
        return replace(prepared, classes=None, assumptions=kept)
    return Prepared(
        learner=fresh(learner),
        preprocessing=[],
        design=job.split.design(design_share),
        evidence=job.split.evidence(),
        classes=None,
        assumptions=(),
    )


def _names(X: Any) -> NDArray[Any] | None:
    names = list(getattr(X, "columns", ()))
    return np.array(names, dtype=object) if names and all(type(n) is str for n in names) else None


def opened(job: FittedJob) -> tuple[BaseEstimator, Rows, Rows]:
    """Return a fitted model's last step, and the design and evidence rows as it sees them."""
    preprocessing, last = preprocessing_and_last(job.model)
    rows = _features(preprocessing, job.design + job.evidence, job.model, allow_nan=False)
    return last, rows[: len(job.design)], rows[len(job.design) :]


def _features(
    preprocessing: list[Step], rows: Rows, model: BaseEstimator, *, allow_nan: bool
) -> Rows:
    """Pass rows through fitted preprocessing, and return them as a matrix of floats."""
    with explained_refusals(model, "read some of the rows"):
        Z = transformed(preprocessing, rows.X)
        Z = sparse.csr_matrix(Z, dtype=float) if sparse.issparse(Z) else np.asarray(Z, dtype=float)
    if Z.ndim != 2 or Z.shape[0] != len(rows):
        raise NotApplicableError(
            f"This method needs a table of numbers, but {describe(model)} is given shape "
            f"{Z.shape} for {counted(len(rows), 'row')}. Reshape it, or use method='holdout'."
        )
    cells = Z.data if sparse.issparse(Z) else Z
    if np.isinf(cells).any() or (not allow_nan and np.isnan(cells).any()):
        raise NotApplicableError(
            f"This method needs finite numbers, but {describe(model)} is given NaN or infinity. "
            "Put an imputer in front of it in a Pipeline, or use method='holdout'."
        )
    return Rows(Z, rows.y, np.arange(len(rows)))
