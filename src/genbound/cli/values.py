"""Flags' values, taken as they were typed."""

import math
from collections.abc import Sequence
from decimal import Decimal
from functools import reduce
from operator import or_
from types import NoneType
from typing import Any, Literal, TypeAlias, get_args

from cyclopts import Token, convert

from genbound.results.text import quoted

Seed: TypeAlias = int | Literal["random"]


def random_state(seed: Seed) -> int | None:
    """Return what `--seed` stands for in Python."""
    return None if seed == "random" else seed


def as_typed(kind: Any, tokens: Sequence[Token]) -> Any:
    """Convert a value. Left to itself, the parser reads `none` as no value, and 2.4 as 2."""
    if NoneType in get_args(kind):
        kind = reduce(or_, (each for each in get_args(kind) if each is not NoneType))
    value = convert(kind, tokens)
    for token, each in zip(tokens, value if isinstance(value, list) else [value], strict=False):
        typed = token.value.lower()
        if isinstance(each, float) and math.isnan(each):
            raise ValueError(f"{token.keyword} must be a number; got {quoted(token.value)}.")
        if type(each) is int and "x" not in typed and {*typed} & {*".e"} and Decimal(typed) != each:
            raise ValueError(f"{token.keyword} must be a whole number; got {quoted(token.value)}.")
    return value
