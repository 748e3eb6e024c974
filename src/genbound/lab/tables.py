"""Columns of numbers as text for a terminal, and as plain data for JSON."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from genbound.results.quantity import Quantity
from genbound.results.text import number_toward, printable, tabulated

_DIRECTIONS = {"upper": 1, "expectation": 1, "lower": -1}
_LONGEST = 10


def written(value: Any, direction: int = 0) -> str:
    """Write one cell in three digits. A bound is rounded so that it stays true."""
    if isinstance(value, Quantity):
        return written(value.value, _DIRECTIONS.get(value.kind, 0))
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, int | float | np.number):
        text = number_toward(value, direction, digits=3)  # type: ignore[arg-type]
        return text if len(text) <= _LONGEST else f"{float(text.replace(',', '')):.3g}"
    return "-" if value is None else printable(str(value))


def aligned(columns: Mapping[str, Sequence[Any]]) -> str:
    """Set columns under their names: words to the left, numbers to the right."""
    cells = [[name, *map(written, values)] for name, values in columns.items()]
    sides = ("l" if all(isinstance(v, str) for v in values) else "r" for values in columns.values())
    return tabulated(list(zip(*cells, strict=True)), "".join(sides), "  ")


def as_data(value: Any) -> Any:
    """Return what JSON can hold. A number that is not finite becomes None."""
    if isinstance(value, Quantity):
        value = {f.name: getattr(value, f.name) for f in fields(value) if f.name != "witness"}
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): as_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_data(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)
