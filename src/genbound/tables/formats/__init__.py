"""Files to grids of cells. A file's content decides its format, never its name."""

import errno
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from genbound.data.cells.numbers import is_number
from genbound.results.errors import InputError
from genbound.results.text import quoted
from genbound.tables.formats.arff import is_arff, read_arff
from genbound.tables.formats.delimited import read_delimited
from genbound.tables.formats.grid import Grid, Hint
from genbound.tables.formats.libsvm import SparseRows, is_libsvm, read_libsvm
from genbound.tables.formats.parquet import is_parquet, read_parquet
from genbound.tables.formats.source import as_utf8, unpacked
from genbound.tables.formats.workbook import is_workbook, read_workbook
from genbound.tables.limits import within_memory
from genbound.tables.options import Form


@contextmanager
def opened(
    path: Path,
    form: Form,
    names: Sequence[str | None],
    *,
    likely_header: bool = True,
    likely_comma: bool = False,
) -> Iterator[Grid | SparseRows]:
    """Open a file, or standard input for `-`. `names` are columns that the caller will ask for."""
    if form.skip is not None and form.skip < 0:
        raise InputError(f"--skip counts lines, so it must be 0 or more; got {form.skip}.")
    words = frozenset(name.strip().casefold() for name in names if name and not is_number(name))
    hint = Hint(words, likely_header, likely_comma)
    try:
        with within_memory(), TemporaryDirectory(prefix="genbound-") as scratch:
            yield _read(unpacked(path, Path(scratch)), Path(scratch), form, hint)
    except OSError as error:
        full = error.errno == errno.ENOSPC
        raise InputError(
            f"Cannot read {quoted(path, 200)}: {error.strerror or error}. "
            + ("Set TMPDIR to a folder with room for it unpacked." if full else "Check the path.")
        ) from error


def _read(path: Path, scratch: Path, form: Form, hint: Hint) -> Grid | SparseRows:
    if is_parquet(path):
        return read_parquet(path, form)
    if is_workbook(path):
        return read_workbook(path, form, hint)
    path, encoding, notes = as_utf8(path, scratch, form.encoding)
    content: Grid | SparseRows
    if is_arff(path):
        content = read_arff(path)
    elif form.sep is None and is_libsvm(path):
        content = read_libsvm(path)
    else:
        content = read_delimited(path, form, hint)
    content.facts["encoding"] = encoding
    content.notes.extend(notes)
    return content
