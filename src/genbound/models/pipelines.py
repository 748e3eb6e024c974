"""Taking a model apart into its preprocessing and its last step."""

from collections import Counter
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

from genbound.data.frames import indexable, shape_of, take
from genbound.models.kinds import is_exactly
from genbound.models.parts import search_winner
from genbound.models.ties import preprocessing_meets_ties

Step: TypeAlias = tuple[str, Any]


def preprocessing_and_last(model: BaseEstimator) -> tuple[list[Step], BaseEstimator]:
    """Return the named steps that transform the rows, and the step that predicts.

    Nested pipelines are flattened, and a fitted search stands for its winner. A subclass of
    `Pipeline` may predict in its own way, so it counts as a single step.
    """
    *preprocessing, (_, last) = _flattened("model", search_winner(model))
    return [(name, step) for name, step in preprocessing if step not in (None, "passthrough")], last


def last_step(model: BaseEstimator) -> BaseEstimator:
    """Return the step that predicts."""
    return preprocessing_and_last(model)[1]


def transformed(preprocessing: list[Step], X: Any) -> Any:
    """Pass rows through fitted steps, one at a time if their ties could depend on the batch."""
    if (
        not preprocessing_meets_ties(preprocessing)
        or (n_rows := shape_of(X := indexable(X))[0]) < 2
    ):
        return _through(preprocessing, X)
    with threadpool_limits(1):
        rows = [_through(preprocessing, take(X, i)) for i in np.arange(n_rows)[:, None]]
    return sparse.vstack(rows) if sparse.issparse(rows[0]) else np.vstack(rows)


def _through(preprocessing: list[Step], X: Any) -> Any:
    for _, step in preprocessing:
        X = step.transform(X)
    return X


def with_last(model: BaseEstimator, last: BaseEstimator) -> BaseEstimator:
    """Return a model that shares the preprocessing of `model`, and ends in `last`."""
    preprocessing = preprocessing_and_last(model)[0]
    return joined(preprocessing, last, _flattened("model", search_winner(model))[-1][0])


def joined(preprocessing: list[Step], last: BaseEstimator, name: str = "model") -> BaseEstimator:
    """Return the steps as one model."""
    steps = [*preprocessing, (name, last)]
    uses = Counter(name for name, _ in steps)
    named = [(f"{n}-{i}" if uses[n] > 1 else n, step) for i, (n, step) in enumerate(steps)]
    return Pipeline(named) if preprocessing else last


def _flattened(name: str, model: Any) -> list[Step]:
    if not is_exactly(model, {Pipeline}):
        return [(name, model)]
    return [step for inner in model.steps for step in _flattened(*inner)]
