"""Named columns of cells, in batches of rows: what every format but LIBSVM comes to."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

from genbound.results.errors import InputError
from genbound.results.text import listed, quoted
from genbound.tables.formats.blocks import Block, NumberedBlock, numbered, only_cases
from genbound.tables.limits import check_columns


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
    for_people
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
    for_people: bool = False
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
        if every_row or not self.for_people:
            yield from numbered(self.blocks(wanted))
            return
        batches = numbered(self.blocks(range(len(self.names))))
        for rows, block in only_cases(batches, self.header, self.notes):
            yield rows, [block[i] for i in wanted]
