"""Named columns of cells, in batches of rows: what every format but LIBSVM comes to.

In a text file or a sheet, the grid must first be found among titles, comments and totals.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import islice, pairwise, takewhile
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from genbound.data.cells.numbers import MOSTLY, NO_NUMBER, is_number
from genbound.results.errors import InputError
from genbound.results.text import counted, listed, quoted
from genbound.tables.limits import check_columns
from genbound.tables.options import Form

Block = list[pa.Array]
RowNumbers = NDArray[np.intp]
NumberedBlock = tuple[RowNumbers, Block]

_CELLS_PER_BLOCK = 200_000
_TOTAL = re.compile(
    r"(?i)((grand |sub)?totals?|sum|summe|gesamt|somme|totale|average|avg|mean|median|mittelwert"
    r"|moyenne|std|stdev):?"
)

N_SAMPLE_ROWS = 500
MOST_TITLE_ROWS = 100
_MOST_ROWS_TRIED = 10

# Enough to decide, and few enough to be quick on a very wide table.
_MOST_ROWS_COMPARED = 200
_MOST_COLUMNS_AT_EACH_END = 100


@dataclass(frozen=True)
class Hint:
    """What the caller expects: some column names in lower case, a header, a decimal comma."""

    names: frozenset[str]
    likely_header: bool
    likely_comma: bool = False


@dataclass(kw_only=True)
class Grid:
    """An open table. Its cells are text, or else numbers where the format says so.

    Attributes
    ----------
    header
        One name for each column, empty where the file gives none.
    blocks
        Given column positions, yields those columns for one run of rows after another.
    decimal
        The decimal mark of numbers that are written as text. None if the file does not show it.
    n_spare
        How many unnamed, empty columns end the table.
    categorical, row_index
        The positions of the columns that the file declares to be categories, or a row index.
    has_layout_rows
        Whether the format allows for rows that are only layout: empty rows and totals.
    facts
        What was decided about the file, for `genbound inspect`.
    """

    header: list[str]
    blocks: Callable[[Sequence[int]], Iterator[Block]]
    facts: dict[str, Any]
    decimal: str | None = "."
    n_spare: int = 0
    categorical: frozenset[int] = frozenset()
    row_index: frozenset[int] = frozenset()
    has_layout_rows: bool = False
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        check_columns(len(self.header))
        self.has_header = any(self.header)
        self.names = [name or f"column {i + 1}" for i, name in enumerate(self.header)]
        if repeated := [name for name, count in Counter(self.names).items() if count > 1]:
            raise InputError(
                f"The header repeats {listed(repeated)}. Give each column its own name, or pass "
                "--header no if that row is data."
            )

    def find(self, key: str) -> int:
        """Find a column by its name, else by its number, else by its name in another case."""
        key, names = key.strip(), self.names
        is_place = key.isdecimal() and len(key) < 10 and 1 <= int(key) <= len(names)
        if key in names:
            if is_place and names[int(key) - 1] != key:
                self.notes.append(
                    f"{key} was taken as the name of column {names.index(key) + 1}. For column "
                    f"{key}, give its name, {quoted(names[int(key) - 1])}."
                )
            return names.index(key)
        if is_place:
            return int(key) - 1
        # A header may be written as a comment.
        spellings = (key.casefold(), key.casefold().removeprefix("# "), f"#{key.casefold()}")
        alike = [i for i, name in enumerate(names) if name.casefold() in spellings]
        if len(alike) == 1:
            return alike[0]
        hint = "".join(f" Did you mean {quoted(n)}?" for n in get_close_matches(key, names, n=1))
        if len(names) == 1:
            remedy = f"The file has one column, {quoted(names[0])}. Pass --sep if it has more."
        elif self.has_header:
            remedy = f"Give a number from 1 to {len(names)}, or a name: {listed(names, 12)}."
        else:
            remedy = (
                f"The file seems to have no header, so give a number from 1 to {len(names)}, or "
                "pass --header yes."
            )
        raise InputError(f"There is no column {quoted(key)}.{hint} {remedy}")

    def batches(self, wanted: Sequence[int], *, every_row: bool = False) -> Iterator[NumberedBlock]:
        """Yield the data rows' numbers, counting from 1, and the wanted columns."""
        if every_row or not self.has_layout_rows:
            yield from _numbered(self.blocks(wanted))
            return
        batches = _numbered(self.blocks(range(len(self.names))))
        for rows, block in _data_rows(batches, self.header, self.notes):
            yield rows, [block[i] for i in wanted]


def blocks_of(rows: Iterable[Sequence[str | None]], wanted: Sequence[int]) -> Iterator[Block]:
    """Turn rows of equal length into blocks of the wanted columns."""
    rest = iter(rows)
    for first in rest:
        columns = list(zip(first, *islice(rest, _CELLS_PER_BLOCK // len(first)), strict=True))
        yield [pa.array(columns[i], pa.string()) for i in wanted]


def _numbered(blocks: Iterator[Block]) -> Iterator[NumberedBlock]:
    """Pair each block with the numbers of its data rows, counting from 1."""
    first = 1
    for block in blocks:
        if n_rows := len(block[0]):
            yield np.arange(first, first + n_rows), block
        first += n_rows


def _data_rows(
    blocks: Iterator[NumberedBlock], header: list[str], notes: list[str]
) -> Iterator[NumberedBlock]:
    """Leave out empty rows and closing totals, adding to `notes`, and refuse a second header."""
    for rows, block in _without_totals(filter(None, map(_without_empty_rows, blocks)), notes):
        again = _rows_equal_to(block, header)
        if again.any() and not all(is_number(name) for name in header if name):
            raise InputError(
                f"Data row {rows[again.argmax()]} repeats the header. Keep one header, at the "
                "top, or pass --header no if the first row is data."
            )
        yield rows, block


def _without_totals(blocks: Iterator[NumberedBlock], notes: list[str]) -> Iterator[NumberedBlock]:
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
        if not _TOTAL.fullmatch(word) or _equal(column, word).sum() > 1:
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


@dataclass(frozen=True)
class Layout:
    """Where a table starts. Positions count the rows that were looked at."""

    header: list[str]
    first_data_row: int
    titles: list[str]
    n_spare: int
    shifted: bool

    def grid(
        self, blocks: Callable[[Sequence[int]], Iterator[Block]], decimal: str | None, **facts: str
    ) -> Grid:
        """Return the table under the header, with a note on what was passed over."""
        grid = Grid(
            header=self.header,
            blocks=blocks,
            decimal=decimal,
            n_spare=self.n_spare,
            # pandas and R write their row index first, without a name.
            row_index=frozenset(range(next((i for i, name in enumerate(self.header) if name), 0))),
            has_layout_rows=True,
            facts={**facts, "decimal": decimal or ".", "header": any(self.header)},
        )
        if self.titles:
            grid.notes.append(
                f"Passed over {counted(len(self.titles), 'line')} above the table, starting with "
                f"{quoted(self.titles[0])}. If that is wrong, pass --skip."
            )
        if self.shifted:
            grid.notes.append(
                "The rows have one cell more than the header, so the first was taken for a row "
                "name, as R writes it. If that is wrong, add the missing name to the header."
            )
        return grid


def is_comment(line: str) -> bool:
    """Say whether a line starts as comments do."""
    return line.lstrip().startswith(("# ", "##", "% ", "// ", "```")) or line.strip() in ("#", "%")


def find_layout(
    rows: list[list[str]], lines: Sequence[int], width: int, form: Form, hint: Hint
) -> Layout:
    """Find the table of this `width`. `rows` are not blank, and `lines` numbers them."""
    rows = [[unicodedata.normalize("NFC", cell.strip()) for cell in row] for row in rows]
    top = 0 if form.skip is not None else _first_row(rows, width, hint)
    body = [row for row in rows[top + 1 :] if len(row) == width]
    first = _uncommented(rows[top], width)
    if form.header is not None:
        has_header = form.header == "yes"
    else:
        has_header = _is_header(_fitted(first, body, width) or first, body, hint, lines[top])
    header = [""] * width
    if has_header:
        if (fitted := _fitted(first, body, width)) is None:
            raise _wrong_length(lines[top], len(first), width)
        header = fitted
        if form.header is None and body:
            _refuse_second_header(body, lines[top + 1])
    else:
        body = [first, *body] if len(first) == width else body
        # Only a header can tell a title from a broken row.
        for row, line in zip(rows[:top], lines, strict=False):
            if not is_comment(" ".join(row)) and (_n_filled(row) > 2 or any(map(is_number, row))):
                raise _wrong_length(line, len(row), width)
    used = [i for i in range(width) if header[i] or any(row[i] for row in body)]
    titles = [" ".join(filter(None, row)) for row in rows[:top]]
    shifted = has_header and header[0] != first[0]
    return Layout(header, top + has_header, titles, width - 1 - max(used, default=0), shifted)


def _first_row(rows: list[list[str]], width: int, hint: Hint) -> int:
    """Return the position of the header, or without one of the first data row."""
    fullest = max((_n_filled(row) for row in rows if len(row) == width), default=0)
    top = [_uncommented(row, width) for row in rows[:MOST_TITLE_ROWS]]
    named = {
        i: _n_filled(row)
        for i, row in enumerate(takewhile(lambda row: not any(map(is_number, row)), top))
        if hint.names & set(map(str.casefold, row)) and 2 * _n_filled(row) > fullest
    }
    if named:
        return max(named, key=named.__getitem__)
    for i, row in enumerate(top):
        body = [below for below in rows[i + 1 :] if len(below) == width]
        comment = is_comment(" ".join(rows[i]))
        if (comment and len(row) != width) or _fitted(row, body, width) is None:
            continue
        if not comment and _n_filled(row) >= fullest:
            return i
        # A comment, or a row with gaps, is a title if a row of names comes below it.
        lone_word = width > 2 and not any(row[1:]) and not is_number(row[0])
        if not lone_word and not _names_follow(body, 0 if comment else _n_filled(row)):
            return i
    return 0


def _names_follow(body: list[list[str]], n_filled: int) -> bool:
    """Say whether the next row with more cells than this is a header."""
    fuller = (i for i, row in enumerate(body[:MOST_TITLE_ROWS]) if _n_filled(row) > n_filled)
    return any(
        _is_header(body[i], body[i + 1 :], Hint(frozenset(), False), None)
        for i in islice(fuller, _MOST_ROWS_TRIED)
        if not any(map(is_number, body[i]))
    )


def _uncommented(row: list[str], width: int) -> list[str]:
    """Remove the `# ` that NumPy puts before a header. In `# of rooms`, it is part of a name."""
    if row[0] == "#" and len(row) == width + 1:
        return row[1:]
    return row if row[0].startswith("# of ") else [row[0].removeprefix("# "), *row[1:]]


def _fitted(names: list[str], body: list[list[str]], width: int) -> list[str] | None:
    """Return a header with one name for each column, or None if `names` cannot be one."""
    if len(names) >= width:
        return None if any(names[width:]) else names[:width]
    if not body or any(map(is_number, names)):
        return None
    if not any(any(row[len(names) :]) for row in body):
        return names + [""] * (width - len(names))
    # R leaves the column of row names out of the header.
    if 1 < len(names) == width - 1 and len({row[0] for row in body}) == len(body) > 1:
        return ["", *names]
    return None


def _n_filled(row: list[str]) -> int:
    return len(row) - row.count("")


def _wrong_length(line: int, n_cells: int, width: int) -> InputError:
    return InputError(
        f"Line {line} has {counted(n_cells, 'cell')}, but the rows below have {width}. Correct "
        f"that line, or pass --skip {line} if it is no part of the table, or --sep if the "
        "separator is another."
    )


def _is_header(first: list[str], body: list[list[str]], hint: Hint, line: int | None) -> bool:
    """Say whether `first` names the columns of `body`.

    A word above numbers speaks for a header. A number above numbers, or a word that comes again
    below, speaks for data. A case of doubt is refused if `line` is given, and else counts as data.
    """
    if not any(map(is_number, first)) and any(map(is_number, body[0] if body else ())):
        # Files that were joined end to end repeat their header.
        body = [row for row in body if row != first]
    columns = _columns(first, body)
    if not body:
        named = any(cell.casefold() in hint.names for cell in first)
        return named or (hint.likely_header and not any(map(is_number, first)))
    n_for, n_against, numbers, odd_word = 0, 0, [], False
    for cell, below in columns:
        if cell in NO_NUMBER:
            continue
        if _holds_numbers(below):
            n_for += not is_number(cell)
            numbers += [cell] if is_number(cell) else []
        elif cell in below:
            n_against += 1
        else:
            odd_word |= 5 * len(set(below)) <= len(below)
        if cell.casefold() in hint.names and cell not in below:
            return True
    n_against += len(numbers)
    if _counts_columns(first):
        if len(first) > 2 and not all(cell in below for cell, below in columns if cell):
            return True
    elif n_for >= max(1, n_against) or (n_for and hint.names & set(map(str.casefold, first))):
        return True
    elif not n_for and not (odd_word and _rise(numbers)):
        if n_against or not (odd_word or hint.likely_header):
            return False
        if odd_word or hint.names:
            return True
    if line is None:
        return False
    raise InputError(
        f"Line {line} could be a header or data: {quoted(', '.join(first[:12]))}. "
        "Pass --header yes or --header no."
    )


def _refuse_second_header(body: list[list[str]], line: int) -> None:
    """Refuse a row of units, or the second row of a header, which would pass for a case."""
    columns = _columns(body[0], body[1:])
    if any(is_number(cell) and _holds_numbers(below) for cell, below in columns):
        return
    cells = [cell for cell, below in columns if cell not in NO_NUMBER and _holds_numbers(below)]
    if len(cells) > 1:
        raise InputError(
            f"Line {line} has words where the rows below have numbers, such as {quoted(cells[0])}. "
            f"Remove it if it holds units, or pass --skip {line - 1} if it is the header."
        )


def _columns(first: list[str], body: list[list[str]]) -> list[tuple[str, list[str]]]:
    """Pair the cells of `first` with the cells below them."""
    width, n_each = min(map(len, [first, *body[:1]])), _MOST_COLUMNS_AT_EACH_END
    return [
        (first[i], [row[i] for row in body[:_MOST_ROWS_COMPARED]])
        for i in range(width)
        if i < n_each or i >= width - n_each
    ]


def _holds_numbers(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell not in NO_NUMBER]
    return sum(map(is_number, filled)) >= max(1, MOSTLY * len(filled))


def _counts_columns(row: list[str]) -> bool:
    """Spot a header that only numbers the columns, as pandas writes one."""
    names = row if row[0] else row[1:]
    return len(names) > 1 and any(names == [str(i + s) for i in range(len(names))] for s in (0, 1))


def _rise(numbers: list[str]) -> bool:
    """Spot years or wavelengths, which may be names."""
    keys = [(len(number), number) for number in numbers]
    return len(keys) > 1 and all(a < b for a, b in pairwise(keys))
