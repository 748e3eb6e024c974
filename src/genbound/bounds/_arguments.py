"""Checks and shapes for the arguments of the pure bounds."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from genbound.results.errors import InputError
from genbound.results.quantity import Quantity
from genbound.results.types import Floats

# A float for scalar arguments, else an array of their broadcast shape.
Bound: TypeAlias = float | Any

# The allowances for rounding are tested against high-precision values up to here.
MOST_ROWS = 10**10
# A delta closer to 1 would drown in those allowances. Lowering it is safe.
_LARGEST_LOG_DELTA = -1e-9


def reals(name: str, value: ArrayLike) -> Floats:
    """Return `value` as floats, refusing anything that is not a number."""
    try:
        array = np.asarray(value)
        for cell in array.flat if array.dtype == object else ():
            _refuse_unproven(name, cell)
        if value is not None and array.dtype.kind in "iufO":
            return array.astype(np.float64)
    except InputError:
        raise
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{name} must be a number or an array of numbers; got {value!r:.60}.")


def _refuse_unproven(name: str, value: object) -> None:
    """A `Quantity` converts to a float, which would drop the label that says what it is worth."""
    if isinstance(value, Quantity) and not value.certifiable:
        raise InputError(
            f"{name} must be exact or an upper bound; got a Quantity of kind {value.kind!r}. Pass "
            "its .value to calculate anyway. The result then certifies no model."
        )
    if isinstance(value, Quantity) and value.delta:
        raise InputError(
            f"{name} is wrong with a chance of {value.delta:g}, which this bound would not count. "
            "Pass its .value, and lower delta by as much."
        )


def require(name: str, values: Floats, good: NDArray[np.bool_], rule: str) -> None:
    """Refuse the first value that is not `good`. Comparisons with NaN are never good."""
    if not good.all():
        raise InputError(f"{name} must be {rule}; got {values[~good].flat[0]:.12g}.")


def counts(name: str, value: ArrayLike, least: int = 0) -> Floats:
    """Return whole numbers as floats, which hold them exactly."""
    array = reals(name, value)
    require(name, array, array == np.floor(array), "a whole number of rows, not a rate")
    in_range = (array >= least) & (array <= MOST_ROWS)
    require(name, array, in_range, f"between {least} and {MOST_ROWS:,}")
    return array


def log_level(delta: ArrayLike | None, log_delta: ArrayLike | None) -> Floats:
    """Return ln(delta) from whichever of the two was given."""
    if delta is not None and log_delta is None:
        level = reals("delta", delta)
        rule = "strictly between 0 and 1 (0.05 gives 95% confidence)"
        require("delta", level, (level > 0) & (level < 1), rule)
        return np.asarray(np.minimum(np.log(level), _LARGEST_LOG_DELTA))
    if log_delta is not None and delta is None:
        level = reals("log_delta", log_delta)
        require("log_delta", level, (level < 0) & np.isfinite(level), "negative and finite")
        return np.asarray(np.minimum(level, _LARGEST_LOG_DELTA))
    raise InputError("Give exactly one of delta and log_delta.")


def flatten(*arrays: Floats) -> tuple[tuple[int, ...], list[Floats]]:
    """Broadcast the arrays; return their common shape and each as a vector."""
    try:
        spread = np.broadcast_arrays(*arrays)
    except ValueError:
        shapes = ", ".join(str(array.shape) for array in arrays)
        raise InputError(f"The arguments' shapes do not broadcast together: {shapes}.") from None
    return spread[0].shape, [array.ravel() for array in spread]


def shaped(values: Floats, shape: tuple[int, ...]) -> Bound:
    """Undo `flatten`."""
    return values.reshape(shape) if shape else float(values[0])
