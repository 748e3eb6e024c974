"""A copy of a linear classifier whose weights are small whole multiples of a power of two."""

import copy
import math

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.svm import LinearSVC

from genbound.models.kinds import SVCS
from genbound.models.linear import LinearModel
from genbound.results.types import Floats

_DOUBLE_DIGITS = 53


def rounded(model: BaseEstimator, linear: LinearModel, n_digits: int) -> BaseEstimator:
    """Return a copy whose largest weight keeps `n_digits` binary digits, and the rest its step."""
    table = _table(linear)
    step = math.ldexp(1, math.frexp(np.abs(table).max())[1] - n_digits)
    most = 2**n_digits - 1
    table = np.clip(np.round(table / step), -most, most) * step
    if type(model) in SVCS:
        # A machine predicts from its support vectors, so its weights need another home.
        twin, shape = LinearSVC(), table[:, :-1].shape
        for name in {"classes_", "n_features_in_", "feature_names_in_"} & set(vars(model)):
            setattr(twin, name, copy.copy(getattr(model, name)))
    else:
        twin, shape = copy.deepcopy(model), model.coef_.shape
    twin.coef_, twin.intercept_ = table[:, :-1].reshape(shape).copy(), table[:, -1].copy()
    return twin


def digits_of(linear: LinearModel) -> tuple[int, int, int]:
    """Return the number of weights, those that are not 0, and the digits that the largest needs.

    Digits are counted from the largest power of two that divides every weight.
    """
    table = _table(linear)
    mantissas, exponents = np.frexp(table[table != 0])
    if not mantissas.size:
        return table.size, 0, 1
    whole = np.ldexp(mantissas, _DOUBLE_DIGITS).astype(np.int64)
    last_digits = exponents - _DOUBLE_DIGITS + np.log2(whole & -whole).astype(int)
    return table.size, mantissas.size, int(exponents.max() - last_digits.min())


def _table(linear: LinearModel) -> Floats:
    return np.column_stack([linear.weights, linear.intercepts])
