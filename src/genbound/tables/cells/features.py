"""Deciding whether a column holds numbers, dates or categories."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from genbound.data.cells.dates import read_dates
from genbound.data.cells.numbers import MOSTLY, as_numbers, share_meant_as_numbers, strict_numbers
from genbound.data.cells.text import NO_FEATURE, read_categories, share_matching, trimmed
from genbound.data.identifiers import rises
from genbound.results.text import quoted
from genbound.tables.schema import Kind

_WITH_UNIT = r"^-?\d[\d.,]* ?[\pL°/²³]{1,5}$"
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?")
# Spaces, also those of no width, and quotes around a word.
_PADDING = re.compile(r"""[\s\u200b-\u200f\u2060\ufeff]|^['"]|['"]$""")
_FEW_CATEGORIES = 20


@dataclass(frozen=True)
class Feature:
    """A column's values, and why it may be of less use than its owner expects."""

    values: NDArray[Any]
    kind: Kind
    date_layout: str | None = None
    doubt: str | None = None


def read_feature(
    name: str, cells: pa.Array | NDArray[np.float64], rows: NDArray[np.intp], mark: str | None
) -> Feature:
    """Read a column whose kind is not known.

    A column of numbers that cannot all be read is refused. Taken for categories, it would give a
    model that ignores most of it.
    """
    if isinstance(cells, np.ndarray):
        return Feature(cells, "number", doubt=_doubt_about_numbers(cells))
    # Most columns of text have no digit, which spares them the slower questions.
    digits = share_matching(cells.unique().cast(pa.string()), "[0-9]") > 0
    if digits and (dates := read_dates(name, cells, rows)):
        return Feature(dates[0], "date", dates[1], "dates, read as days since 1970")
    share = share_meant_as_numbers(cells) if digits else 0
    if share >= MOSTLY or not as_numbers(cells.unique(), mark)[1].any():
        otherwise = f" If it holds categories, pass --text {quoted(name)}."
        return read_feature(name, strict_numbers(name, cells, rows, mark, otherwise), rows, mark)
    values, doubt = read_categories(cells), None
    if share >= 0.5:
        doubt = "numbers mixed with text, so read as categories"
    elif digits and share_matching(trimmed(cells, NO_FEATURE), _WITH_UNIT) >= MOSTLY:
        doubt = "numbers with letters or units, so read as categories"
    return Feature(values, "text", doubt=doubt or _doubt_about_words(values))


def spelled_alike(words: Iterable[str]) -> list[list[str]]:
    """Return the groups of words that differ only in case, padding, a final dot or final zeros."""
    groups: dict[object, list[str]] = {}
    for word in words:
        folded = _PADDING.sub("", unicodedata.normalize("NFKC", word).casefold()).rstrip(".")
        key = Decimal(word) if _PLAIN.fullmatch(word) else folded
        groups.setdefault(key, []).append(word)
    return [group for group in groups.values() if len(group) > 1]


def _doubt_about_numbers(values: NDArray[np.float64]) -> str | None:
    if np.isnan(values).all():
        return "empty"
    if rises(values):
        return "whole numbers that rise with every row. Pass --drop for a serial number"
    return None


def _doubt_about_words(values: NDArray[Any]) -> str | None:
    words = [word for word in pd.unique(values) if word is not None]
    if len(words) > max(_FEW_CATEGORIES, len(values) / 2):
        return "free text or names. Only a text that repeats exactly can teach the model anything"
    if spelled_alike(words):
        return "some categories differ only in spelling, and were kept apart"
    return None
