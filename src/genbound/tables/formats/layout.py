"""Finding the table among the first rows of a text file or sheet: titles, header, data."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from genbound.data.cells.numbers import is_number
from genbound.results.errors import InputError
from genbound.results.text import counted, quoted
from genbound.tables.formats.blocks import Block
from genbound.tables.formats.grid import Grid, Hint
from genbound.tables.formats.header import is_header, refuse_second_heading
from genbound.tables.options import Form

N_SAMPLE_ROWS = 500
MOST_TITLE_ROWS = 100
_MOST_ROWS_TRIED = 10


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
            for_people=True,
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
        has_header = is_header(_fitted(first, body, width) or first, body, hint, lines[top])
    header = [""] * width
    if has_header:
        if (fitted := _fitted(first, body, width)) is None:
            raise _unlike_the_rest(lines[top], len(first), width)
        header = fitted
        if form.header is None and body:
            refuse_second_heading(body, lines[top + 1])
    else:
        body = [first, *body] if len(first) == width else body
        # Only a header can tell a title from a broken row.
        for row, line in zip(rows[:top], lines, strict=False):
            if not is_comment(" ".join(row)) and (_n_filled(row) > 2 or any(map(is_number, row))):
                raise _unlike_the_rest(line, len(row), width)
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
        is_header(body[i], body[i + 1 :], Hint(frozenset(), False), None)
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


def _unlike_the_rest(line: int, n_cells: int, width: int) -> InputError:
    return InputError(
        f"Line {line} has {counted(n_cells, 'cell')}, but the rows below have {width}. Correct "
        f"that line, or pass --skip {line} if it is no part of the table, or --sep if the "
        "separator is another."
    )
