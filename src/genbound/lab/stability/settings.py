"""Changing an estimator's settings by their short names."""

import math
from collections.abc import Mapping
from typing import Any

from sklearn.base import BaseEstimator, clone
from sklearn.preprocessing import PolynomialFeatures

from genbound.data.split import Rows
from genbound.models.fitting import explained_refusals
from genbound.models.pipelines import joined, preprocessing_and_last
from genbound.results.arguments import whole
from genbound.results.errors import InputError
from genbound.results.text import listed, quoted

_ALIASES = {"lambda": ("lam", "alpha")}
_MOST_CELLS = 10**8


def as_settings(settings: object) -> dict[str, Any]:
    """Return a copy of the settings that a user gave, or refuse them."""
    if settings is None:
        return {}
    if not isinstance(settings, Mapping):
        raise InputError(f"settings must be a dict, such as {{'lam': 0.1}}; got {settings!r:.60}.")
    return dict(settings)


def with_settings(estimator: BaseEstimator, settings: Mapping[str, Any]) -> BaseEstimator:
    """Return a clone with these settings. A name need not say which step it belongs to."""
    changed = clone(estimator)
    for name, value in settings.items():
        changed.set_params(**{_full_name(changed, name): value})
    return changed


def _full_name(estimator: BaseEstimator, name: str) -> str:
    known = estimator.get_params()
    if name in known:
        return name
    short = {full: full.rpartition("__")[2] for full in known}
    found: list[str] = [full for full in known if short[full] in _ALIASES.get(name, (name,))]
    if len(found) > 1:
        raise InputError(
            f"Several steps have a setting {quoted(name)}. Say which: {listed(found)}."
        )
    if not found:
        options = preprocessing_and_last(estimator)[1].get_params()
        raise InputError(
            f"The model has no setting called {quoted(name)}. Choose from "
            f"{listed(dict.fromkeys(short.get(full, full) for full in options), 30)}."
        )
    return found[0]


def with_powers(preset: BaseEstimator, degree: Any, rows: Rows) -> BaseEstimator:
    """Return a preset whose last step sees every product of up to `degree` encoded columns."""
    front, last = preprocessing_and_last(preset)
    degree = whole("degree", degree)
    with explained_refusals(preset, "read the rows"):
        width = clone(joined(front, "passthrough")).fit_transform(rows.X).shape[1]
    if math.comb(width + degree, degree) * len(rows) > _MOST_CELLS:
        raise InputError(
            f"Polynomials of degree {degree} in {width:,} columns would not fit in memory. Lower "
            "the degree, or leave out columns."
        )
    return joined([*front, ("powers", PolynomialFeatures(degree, include_bias=False))], last)
