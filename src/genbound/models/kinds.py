"""Recognising a model by its exact type and settings. Anything else may predict in its own way."""

import inspect
import re
from collections.abc import Collection
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import SVC, NuSVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from genbound.models.known import NODE_FIELDS, NODE_KINDS, SETTINGS
from genbound.results.errors import InputError, NotApplicableError

SVCS = {NuSVC, SVC}
TREES = {DecisionTreeClassifier, ExtraTreeClassifier}

_KNOWN = {
    kind: {
        name: (sign == "=", words.split("|") if sign else [])
        for name, sign, words in re.findall(r"(\w+)([+=]?)(\S*)", settings)
    }
    for kinds, settings in SETTINGS.items()
    for kind in kinds.split()
}
_WAY_OUT = "method='holdout', which does not read the model"


def is_exactly(model: Any, kinds: Collection[type]) -> bool:
    """Say whether a model has one of these very types, known settings, and no replaced method."""
    kind = type(model)
    if kind not in kinds or any(callable(getattr(kind, name, None)) for name in vars(model)):
        return False
    own = kind.__module__.startswith("genbound.")
    return own or (kind.__name__ in _KNOWN and not _unknown_setting(model))


def require_exactly(model: Any, kinds: Collection[type]) -> None:
    """Refuse any model but one of these very types with known settings and all its own methods."""
    if not is_exactly(model, kinds):
        refuse_unknown_settings(model)
        plain = " or ".join(sorted(kind.__name__ for kind in kinds))
        raise NotApplicableError(
            f"This {type(model).__name__} is not a plain {plain}. A subclass, or a model with a "
            "replaced method, may predict in its own way. Use the plain estimator, or "
            "method='holdout'."
        )


def refuse_unknown_settings(*models: Any) -> None:
    """Name the setting for which `is_exactly` turns one of these down, if a setting is why."""
    for model in models:
        if reason := _unknown_setting(model):
            if hasattr(model, "_parameter_constraints") and not hasattr(model, "n_features_in_"):
                _refuse_mistakes(model)
            raise NotApplicableError(f"genbound cannot read this {type(model).__name__}: {reason}.")


def known_nodes(nodes: NDArray[Any], model: Any) -> NDArray[Any]:
    """Return a tree's array of nodes, unless one may do more than compare with a threshold."""
    for name in nodes.dtype.names or ():
        if name not in NODE_FIELDS:
            unknown = f"the field {name!r}"
        elif name in NODE_KINDS and (odd := np.setdiff1d(nodes[name], NODE_KINDS[name])).size:
            unknown = f"{name}={odd[0]}"
        else:
            continue
        raise NotApplicableError(
            f"genbound cannot read this {type(model).__name__}: its nodes have {unknown}, so they "
            f"may do more than compare a feature with a threshold. Use {_WAY_OUT}."
        )
    return nodes


def _refuse_mistakes(model: Any) -> None:
    """A value that scikit-learn itself turns down is bad input, under any method."""
    try:
        model._validate_params()
    except ValueError as error:
        raise InputError(str(error)) from error


def _unknown_setting(model: Any) -> str | None:
    kind = type(model)
    known = _KNOWN.get(kind.__name__)
    if known is None or not kind.__module__.startswith("sklearn."):
        return None
    for name in _setting_names(kind.__init__):
        value = getattr(model, name, None)
        # Even at its default: a release may add a setting in order to change what is done.
        if name not in known:
            return (
                f"it does not know the setting {name}, which may change the model at any value. "
                f"Use a newer genbound, an older scikit-learn, or {_WAY_OUT}"
            )
        closed, words = known[name]
        if (closed or isinstance(value, str)) and words != ["*"] and str(value) not in words:
            other = f"{name}={' or '.join(words)}" if closed else f"another {name}"
            return f"no theorem here covers {name}={value!r:.60}. Use {other}, or {_WAY_OUT}"
    return None


@cache
def _setting_names(constructor: Any) -> list[str]:
    return list(inspect.signature(constructor).parameters)[1:]
