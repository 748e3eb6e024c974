"""Training a user's estimator on some rows."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier

from genbound.data.split import Rows
from genbound.models.cloning import fresh
from genbound.models.parts import describe
from genbound.models.ties import with_fixed_ties
from genbound.models.vetting import predicts_numbers
from genbound.results.errors import InputError, NotApplicableError
from genbound.results.text import counted

# Estimators that split their rows by class can refuse a class smaller than this.
_RARE_BELOW = 10

# How scikit-learn's estimators turn data down.
_REFUSALS = (ValueError, IndexError)
_REMEDIES = {
    "must hold numbers": "Mark a missing number with NaN or None.",
    "out of bounds": (
        "It is given a shuffled part of the rows, so it cannot use folds listed by position, and "
        "must accept categories that it has not seen."
    ),
    "out-of-bounds": "It is given a shuffled part of the rows, so give cv as a number of folds.",
    "toarray": "Or choose an estimator that takes sparse input.",
    "NaN": "Put an imputer in front of it in a Pipeline, or use a preset.",
    "unknown categor": "Give the encoder handle_unknown='ignore'.",
    "could not convert": "Put an encoder for text in front of it in a Pipeline, or use a preset.",
}


def train(estimator: BaseEstimator, rows: Rows) -> BaseEstimator:
    """Fit a clone on `rows`. The result depends on no other row.

    Rare classes never stop the work. If the estimator refuses the rows, the rarest classes are
    left out in turn, and a single class gives a model that always predicts it. Rows of a class
    that the model lacks then count as errors.
    """
    if predicts_numbers(estimator):
        with explained_refusals(estimator, f"be trained on {counted(len(rows), 'row')}"):
            return with_fixed_ties(fresh(estimator).fit(rows.X, rows.y))
    return with_fixed_ties(_fit_classifier(estimator, rows))


def _fit_classifier(estimator: BaseEstimator, rows: Rows) -> BaseEstimator:
    X, y = rows.X, rows.y
    labels, classes, sizes = np.unique(y, return_inverse=True, return_counts=True)
    constant = DummyClassifier(strategy="most_frequent")
    if len(labels) == 1:
        return constant.fit(X, y)
    try:
        return fresh(estimator).fit(X, y)
    except _REFUSALS as error:
        refusal = error
    except TypeError as error:
        if sparse.issparse(X):
            raise _explained(estimator, "be trained on a sparse matrix", error) from error
        raise
    for size in np.unique(sizes[sizes < min(_RARE_BELOW, sizes.max())]):
        with suppress(*_REFUSALS):
            if (sizes > size).sum() > 1:
                common = rows[sizes[classes] > size]
                return fresh(estimator).fit(common.X, common.y)
            # A constant accepts anything, so first make sure that rarity was the trouble.
            fresh(estimator).fit(X, np.resize(labels, len(y)))
            return constant.fit(X, y)
    raise _explained(estimator, f"be trained on {counted(len(rows), 'row')}", refusal) from refusal


@contextmanager
def explained_refusals(estimator: BaseEstimator, action: str) -> Iterator[None]:
    """Turn scikit-learn's refusal of some data into one error with a remedy."""
    try:
        yield
    except NotApplicableError:
        raise
    except _REFUSALS as error:
        raise _explained(estimator, action, error) from error


def _explained(estimator: BaseEstimator, action: str, error: Exception) -> InputError:
    # A search quotes whole tracebacks, which end with the cause.
    lines = str(error).strip().splitlines() or [type(error).__name__]
    causes = [line for line in lines if "Error: " in line]
    cause = causes[-1] if causes else lines[0]
    remedy = next(
        (remedy for clue, remedy in _REMEDIES.items() if clue in cause),
        "Check that its settings suit the data and the number of rows.",
    )
    return InputError(f"{describe(estimator)} could not {action}: {cause.rstrip('.')}. {remedy}")
