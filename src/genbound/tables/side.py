"""The columns that no model reads but the checks do: identifiers and dates."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from genbound.data.cells.dates import as_moments, looks_like_dates, readable_days
from genbound.data.cells.text import read_categories
from genbound.data.identifiers import is_named_as_identifier, is_named_as_unit
from genbound.results.errors import InputError
from genbound.tables.formats.blocks import Block, RowNumbers
from genbound.tables.formats.grid import Grid


def read_side(grid: Grid, among: Sequence[int], rows: RowNumbers) -> dict[str, NDArray[Any]]:
    """Return these data rows of each column that is named as an identifier, or holds dates.

    It takes a pass of its own, up to the last of the rows. What cannot be read is passed over.
    """
    if not len(among) or not len(rows):
        return {}
    with suppress(InputError, pa.ArrowException):
        first = next(grid.blocks(among))
        dated = {i for i, cells in zip(among, first, strict=True) if looks_like_dates(cells)}
        wanted = [i for i in among if i in dated or _is_named(grid.header[i])]
        return {
            grid.names[i]: as_moments(readable_days(cells))
            if i in dated
            else read_categories(cells)
            for i, cells in zip(wanted, _cells(grid, wanted, rows), strict=True)
        }
    if not (half := len(among) // 2):
        return {}
    return read_side(grid, among[:half], rows) | read_side(grid, among[half:], rows)


def side_frame(columns: dict[str, NDArray[Any]], n_rows: int) -> pd.DataFrame:
    """Return a frame that has its rows even if it has no column."""
    return pd.DataFrame(columns, index=pd.RangeIndex(n_rows), copy=False)


def _is_named(name: str) -> bool:
    return is_named_as_identifier(name) or is_named_as_unit(name)


def _cells(grid: Grid, wanted: list[int], rows: RowNumbers) -> Block:
    if not wanted:
        return []
    blocks = []
    for numbers, block in grid.batches(wanted, every_row=True):
        blocks.append(block)
        if numbers[-1] >= rows[-1]:
            break
    return [pa.concat_arrays(parts).take(rows - 1) for parts in zip(*blocks, strict=True)]
