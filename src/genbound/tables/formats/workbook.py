"""Excel workbooks, which calamine parses."""

import re
import subprocess
import sys
import zipfile
import zlib
from functools import partial, reduce
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from genbound.data.cells.numbers import find_decimal
from genbound.results.errors import InputError
from genbound.results.text import listed, quoted
from genbound.tables.formats.grid import (
    MOST_TITLE_ROWS,
    N_SAMPLE_ROWS,
    Grid,
    Hint,
    blocks_of,
    find_layout,
)
from genbound.tables.limits import MOST_SHEET_CELLS, check_limit, check_unpacked
from genbound.tables.options import Form

_XLS_MAGIC = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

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


def is_workbook(path: Path) -> bool:
    """Say whether a file is xls or xlsx."""
    try:
        return _is_xls(path) or (zipfile.is_zipfile(path) and _is_xlsx(path))
    except zipfile.BadZipFile:
        return False


def read_workbook(path: Path, form: Form, hint: Hint) -> Grid:
    """Open the sheet that `form` names, or else the only one with the columns asked for."""
    try:
        (_check_xls if _is_xls(path) else _check_xlsx)(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            name = _sheet_name(workbook, form.sheet, hint)
            sheet = workbook.get_sheet_by_name(name)
            values = sheet.to_python()
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(
            f"The workbook cannot be read ({error}). Save it again, without a password."
        ) from error
    numbered = enumerate(values, (sheet.start or (0, 0))[0] + 1)
    filled = {
        line: row
        for line, row in numbered
        if line > (form.skip or 0) and any(str(value).strip() for value in row)
    }
    if not filled:
        raise InputError(f"The sheet {quoted(name)} is empty. Pass another with --sheet.")
    lines = list(filled)[:N_SAMPLE_ROWS]
    typed = [[v if isinstance(v, str) else "" for v in filled[line]] for line in lines]
    decimal = form.decimal or find_decimal(typed[1:], None, likely_comma=hint.likely_comma)
    spell = partial(_as_text, decimal=decimal or ".")
    top = [list(map(spell, filled[line])) for line in lines]
    layout = find_layout(top, lines, sheet.width, form, hint)
    # Empty rows under the header stay, so that predictions line up with the sheet.
    above = lines[layout.first_data_row - any(layout.header)] - (not any(layout.header))
    body = values[above - (sheet.start or (0, 0))[0] :]
    return layout.grid(
        lambda wanted: blocks_of((list(map(spell, row)) for row in body), wanted),
        decimal,
        format="workbook",
        sheet=name,
    )


def _is_xls(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_XLS_MAGIC)) == _XLS_MAGIC


def _is_xlsx(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        return "xl/workbook.xml" in archive.namelist()


def _sheet_name(workbook: CalamineWorkbook, wanted: str | None, hint: Hint) -> str:
    sheets = [s for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if wanted is None:
        shown = (sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible)
        filled = [name for name in shown if workbook.get_sheet_by_name(name).height]
        if len(filled) > 1:
            filled = [name for name in filled if _has_names(workbook, name, hint)] or filled
        if len(filled) > 1:
            raise InputError(f"The workbook has the sheets {listed(filled)}. Pass one as --sheet.")
        if not filled:
            raise InputError("The workbook is empty. It needs a sheet with rows.")
        return filled[0]
    numbers = {str(i): name for i, name in enumerate(names, 1)}
    known = numbers | {name.strip().casefold(): name for name in names}
    if (name := known.get(wanted.strip().casefold())) is None:
        raise InputError(f"There is no sheet {quoted(wanted)}. Pass one of {listed(names, 20)}.")
    return name


def _has_names(workbook: CalamineWorkbook, name: str, hint: Hint) -> bool:
    """Say whether a row near the top of a sheet holds every name that the caller asks for."""
    rows = workbook.get_sheet_by_name(name).to_python(nrows=MOST_TITLE_ROWS)
    return any(hint.names <= {str(value).strip().casefold() for value in row} for row in rows)


def _as_text(value: object, decimal: str) -> str:
    """Write a cell as a CSV file with this decimal mark would hold it."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", decimal)
    return str(value)


def _check_xls(path: Path) -> None:
    """Open the file in another process first, as a few wrong bytes can ask for gigabytes."""
    # -P keeps modules in the working directory from being imported.
    if subprocess.run(
        [sys.executable, "-P", "-c", _OPEN_XLS, path], capture_output=True
    ).returncode:
        raise InputError("The xls workbook is damaged. Copy it again, or save it as xlsx or CSV.")


def _check_xlsx(path: Path) -> None:
    """Refuse a size on which calamine would abort: it holds every cell up to the last one."""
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
