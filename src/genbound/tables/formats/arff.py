"""Weka's ARFF: declarations, then comma-separated or sparse rows."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from genbound.results.errors import InputError
from genbound.results.text import counted, quoted
from genbound.tables.formats.grid import Grid, blocks_of
from genbound.tables.formats.source import first_lines, lines_of

# SciPy's parser takes neither string columns nor sparse rows, and scikit-learn's is private.
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*|[a-z]+)")
_COMMENT = re.compile(rf"({_QUOTED})|(?:^|\s+)%.*")
_CELL = re.compile(rf"(?:^|,)\s*((?:\d+\s+)?(?:{_QUOTED})(?=\s*(?:,|$))|[^,]*)\s*")


def is_arff(path: Path) -> bool:
    """Say whether a UTF-8 file starts as ARFF does."""
    return bool(re.match(r"(?i)@relation(\s|$)", next(first_lines(path, "%"), "")))


def read_arff(path: Path) -> Grid:
    """Open an ARFF file. Its nominal columns are categories, even if they hold numbers."""
    names: list[str] = []
    defaults: list[str] = []
    categorical = set()
    for number, line in _statements(path):
        if line.lower().startswith("@data") and names:
            break
        if line.lower().startswith("@relation"):
            continue
        if not (found := _ATTRIBUTE.match(line)) or found[2].lower() == "relational":
            raise InputError(
                f"Line {number} is no ARFF attribute that genbound reads: {quoted(line)}. Declare "
                "each column as numeric, string, date or a list of values, above @data."
            )
        nominal = found[2].startswith("{")
        categorical |= {len(names)} if nominal else set()
        names.append(_unquoted(found[1]))
        # A sparse row leaves out zeros, and the first value of a nominal column.
        defaults.append(_unquoted(_cells(found[2].strip("{}"))[0]) if nominal else "0")
    else:
        raise InputError("The ARFF file has no @data line. Copy or save it again.")
    return Grid(
        header=names,
        blocks=lambda wanted: blocks_of(_rows(path, number, defaults), wanted),
        categorical=frozenset(categorical),
        facts={"format": "ARFF"},
    )


def _statements(path: Path, n_above: int = 0) -> Iterator[tuple[int, str]]:
    lines = islice(enumerate(map(str.strip, lines_of(path)), 1), n_above, None)
    for number, line in lines:
        if "%" in line:
            line = _COMMENT.sub(lambda found: found[1] or "", line)
        if line:
            yield number, line


def _rows(path: Path, n_above: int, defaults: list[str]) -> Iterator[list[str]]:
    for number, line in _statements(path, n_above):
        if not line.startswith("{"):
            row = list(map(_unquoted, _cells(line)))
            if len(row) != len(defaults):
                raise InputError(
                    f"Line {number} has {counted(len(row), 'cell')}, but the file declares "
                    f"{counted(len(defaults), 'attribute')}. Correct that line."
                )
            yield row
            continue
        row = defaults.copy()
        for entry in filter(None, _cells(line[1:].removesuffix("}"))):
            found = re.fullmatch(r"(\d{1,9})\s+(.+)", entry.strip())
            if not found or int(found[1]) >= len(row) or not line.endswith("}"):
                raise InputError(
                    f"Line {number} has {quoted(entry)}, which is not the index of an attribute "
                    "and its value, inside braces. Correct that line."
                )
            row[int(found[1])] = _unquoted(found[2])
        yield row


def _cells(line: str) -> list[str]:
    return _CELL.findall(line) if "'" in line or '"' in line else line.split(",")


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] in "'\"":
        return re.sub(r"\\(.)", r"\1", cell[1:-1])
    return cell
