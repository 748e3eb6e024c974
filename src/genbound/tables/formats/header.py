"""Telling a row of column names from a row of data."""

from itertools import pairwise

from genbound.data.cells.numbers import MOSTLY, NO_NUMBER, is_number
from genbound.results.errors import InputError
from genbound.results.text import quoted
from genbound.tables.formats.grid import Hint

# Enough to decide, and few enough to be quick on a very wide table.
_MOST_ROWS = 200
_MOST_COLUMNS_AT_EACH_END = 100


def is_header(first: list[str], body: list[list[str]], hint: Hint, line: int | None) -> bool:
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


def refuse_second_heading(body: list[list[str]], line: int) -> None:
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
        (first[i], [row[i] for row in body[:_MOST_ROWS]])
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
