"""Walking the parts of a composite estimator: listing, unwrapping and naming them."""

import inspect
import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from genbound.models.kinds import is_exactly
from genbound.models.wrappers import RowByRow

# Code and plain data that bring no rows of their own, and that a clone resets.
_KNOWN_PACKAGES = {
    *("builtins", "collections", "datetime", "decimal", "fractions", "functools", "genbound"),
    *("joblib", "numpy", "pandas", "pathlib", "scipy", "sklearn"),
}


def parts(thing: Any) -> Iterator[Any]:
    """Yield `thing` and every setting nested in it, a search's grid and splitter included."""
    yield thing
    if isinstance(thing, FrozenEstimator | type):
        return
    if hasattr(thing, "get_params"):
        thing = thing.get_params(deep=False)
    if isinstance(thing, partial):
        thing = [thing.func, thing.args, thing.keywords]
    if isinstance(thing, np.ndarray) and thing.dtype == object:
        thing = list(thing.flat)
    if isinstance(thing, Mapping):
        thing = list(thing.values())
    if isinstance(thing, list | tuple):
        for item in thing:
            yield from parts(item)


def already_fitted(part: Any) -> Any:
    """Return the estimator behind a frozen step or a bound method, else None."""
    if isinstance(part, FrozenEstimator):
        return part.estimator
    owner = getattr(part, "__self__", None)
    return owner if isinstance(owner, BaseEstimator) else None


def is_foreign(part: Any) -> bool:
    """Say whether a part is code from outside, or an object whose class is."""
    owner = part if inspect.isroutine(part) or isinstance(part, type) else type(part)
    return (getattr(owner, "__module__", None) or "").partition(".")[0] not in _KNOWN_PACKAGES


def is_search(part: Any) -> bool:
    """Say whether a part is one of scikit-learn's searches, which predict as their winner does."""
    own = type(part).__module__.startswith("sklearn.model_selection._search")
    return own and hasattr(part, "refit") and is_exactly(part, {type(part)})


def search_winner(fitted: BaseEstimator) -> BaseEstimator:
    """Replace each fitted search by its winner, so that a clone does not search again."""
    if type(fitted) is RowByRow:
        return search_winner(fitted.estimator)
    if is_search(fitted) and hasattr(fitted, "best_estimator_"):
        return search_winner(fitted.best_estimator_)
    if is_exactly(fitted, {Pipeline}):
        steps = [(name, search_winner(step)) for name, step in fitted.steps]
        return Pipeline(**{**fitted.get_params(deep=False), "steps": steps})
    return fitted


def n_searched(fitted: BaseEstimator) -> int:
    """Count the settings among which the searches that `search_winner` replaces could choose."""
    if is_search(fitted) and hasattr(fitted, "best_estimator_"):
        # From scikit-learn 1.10, a halving search lists only its last round in `cv_results_`.
        tried = getattr(fitted, "all_cv_results_", fitted.cv_results_)["params"]
        n_tried: int = max([len(tried), *getattr(fitted, "n_candidates_", ())])
        return n_tried * n_searched(fitted.best_estimator_)
    if type(fitted) is Pipeline:
        return math.prod(n_searched(step) for _, step in fitted.steps)
    return 1


def describe(fitted: BaseEstimator) -> str:
    """Name a model by its steps: 'SVC after StandardScaler, PCA'."""
    model = search_winner(fitted)
    if snapshots := getattr(model, "snapshots", None):
        return f"a random one of {len(snapshots)} snapshots of {describe(snapshots[-1])}"
    if not isinstance(model, Pipeline):
        return type(model).__name__
    *earlier, last = (describe(step) for _, step in model.steps if hasattr(step, "fit"))
    return f"{last} after {', '.join(earlier)}" if earlier else last
