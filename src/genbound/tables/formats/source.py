"""Any source as a plain file on disk, which can be read twice and never has to fit in memory."""

import bz2
import gzip
import lzma
import re
import shutil
import sys
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from genbound.results.errors import InputError
from genbound.results.text import listed, quoted
from genbound.tables.formats.workbook import is_workbook
from genbound.tables.limits import check_unpacked

CHUNK_BYTES = 2**20


def unpacked(path: Path, scratch: Path) -> Path:
    """Return `path`, or a file in `scratch` with its uncompressed content."""
    plain = path if str(path) != "-" and path.is_file() else _spooled(path, scratch / "piped")
    with plain.open("rb") as file:
        start = file.read(10)
    for kind, (magic, unpack) in _PACKINGS.items():
        if re.match(magic, start) and not is_workbook(plain):
            try:
                return _copied(unpack(plain), scratch / "unpacked", plain.stat().st_size)
            except _DAMAGE as error:
                # A full disk is no fault of the file.
                if getattr(error, "errno", None):
                    raise
                raise InputError(
                    f"{quoted(path, 200)} is a damaged {kind} file ({error}). Copy it again."
                ) from error
    return plain


def _spooled(path: Path, copy: Path) -> Path:
    if str(path) == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError("Nothing is piped to standard input. Pipe a table in, or name a file.")
    with copy.open("wb") as out:
        if str(path) == "-":
            shutil.copyfileobj(sys.stdin.buffer, out)
        elif path.is_char_device():
            raise InputError(f"{quoted(path, 200)} is a device. Name a file.")
        else:
            with path.open("rb") as pipe:
                shutil.copyfileobj(pipe, out)
    return copy


def _copied(stream: Any, copy: Path, n_packed: int) -> Path:
    with stream, copy.open("wb") as out:
        while chunk := stream.read(CHUNK_BYTES):
            out.write(chunk)
            check_unpacked(out.tell(), n_packed)
    return copy


def _only_member(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX/" not in n]
        if len(names) != 1:
            raise InputError(
                f"The zip file must hold one table, but holds {listed(names) or 'nothing'}. "
                "Pass one file, as CSV, xlsx or Parquet."
            )
        return archive.open(names[0])


_PACKINGS: dict[str, tuple[bytes, Callable[[Path], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh\d1AY&SY", bz2.open),
    "xz": (rb"\xfd7zXZ\x00", lzma.open),
    "zip": (rb"PK\x03\x04", _only_member),
}
# zipfile reports a password, or a method that it lacks, as a RuntimeError.
_DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
