"""A whole grid in memory. Columns of numbers are kept as floats, and never as text."""

from array import array
from collections.abc import Container, Sequence
from typing import TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from genbound.data.cells.numbers import as_numbers
from genbound.results.errors import InputError
from genbound.tables.formats.blocks import RowNumbers
from genbound.tables.formats.grid import Grid
from genbound.tables.limits import check_cells

Cells: TypeAlias = pa.Array | NDArray[np.float64]

NO_ROWS = "The file has a header but no rows. Add the data under it."


def collect(
    grid: Grid, wanted: Sequence[int], as_text: Container[int], *, every_row: bool = False
) -> tuple[RowNumbers, dict[int, Cells]]:
    """Return the data rows' numbers, and the wanted columns by position.

    A column comes as floats if each cell is a finite number or a gap, and else as it is in the
    file. A column whose first word comes late is read a second time.
    """
    # An array grows in place, where joining the batches would need the memory twice.
    floats = {i: array("d") for i in wanted if i not in as_text}
    chunks: dict[int, list[pa.Array]] = {i: [] for i in wanted if i in as_text}
    numbers: list[RowNumbers] = []
    for rows, block in grid.batches(wanted, every_row=every_row):
        check_cells(int(rows[-1]) * len(wanted))
        for i, cells in zip(wanted, block, strict=True):
            if i in floats:
                values, bad = as_numbers(cells, grid.decimal)
                if not bad.any() and not np.isinf(values).any():
                    floats[i].frombytes(values.tobytes())
                    continue
                del floats[i]
                if not numbers:
                    chunks[i] = []
            if i in chunks:
                chunks[i].append(cells)
        numbers.append(rows)
    if not numbers:
        raise InputError(NO_ROWS)
    columns: dict[int, Cells] = {i: np.frombuffer(values) for i, values in floats.items()}
    for i in list(chunks):
        try:
            columns[i] = pa.concat_arrays(chunks.pop(i))
        except pa.ArrowInvalid as error:
            raise InputError(
                f"Column {i + 1} holds more than the limit of 2 GB of text. Pass --drop {i + 1}."
            ) from error
    if late := [i for i in wanted if i not in columns]:
        columns |= collect(grid, late, set(late), every_row=every_row)[1]
    pa.default_memory_pool().release_unused()
    return np.concatenate(numbers), columns


def only(cells: Cells, kept: NDArray[np.bool_]) -> Cells:
    """Return the cells of some rows. If that is all of them, nothing is copied."""
    if kept.all():
        return cells
    return cells[kept] if isinstance(cells, np.ndarray) else cells.filter(kept)
