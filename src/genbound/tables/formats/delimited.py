"""Delimited text. The first lines decide the dialect, and pyarrow parses the rest in blocks.

The `csv` module, which is slower, reads what pyarrow cannot and finds the line that is at fault.
"""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from genbound.data.cells.numbers import find_decimal, is_number
from genbound.results.errors import InputError
from genbound.results.text import counted, quoted
from genbound.tables.formats.grid import (
    N_SAMPLE_ROWS,
    Block,
    Grid,
    Hint,
    blocks_of,
    find_layout,
    is_comment,
)
from genbound.tables.formats.source import lines_of
from genbound.tables.limits import MOST_LINE_BYTES, check_columns
from genbound.tables.options import Form

_SAMPLE_CHARACTERS = 2**20
_LEAST_SAMPLE_LINES = 5
_ROWS_PER_BLOCK = 5_000
_BLOCK_BYTES = (2**19, 2**24)
_MARKUP = re.compile(r'(?i)\s*((\[\s*)?\{\s*"[^"]*"\s*:|<(\?xml|!doctype|html|table)\b)')
_DOS_END = "\x1a"
_COMMENTS = "Comment lines among the rows were passed over."

_SPACES = " "

_SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": _SPACES}
_N_SCORED = 50
# A run without spaces. A quoted cell matches too, and yields nothing.
_WORD = re.compile(r'"(?!,")(?:[^"]|"")*"(?!\S)|([^ \t\r\n]+)')


def read_delimited(path: Path, form: Form, hint: Hint) -> Grid:
    """Open a UTF-8 file of delimited text."""
    n_above = form.skip or 0
    sample = _sample(path, n_above)
    if not any(map(str.strip, sample)):
        raise InputError(f"The file is empty{' below --skip' * bool(n_above)}. It needs rows.")
    if _MARKUP.match("".join(sample[:3])):
        raise InputError("The file is JSON, XML or HTML. Save its table as CSV, xlsx or Parquet.")
    if declared := re.fullmatch(r'(?i)"?sep=(.)"?[,;\t ]*', sample[0].rstrip("\r\n")):
        n_above, sample = n_above + 1, sample[1:]
    if form.sep is not None or declared:
        sep = _given_separator(declared[1] if declared and form.sep is None else form.sep or "")
    else:
        sep = _find_separator(sample, hint.names)

    found = islice(_records(islice(lines_of(path), n_above, None), sep, n_above + 1), len(sample))
    top = [record for record in found if "".join(record.cells).strip()]
    if not top:
        raise InputError("The file is empty but for separators. It needs rows.")
    rows = [record.cells for record in top]
    plain = [record.cells for record in top if not is_comment(record.text)] or rows
    cut = [row for row in plain if len(row) > 1]
    width = _usual_length(cut)[0] if 5 * len(cut) > len(plain) or len(cut) > 2 else 1
    check_columns(width)
    layout = find_layout(rows, [record.line for record in top], width, form, hint)
    data = top[layout.first_data_row :]
    if layout.first_data_row and any(layout.header):
        header = top[layout.first_data_row - 1]
        n_above = header.line - 1 + len(re.findall(r"\r\n|\r|\n|[^\r\n]\Z", header.text))
    elif layout.first_data_row:
        n_above = data[0].line - 1

    # pyarrow knows neither runs of spaces nor padding before a quote.
    padded = re.compile(rf'(^|{re.escape(sep)}) +"')
    slow = sep == _SPACES or width == 1 or any(padded.search(record.text) for record in data)
    longest = max(len(record.text) for record in top)
    body = _Body(path, sep, width, n_above, longest)
    cells = [record.cells for record in data if len(record.cells) == width]
    grid = layout.grid(
        body.slow_blocks if slow else body.blocks,
        form.decimal or find_decimal(cells, sep, likely_comma=hint.likely_comma),
        format="delimited text",
        separator=next((name for name, mark in _SEPARATORS.items() if mark == sep), sep),
    )
    body.notes = grid.notes
    return grid


def _sample(path: Path, n_above: int) -> list[str]:
    lines, size = [], 0
    for line in islice(lines_of(path), n_above, None):
        lines.append(line)
        size += len(line)
        enough = len(lines) >= N_SAMPLE_ROWS or size > _SAMPLE_CHARACTERS
        if enough and len(lines) >= _LEAST_SAMPLE_LINES and line.strip():
            break
    return lines


class _Score(NamedTuple):
    finds_name: bool = False
    evenness: float = 0
    share_of_numbers: float = 0


def _given_separator(sep: str) -> str:
    """Return the character that `--sep` or a `sep=` line names."""
    sep = {**_SEPARATORS, r"\t": "\t"}.get(sep.lower(), sep)
    if len(sep) != 1 or not sep.isascii() or sep in '"\r\n\0':
        raise InputError(
            f"The separator must be one ASCII character, or tab or space; got {quoted(sep)}."
        )
    return sep


def _find_separator(lines: list[str], names: frozenset[str]) -> str:
    """Return the separator that sets one of `names` apart, or cuts the lines most evenly.

    Ties go to the one that leaves more numbers whole, as the semicolon does in `1,5;2,5`, and
    then to the one that is rarer inside text.
    """
    one_name = bool(lines) and {lines[0].strip().strip('"').casefold()} == names
    lines = [line for line in lines if line.strip() and not is_comment(line)] or lines
    scores = {sep: _score(lines, sep, names) for sep in _SEPARATORS.values()}
    # That name heads the only column, unless it comes again in a header and so is a title.
    if one_name and not any(score.finds_name for score in scores.values()):
        return "\t"
    spaces = scores.pop(_SPACES)
    sep = max(scores, key=scores.__getitem__)
    best = scores[sep]
    # Spaces also stand inside cells, so they win only if nothing else explains the lines.
    if spaces.evenness > 0.5 and spaces.finds_name >= best.finds_name:
        unexplained = best.evenness <= 0.5 or spaces.finds_name > best.finds_name
        if unexplained or (sep == "," and _commas_are_inside_cells(lines)):
            return _SPACES
    return sep if best.evenness else ","


def _usual_length(rows: Iterable[list[str]]) -> tuple[int, int]:
    """Return the most frequent length of the rows, the earliest on a tie, and its count."""
    return Counter(map(len, rows)).most_common(1)[0]


def _score(lines: list[str], sep: str, names: frozenset[str]) -> _Score:
    if sep == _SPACES:
        lines = [line.replace("\t", " ").strip() for line in lines]
    try:
        rows = list(csv.reader(lines, delimiter=sep, skipinitialspace=True))
    except csv.Error:
        return _Score()
    if not (cut := [row for row in rows if len(row) > 1]):
        return _Score()
    length, count = _usual_length(cut)
    usual = [row for row in cut if len(row) == length]
    cells = [cell for row in usual[-_N_SCORED:] for cell in row[:_N_SCORED] if cell.strip()]
    return _Score(
        any(cell.strip().casefold() in names for cell in usual[0]) and 2 * count > len(rows),
        count / len(rows),
        sum(map(is_number, cells)) / max(1, len(cells)),
    )


def _commas_are_inside_cells(lines: list[str]) -> bool:
    """Say whether, cut at spaces, each comma belongs to a number or to quoted text."""
    words = (word for line in lines[-_N_SCORED:] for word in _WORD.findall(line) if "," in word)
    return all(is_number(word) and word.strip(",") == word for word in words)


@dataclass
class _Body:
    """The lines under the header."""

    path: Path
    sep: str
    width: int
    n_above: int
    longest_line: int
    notes: list[str] = field(default_factory=list)

    def blocks(self, wanted: Sequence[int]) -> Iterator[Block]:
        checked = False
        try:
            for batch in self._batches():
                # pyarrow lets a stray quote swallow the rows below it.
                if not checked and any(map(_holds_line_end, batch.columns)):
                    deque(self._rows(), maxlen=0)
                    checked = True
                yield batch.select(list(wanted)).columns
        except pa.ArrowInvalid as error:
            deque(self._rows(), maxlen=0)
            raise InputError(
                f"The file cannot be read as delimited text ({error}). Save it as Parquet."
            ) from error

    def slow_blocks(self, wanted: Sequence[int]) -> Iterator[Block]:
        return blocks_of(self._rows(), wanted)

    def _batches(self) -> Iterator[Any]:
        keys = [str(i) for i in range(self.width)]
        start = sum(len(line.encode()) for line in islice(lines_of(self.path), self.n_above))
        least, most = _BLOCK_BYTES
        size = min(most, max(least, _ROWS_PER_BLOCK * self.longest_line))
        size = max(size, min(2 * MOST_LINE_BYTES, 4 * self.longest_line))
        with pa.OSFile(str(self.path)) as file:
            if file.seek(start) == file.size():
                return
            batches = arrow_csv.open_csv(
                file,
                arrow_csv.ReadOptions(column_names=keys, block_size=size, use_threads=False),
                arrow_csv.ParseOptions(
                    delimiter=self.sep,
                    newlines_in_values=True,
                    invalid_row_handler=lambda row: (
                        "skip" if self._is_skippable(row.text) else "error"
                    ),
                ),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(keys, pa.string()),
                    check_utf8=False,
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
            # The next block is parsed while the caller converts this one.
            with ThreadPoolExecutor(1) as parser:
                coming = parser.submit(next, batches, None)
                while (batch := coming.result()) is not None:
                    coming = parser.submit(next, batches, None)
                    yield batch

    def _rows(self) -> Iterator[list[str]]:
        """Yield each row, or name the first line that is ragged or badly quoted."""
        lines = islice(lines_of(self.path), self.n_above, None)
        for record in _records(lines, self.sep, self.n_above + 1):
            # In a table of one column, a blank line is a row with a gap.
            if len(cells := record.cells or [""]) == self.width:
                yield cells
            elif not self._is_skippable(record.text):
                raise _ragged(record.line, len(cells), self.width)

    def _is_skippable(self, text: str) -> bool:
        """Say whether a line of the wrong length is empty or a comment."""
        # With a separator in it, `#12,a` is a ragged row.
        remark = text.startswith("#") and self.sep not in text
        if (remark or is_comment(text)) and "\n" not in text.strip():
            self.notes.extend({_COMMENTS} - set(self.notes))
            return True
        return not text.replace(self.sep, "").replace(_DOS_END, "").strip()


def _holds_line_end(column: pa.Array) -> bool:
    data = np.frombuffer(column.buffers()[2] or b"", np.uint8)
    return bool(data.size and data.min() <= 13 and np.isin(data, (10, 13)).any())


@dataclass(frozen=True, slots=True)
class _Record:
    """A row, with the number of its first line and its text."""

    line: int
    text: str
    cells: list[str]


def _records(
    lines: Iterable[str], sep: str, first_line: int = 1, **style: Any
) -> Iterator[_Record]:
    """Split lines at `sep`, where a space stands for any run of spaces and tabs."""
    csv.field_size_limit(max(csv.field_size_limit(), MOST_LINE_BYTES))
    style = {"delimiter": sep, "skipinitialspace": True, **style}
    raw: list[str] = []

    def prepared(line: str) -> str:
        return line.replace("\t", " ").strip() + "\n" if sep == _SPACES else line

    def remembered() -> Iterator[str]:
        for line in lines:
            raw.append(line)
            yield prepared(line)

    try:
        for cells in csv.reader(remembered(), **style):
            # A stray quote would swallow the rows below it, so such a cell must be flawless.
            if len(raw) > 1:
                list(csv.reader(map(prepared, raw), strict=True, **style))
            yield _Record(first_line, "".join(raw), cells)
            first_line += len(raw)
            raw.clear()
    except csv.Error as error:
        raise InputError(
            f"Line {first_line} has a quote that does not close its cell ({error}). "
            "Correct that line."
        ) from error


def _ragged(line: int, n_cells: int, n_columns: int) -> InputError:
    """Return the error for a row of the wrong length."""
    return InputError(
        f"Line {line} has {counted(n_cells, 'cell')}, but the table has "
        f"{counted(n_columns, 'column')}. Correct that line and quote any cell that holds the "
        "separator, or pass --sep if the separator is another."
    )
