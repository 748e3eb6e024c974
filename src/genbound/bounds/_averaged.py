"""Numbers that hold only on average over seeds, and remember it."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from genbound.results.quantity import Quantity


def _marking(method: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda self, other: averaged(method(self, other))


class _Float(float):
    # A stability is often scaled for another loss before it is used.
    __add__ = __radd__ = _marking(float.__add__)
    __mul__ = __rmul__ = _marking(float.__mul__)
    __truediv__ = _marking(float.__truediv__)


class _Entry(np.float64):
    """One number out of an `_Array`."""


class _Array(np.ndarray[Any, Any]):
    __getitem__ = _marking(np.ndarray.__getitem__)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        plain = np.asarray(array)
        return averaged(plain if plain.ndim else plain[()])

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def averaged(value: Any) -> Any:
    """Mark a float or an array of floats, which still works as one. Leave anything else alone."""
    if isinstance(value, np.ndarray):
        return value.view(_Array) if value.dtype == np.float64 else value
    if isinstance(value, float):
        return _Entry(value) if isinstance(value, np.float64) else _Float(value)
    return value


def _is_marked(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_is_marked, value))
    return isinstance(value, _Float | _Entry | _Array)


def warn_if_averaged(name: str, value: Any) -> None:
    """Warn the caller of a high-probability bound, which `may_overflow` wraps."""
    if _is_marked(value):
        warnings.warn(
            f"{name} holds only on average over seeds, so this bound certifies no trained model. "
            "Use it in stable_erm_excess, or give sgd_single_run the betas of the run that "
            "happened. If the number holds for every seed, pass it through float() or "
            "numpy.asarray().",
            stacklevel=4,
        )


def enough_on_average(value: Any) -> Any:
    """Let a `Quantity` that holds in expectation pass as an upper bound."""
    if isinstance(value, Quantity):
        return replace(value, kind="upper") if value.kind == "expectation" else value
    if getattr(value, "dtype", None) == np.dtype(object):
        return enough_on_average(value.tolist())
    return [*map(enough_on_average, value)] if isinstance(value, list | tuple) else value
