"""Refusing workbooks on which calamine would abort. It holds every cell up to the last one."""

import re
import subprocess
import sys
import zipfile
from functools import reduce
from pathlib import Path

from genbound.results.errors import InputError
from genbound.tables.limits import MOST_SHEET_CELLS, check_limit, check_unpacked

_FILLED_CELL = re.compile(rb'[<:]c r="([A-Z]+)(\d+)"[^>]*(?<!/)>')
# The format has 256 columns. A full sheet needs a quarter of the memory that is allowed here.
_OPEN_XLS = """
import contextlib, sys
from python_calamine import CalamineError, CalamineWorkbook

with contextlib.suppress(ImportError, ValueError):
    import resource
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
with contextlib.suppress(CalamineError), open(sys.argv[1], "rb") as file:
    book = CalamineWorkbook.from_filelike(file)
    sys.exit(any(book.get_sheet_by_name(name).width > 256 for name in book.sheet_names))
"""


def check_xls(path: Path) -> None:
    """Open the file in another process first, as a few wrong bytes can ask for gigabytes."""
    # -P keeps modules in the working directory from being imported.
    if subprocess.run(
        [sys.executable, "-P", "-c", _OPEN_XLS, path], capture_output=True
    ).returncode:
        raise InputError("The xls workbook is damaged. Copy it again, or save it as xlsx or CSV.")


def check_xlsx(path: Path) -> None:
    """Check the size unpacked, and the extent of each sheet."""
    with zipfile.ZipFile(path) as archive:
        check_unpacked(sum(part.file_size for part in archive.infolist()), path.stat().st_size)
        for name in archive.namelist():
            if not name.startswith("xl/worksheets/"):
                continue
            n_rows, n_columns, rest = 0, 0, b""
            with archive.open(name) as part:
                while chunk := part.read(2**20):
                    cells = _FILLED_CELL.findall(rest + chunk)
                    n_rows = max([n_rows, *(int(row) for _, row in cells[-1:])])
                    n_columns = max([n_columns, *map(_column_number, {c for c, _ in cells})])
                    rest = chunk[-200:]
            remedy = "Delete stray cells far from the table, or save it as CSV."
            check_limit(n_rows * n_columns, MOST_SHEET_CELLS, "cells in a sheet", remedy)


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)
