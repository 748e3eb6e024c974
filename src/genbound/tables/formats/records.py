"""Lines of text to rows of cells, with line numbers. Slower than pyarrow, but it knows more."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from genbound.results.errors import InputError
from genbound.results.text import counted
from genbound.tables.limits import MOST_LINE_BYTES

SPACES = " "


@dataclass(frozen=True, slots=True)
class Record:
    """A row, with the number of its first line and its text."""

    line: int
    text: str
    cells: list[str]


def lines_of(path: Path) -> Iterator[str]:
    """Yield the lines of a UTF-8 file, each with its own line end."""
    with path.open(encoding="utf-8", newline="") as file:
        for number, line in enumerate(iter(partial(file.readline, MOST_LINE_BYTES), ""), 1):
            if len(line) == MOST_LINE_BYTES:
                raise InputError(
                    f"Line {number} is longer than the limit of {MOST_LINE_BYTES // 2**20} MB. "
                    "Put one case on each line."
                )
            yield line


def records(lines: Iterable[str], sep: str, first_line: int = 1, **style: Any) -> Iterator[Record]:
    """Split lines at `sep`, where a space stands for any run of spaces and tabs."""
    csv.field_size_limit(max(csv.field_size_limit(), MOST_LINE_BYTES))
    style = {"delimiter": sep, "skipinitialspace": True, **style}
    raw: list[str] = []

    def prepared(line: str) -> str:
        return line.replace("\t", " ").strip() + "\n" if sep == SPACES else line

    def remembered() -> Iterator[str]:
        for line in lines:
            raw.append(line)
            yield prepared(line)

    try:
        for cells in csv.reader(remembered(), **style):
            # A stray quote would swallow the rows below it, so such a cell must be flawless.
            if len(raw) > 1:
                list(csv.reader(map(prepared, raw), strict=True, **style))
            yield Record(first_line, "".join(raw), cells)
            first_line += len(raw)
            raw.clear()
    except csv.Error as error:
        raise InputError(
            f"Line {first_line} has a quote that does not close its cell ({error}). "
            "Correct that line."
        ) from error


def ragged(line: int, n_cells: int, n_columns: int) -> InputError:
    """Return the error for a row of the wrong length."""
    return InputError(
        f"Line {line} has {counted(n_cells, 'cell')}, but the table has "
        f"{counted(n_columns, 'column')}. Correct that line and quote any cell that holds the "
        "separator, or pass --sep if the separator is another."
    )
