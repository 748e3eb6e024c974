"""What a description says about some rows, and the refusal of a model that departs from it."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from genbound.results.errors import NotApplicableError
from genbound.results.types import Floats


@dataclass(frozen=True)
class Decisions:
    """The class of each row, and whether it stands however the arithmetic is rounded."""

    labels: NDArray[Any]
    sure: NDArray[np.bool_]

    @classmethod
    def of_scores(cls, scores: Floats, rounding: Any, classes: NDArray[Any]) -> "Decisions":
        """Let the largest score win. A single score favours the second class if it is positive.

        `rounding` bounds the error of all the scores of a row.
        """
        if scores.shape[1] == 1:
            scores = np.pad(scores, ((0, 0), (1, 0)))
        second, first = np.sort(scores, axis=1)[:, -2:].T
        return cls(classes[scores.argmax(axis=1)], first - second > 2 * rounding)

    @classmethod
    def of_duels(cls, scores: Floats, rounding: Any, classes: NDArray[Any]) -> "Decisions":
        """Let each pair of classes vote. A positive score is a vote for the second of the two.

        The first class with the most votes wins.
        """
        pairs = np.transpose(list(combinations(range(len(classes)), 2)))
        first, second = np.eye(len(classes))[pairs]
        votes = (scores < 0) @ first + (scores >= 0) @ second
        return cls(classes[votes.argmax(axis=1)], (np.abs(scores) > rounding).all(axis=1))

    def errors(self, y: NDArray[Any]) -> NDArray[np.bool_]:
        """Mark the rows that are wrong, or so near a boundary that rounding could decide."""
        return np.asarray(~self.sure | (self.labels != y))

    def confirmed(self, model: BaseEstimator, X: Any) -> "Decisions":
        """Return the decisions, unless the model departs from one that is sure."""
        if (self.sure & (own_predictions(model, X) != self.labels)).any():
            raise not_reproduced(model)
        return self


def single_labels(model: BaseEstimator) -> NDArray[Any]:
    """Return the classes of a fitted model, which must choose one of several for each row."""
    if isinstance(model.classes_, list) or len(model.classes_) < 2:
        raise not_single_labels(model)
    return np.asarray(model.classes_)


def not_single_labels(model: BaseEstimator) -> NotApplicableError:
    """Return the refusal of a model that gives a row several labels, or knows only one."""
    return NotApplicableError(
        f"This {type(model).__name__} does not choose one of two or more classes for each row. "
        "Train it on a single column of labels with at least two classes."
    )


def own_predictions(model: BaseEstimator, X: Any, method: str = "predict") -> NDArray[Any]:
    """Ask a last step about a bare matrix, although it may have been fitted on named columns."""
    if not X.shape[0]:
        return np.empty(0)
    unnamed = copy.copy(model)
    vars(unnamed).pop("feature_names_in_", None)
    return np.asarray(getattr(unnamed, method)(X))


def not_reproduced(model: BaseEstimator) -> NotApplicableError:
    """Return the refusal of a model that does not predict as its coefficients say."""
    return NotApplicableError(
        f"The coefficients of this {type(model).__name__} do not reproduce its predictions. "
        "Fit it again and leave it unchanged, or use method='holdout'."
    )


@contextmanager
def known_layout() -> Iterator[None]:
    """Refuse a model that lacks an attribute which its reader expects."""
    try:
        yield
    except AttributeError as error:
        raise NotApplicableError(
            f"The model is not stored as genbound expects: {error}. Fit it again with this "
            "version of scikit-learn, or use method='holdout'."
        ) from error
