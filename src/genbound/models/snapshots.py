"""The predictor that progressive validation certifies, and the step from a snapshot to the next."""

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_regressor
from sklearn.utils import get_tags

from genbound.data.frames import indexable, shape_of, take
from genbound.models.adapters.base import outputs
from genbound.models.fitting import transformed, with_fixed_ties
from genbound.models.parts import preprocessing_and_last, with_last


class RandomSnapshot(BaseEstimator):  # type: ignore[misc]
    """Answers each row with a snapshot drawn afresh, in proportion to `block_sizes`.

    It takes no seed. With one, every call or every process would repeat the same draws, and a
    caller who predicts one row at a time would always get the same snapshot.
    """

    def __init__(self, snapshots: list[BaseEstimator], block_sizes: list[int]) -> None:
        self.snapshots = snapshots
        self.block_sizes = block_sizes

    @property
    def classes_(self) -> Any:
        return np.unique(np.concatenate([snapshot.classes_ for snapshot in self.snapshots]))

    def predict(self, X: Any) -> Any:
        """Predict each row. The same row may get another answer next time."""
        X = indexable(X)
        shape = shape_of(X)
        if not shape or not shape[0]:
            return outputs(self.snapshots[0], X)
        odds = np.divide(self.block_sizes, sum(self.block_sizes))
        drawn = np.random.default_rng().choice(len(odds), size=shape[0], p=odds)
        rows = {i: np.flatnonzero(drawn == i) for i in np.unique(drawn)}
        answers = [np.ravel(outputs(self.snapshots[i], take(X, at))) for i, at in rows.items()]
        return np.concatenate(answers)[np.argsort(np.concatenate(list(rows.values())))]

    def score(self, X: Any, y: Any) -> float:
        """Return the accuracy of one round of predictions, or a regressor's R squared."""
        return float((RegressorMixin if is_regressor(self) else ClassifierMixin).score(self, X, y))

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.snapshots[-1])

    def __sklearn_is_fitted__(self) -> bool:
        return True


def updated(snapshot: BaseEstimator, X: Any, y: NDArray[Any]) -> BaseEstimator | None:
    """Return a copy that has also learnt these rows by `partial_fit`, or None if it cannot."""
    preprocessing, last = preprocessing_and_last(snapshot)
    if not hasattr(last, "partial_fit") or not np.isin(y, getattr(last, "classes_", y)).all():
        return None
    twin = copy.deepcopy(last)
    try:
        twin.partial_fit(transformed(preprocessing, X), y)
    except ValueError:
        # Some settings, such as early stopping, rule it out.
        return None
    return with_fixed_ties(with_last(snapshot, twin))
