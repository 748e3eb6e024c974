"""Deciding, from its parts, whether an estimator can be certified and what must be assumed."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from genbound.models.cloning import refuse_memory
from genbound.models.parts import already_fitted, is_foreign, parts
from genbound.results.assumption import Assumption
from genbound.results.errors import InputError, NotApplicableError
from genbound.results.text import listed

NO_SCORES = (
    "A score is not evidence. Cross-validation scores, best_score_ and oob_score_ come from other "
    "models than the final one, or from rows that shaped it. Pass the estimator and its rows to "
    "certify, or the predictions for unseen rows to certify_predictions."
)

_HELD_CODE = ("_score_func", "pyfunc", "_skl_callbacks")
_CLASS_SETTINGS = ("class_weight", "class_prior", "priors", "constant", "outlier_label")
_KEYWORDS = ("balanced", "balanced_subsample", "most_frequent")


def predicts_numbers(estimator: Any) -> bool:
    """Say whether an estimator is a regressor."""
    return any(_is_trainable(part) and is_regressor(part) for part in _contenders(estimator))


def check_trainable(estimator: Any) -> None:
    """Refuse what cannot be trained afresh on a subset of the rows and then predict."""
    if isinstance(estimator, type):
        raise InputError(f"Pass an instance, not a class: write {estimator.__name__}().")
    if not any(map(_is_trainable, _contenders(estimator))):
        raise InputError(
            f"{type(estimator).__name__} is not a scikit-learn classifier or regressor. Pass "
            "one, a Pipeline that ends in one, a search over one, or the name of a preset."
        )
    for part in parts(estimator):
        if _is_trainable(fitted := already_fitted(part)):
            raise NotApplicableError(
                f"A fitted {type(fitted).__name__} inside the estimator cannot be retrained, so "
                "it may have seen the rows that would serve as evidence. Pass it as an ordinary "
                "step, without FrozenEstimator."
            )
        if getattr(part, "refit", None) is False and not hasattr(part, "predict"):
            raise InputError(f"This {type(part).__name__} keeps no model. Set refit=True.")
    refuse_memory(estimator)
    if get_tags(estimator).input_tags.pairwise:
        raise NotApplicableError(
            "A precomputed kernel or distance matrix ties every row to all the others. Pass the "
            "features, and give the kernel or metric by name or as a function."
        )


def require_fitted(model: Any) -> None:
    """Refuse what cannot predict yet."""
    if isinstance(model, Real | np.ndarray | Mapping):
        raise InputError(NO_SCORES)
    if isinstance(model, type) or not hasattr(model, "predict"):
        raise InputError(
            f"{type(model).__name__} is not a fitted model with a predict method. Pass one, or "
            "pass its predictions to certify_predictions."
        )
    # Outside code need not mark a fitted state in scikit-learn's way.
    if type(model).__module__.startswith(("sklearn.", "genbound.learners.")):
        try:
            check_is_fitted(model)
        except NotFittedError:
            raise InputError(
                f"This {type(model).__name__} is not fitted. Fit it first, or pass it to certify, "
                "which trains it."
            ) from None


def refuse_class_settings(estimator: BaseEstimator) -> None:
    """Refuse settings that refer to classes, for an estimator that will be given codes."""
    found = []
    for part in parts(estimator):
        settings = part if isinstance(part, Mapping) else getattr(part, "__dict__", {})
        for key, value in settings.items():
            harmless = value is None or (isinstance(value, str) and value in _KEYWORDS)
            if str(key).rpartition("__")[2] in _CLASS_SETTINGS and not harmless:
                found.append(key)
    if found:
        raise InputError(
            f"scikit-learn cannot take these labels as they are, so {listed(found)} cannot refer "
            "to them. Convert the labels to whole numbers or text."
        )


def opaque_parts(estimator: Any) -> list[str]:
    """Name the parts that cloning may not reset: fitted steps, and code from other packages."""
    names = []
    for part in parts(estimator):
        # A scorer, a vectorised function or a callback brings code that no setting shows.
        inner = [getattr(part, "__dict__", {}).get(name) for name in _HELD_CODE]
        for each in (part, *parts(inner)):
            if (fitted := already_fitted(each)) is not None:
                names.append(f"a fitted {type(fitted).__name__}")
            elif is_foreign(each):
                names.append(getattr(each, "__name__", type(each).__name__))
    return list(dict.fromkeys(names))


def unless_opaque(assumption: Assumption, estimator: Any) -> Assumption:
    """Leave to the user a promise about training, if some part may have learnt elsewhere."""
    return replace(assumption, status="assumed") if opaque_parts(estimator) else assumption


def _contenders(estimator: Any) -> list[Any]:
    """Return what may do the predicting. A search may hold its models in its grid only."""
    if _is_trainable(estimator) or not hasattr(estimator, "refit"):
        return [estimator]
    return list(parts(estimator))


def _is_trainable(part: Any) -> bool:
    is_estimator = hasattr(part, "fit") and hasattr(part, "__sklearn_tags__")
    if not is_estimator or isinstance(part, type):
        return False
    return bool(is_classifier(part) or is_regressor(part))
