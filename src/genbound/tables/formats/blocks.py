"""Runs of rows, held as columns, and leaving out the rows that are only layout."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from genbound.data.cells.numbers import is_number
from genbound.results.errors import InputError
from genbound.results.text import counted, listed

Block = list[pa.Array]
RowNumbers = NDArray[np.intp]
NumberedBlock = tuple[RowNumbers, Block]

_CELLS_PER_BLOCK = 200_000
_SUMMARY = re.compile(
    r"(?i)((grand |sub)?totals?|sum|summe|gesamt|somme|totale|average|avg|mean|median|mittelwert"
    r"|moyenne|std|stdev):?"
)


def blocks_of(rows: Iterable[Sequence[str | None]], wanted: Sequence[int]) -> Iterator[Block]:
    """Turn rows of equal length into blocks of the wanted columns."""
    rest = iter(rows)
    for first in rest:
        columns = list(zip(first, *islice(rest, _CELLS_PER_BLOCK // len(first)), strict=True))
        yield [pa.array(columns[i], pa.string()) for i in wanted]


def numbered(blocks: Iterator[Block]) -> Iterator[NumberedBlock]:
    """Pair each block with the numbers of its data rows, counting from 1."""
    first = 1
    for block in blocks:
        if n_rows := len(block[0]):
            yield np.arange(first, first + n_rows), block
        first += n_rows


def only_cases(
    blocks: Iterator[NumberedBlock], header: list[str], notes: list[str]
) -> Iterator[NumberedBlock]:
    """Leave out empty rows and closing totals, adding to `notes`, and refuse a second header."""
    for rows, block in _without_summary(filter(None, map(_without_empty_rows, blocks)), notes):
        again = _rows_equal_to(block, header)
        if again.any() and not all(is_number(name) for name in header if name):
            raise InputError(
                f"Data row {rows[again.argmax()]} repeats the header. Keep one header, at the "
                "top, or pass --header no if the first row is data."
            )
        yield rows, block


def _without_summary(blocks: Iterator[NumberedBlock], notes: list[str]) -> Iterator[NumberedBlock]:
    # The last block alone may be too short to tell a total from a category such as "Average".
    held: list[NumberedBlock] = []
    for following in blocks:
        if len(held) == 2:
            yield held.pop(0)
        held.append(following)
    if not held:
        return
    rows = np.concatenate([rows for rows, _ in held])
    block = [pa.concat_arrays(parts) for parts in zip(*(block for _, block in held), strict=True)]
    words: list[str] = []
    while len(rows) > 1:
        column = next(c for c in block if not _equal(c[-1:], "")[0])
        word = column[-1].as_py().strip()
        if not _SUMMARY.fullmatch(word) or _equal(column, word).sum() > 1:
            break
        words.insert(0, word)
        rows, block = rows[:-1], [column[:-1] for column in block]
    if words:
        notes.append(
            f"Left out {counted(len(words), 'row')} of totals at the end: {listed(words)}."
        )
    yield rows, block


def _without_empty_rows(numbered_block: NumberedBlock) -> NumberedBlock | None:
    rows, block = numbered_block
    empty = _rows_equal_to(block, [""] * len(block))
    if not empty.any():
        return numbered_block
    return None if empty.all() else (rows[~empty], [column.filter(~empty) for column in block])


def _rows_equal_to(block: Block, cells: Sequence[str]) -> NDArray[np.bool_]:
    """Compare each row with `cells`. As a rule, the first column settles it."""
    equal = np.ones(len(block[0]), dtype=bool)
    for column, cell in zip(block, cells, strict=True):
        equal &= _equal(column, cell)
        if not equal.any():
            break
    return equal


def _equal(column: pa.Array, cell: str) -> NDArray[np.bool_]:
    equal = pc.equal(pc.utf8_trim_whitespace(column), cell).fill_null(not cell)
    return np.asarray(equal, dtype=bool)
