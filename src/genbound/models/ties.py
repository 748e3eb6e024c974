"""Keeping predictions that hinge on exact ties from depending on the batch.

Matrix products round differently for different batch sizes, and threads meet candidates in a
different order. Among repeated rows, that decides which of several tied neighbours is nearest,
and on which side of a histogram's bin edge a value falls. The errors counted on one large batch
would then not be those that the model makes on single rows.
"""

from typing import Any

from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.neighbors import (
    KNeighborsClassifier,
    KNeighborsRegressor,
    RadiusNeighborsClassifier,
    RadiusNeighborsRegressor,
)
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import (
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    RobustScaler,
    StandardScaler,
)

from genbound.learners import CondensedNeighbors, Medoids, Perceptron, RandomSubset
from genbound.models.encoding import TableEncoder
from genbound.models.kinds import is_exactly
from genbound.models.parts import already_fitted, parts, search_winner
from genbound.models.wrappers import RowByRow

# These work cell by cell, or only pass rows on, so a batch cannot change their rounding.
_CELL_BY_CELL = {
    ColumnTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    Pipeline,
    RandomSubset,
    RobustScaler,
    SimpleImputer,
    StandardScaler,
    TableEncoder,
}
_BINNING = (HistGradientBoostingClassifier, HistGradientBoostingRegressor)
_NEIGHBOURS = {
    KNeighborsClassifier,
    KNeighborsRegressor,
    RadiusNeighborsClassifier,
    RadiusNeighborsRegressor,
}
# Ties are common in these. They settle them row by row, but a step before them may not.
_SCHEMES = (CondensedNeighbors, Medoids, Perceptron)
# The transformers of these modules multiply matrices.
_PROJECTING = (
    "sklearn.cluster",
    "sklearn.cross_decomposition",
    "sklearn.decomposition",
    "sklearn.discriminant_analysis",
    "sklearn.kernel_approximation",
    "sklearn.random_projection",
)


def with_fixed_ties(fitted: BaseEstimator) -> BaseEstimator:
    """Make a model predict row by row if its ties could otherwise depend on the batch."""
    if type(fitted) is RowByRow:
        return fitted
    steps = _steps(search_winner(fitted))
    if any(map(_meets_ties, steps)) and not all(map(_ignores_the_batch, steps)):
        return RowByRow(fitted)
    # Other trees round their input to single precision, which hides the difference.
    bins = any(isinstance(step, _BINNING) for step in steps)
    if bins and any(type(step).__module__.startswith(_PROJECTING) for step in steps):
        return RowByRow(fitted)
    return fitted


def preprocessing_meets_ties(preprocessing: Any) -> bool:
    """Say whether some preprocessing could give a row other features alone than in a batch."""
    return any(map(_meets_ties, _steps(preprocessing)))


def _steps(thing: Any) -> list[BaseEstimator]:
    own = list(parts(thing))
    borrowed = parts([already_fitted(part) for part in own])
    return [part for part in (*own, *borrowed) if isinstance(part, BaseEstimator)]


def _meets_ties(step: BaseEstimator) -> bool:
    if isinstance(step, RandomSubset):
        # Its default is a scheme. Any other estimator is a step of its own.
        return step.estimator is None
    return (
        isinstance(step, _SCHEMES)
        or hasattr(step, "n_neighbors")
        or hasattr(step, "radius_neighbors")
    )


def _ignores_the_batch(step: BaseEstimator) -> bool:
    if is_exactly(step, _NEIGHBOURS):
        # A tree is searched once for each row. If this attribute goes, the slow way is taken.
        return getattr(step, "_fit_method", None) in {"ball_tree", "kd_tree"}
    return is_exactly(step, {*_CELL_BY_CELL, *_SCHEMES})
