"""Checks on the arguments that several layers take."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from genbound.results.errors import InputError
from genbound.results.text import listed

_LARGEST_COUNT = 10**18


def check_delta(delta: object) -> float:
    """Return `delta` as a float, or refuse it."""
    if isinstance(delta, Real) and 0 < (value := float(delta)) < 1:
        return value
    raise InputError(
        f"delta must be a number strictly between 0 and 1; got {delta!r}. "
        "It is the chance that the bound is wrong: use 0.05 for 95% confidence."
    )


def check_n_candidates(n_candidates: object) -> int:
    """Return the number of models tried on the same rows, or refuse it."""
    if isinstance(n_candidates, Integral) and int(n_candidates) >= 1:
        return int(n_candidates)
    raise InputError(
        f"The number of candidates must be a whole number, 1 or more; got {n_candidates!r}. "
        "Count every model, method and seed that you try on these rows."
    )


def whole(name: str, value: Any, least: int = 1, *, default: int | None = None) -> int:
    """Return a count as a Python integer, which cannot overflow. None takes any default."""
    if value is None and default is not None:
        return default
    if not (is_number(value) and least <= value <= _LARGEST_COUNT and value == int(value)):
        raise InputError(f"{name} must be a whole number from {least} to 1e18; got {value!r:.60}.")
    return int(value)


def finite(name: str, value: Any, default: float | None = None) -> float:
    """Return a finite number. None takes any default."""
    if value is None and default is not None:
        return default
    if not (is_number(value) and math.isfinite(value)):
        raise InputError(f"{name} must be a finite number; got {value!r:.60}.")
    return float(value)


def positive(
    name: str, value: object, default: float | None = None, *, zero: bool = False
) -> float:
    """Return a finite number above 0, or from 0 if `zero`. None takes any default."""
    number = finite(name, value, default)
    if value is not None and (number < 0 or (number == 0 and not zero)):
        raise InputError(f"{name} must be {'0 or more' if zero else 'above 0'}; got {value!r}.")
    return number


def real(name: str, value: Any, *, positive: bool = False) -> float:
    """Return a finite number that is not negative, with one message for every fault."""
    if not (is_number(value) and 0 <= value < math.inf) or (positive and value == 0):
        rule = "above 0" if positive else "of at least 0"
        raise InputError(f"{name} must be a finite number {rule}; got {value!r:.60}.")
    return float(value)


def flag(name: str, value: Any) -> bool:
    """Return True or False, and refuse whatever merely converts to one."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False; got {value!r:.60}.")
    return bool(value)


def as_seed(random_state: Any) -> int:
    """Return a whole number that stands for `random_state`. For None it is a fresh one."""
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    if isinstance(random_state, Integral) and int(random_state) >= 0:
        return int(random_state)
    raise InputError(f"The seed must be a whole number, 0 or more; got {random_state!r}.")


def one_of(name: str, value: object, options: Collection[str], hint: str = "") -> str:
    """Return a setting that must be one of a few words."""
    if not isinstance(value, str) or value not in options:
        raise InputError(f"{name} must be one of {listed(options)}{hint}; got {value!r:.60}.")
    return value


def is_number(value: Any) -> bool:
    """Say whether a value is a real number, which True and False are not."""
    return isinstance(value, Real) and not isinstance(value, bool)
