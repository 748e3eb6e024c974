"""Text in any encoding as a UTF-8 file without a byte-order mark."""

import codecs
import io
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from genbound.results.errors import InputError
from genbound.results.text import quoted
from genbound.tables.formats.source import CHUNK_BYTES

# Without a mark, UTF-16 shows in the zero byte beside each Latin letter.
_SIGNS = {
    "utf-32": rb"\xff\xfe\x00\x00|\x00\x00\xfe\xff",
    "utf-16": rb"\xff\xfe|\xfe\xff",
    "utf-8-sig": rb"\xef\xbb\xbf",
    "utf-16-le": rb"([^\x00]\x00){3}",
    "utf-16-be": rb"(\x00[^\x00]){3}",
}


def as_utf8(path: Path, scratch: Path, encoding: str | None) -> tuple[Path, str, list[str]]:
    """Return the UTF-8 file, the encoding of `path`, and a note if that was a guess."""
    notes = []
    if encoding is None:
        start = next(_chunks(path), b"")
        encoding = next((name for name, sign in _SIGNS.items() if re.match(sign, start)), None)
    if encoding is None:
        if _is_utf8(path):
            return path, "utf-8", []
        encoding = "cp1252"
        notes = ["The file is not UTF-8, and was read as cp1252. If not, pass --encoding."]
    copy = scratch / "utf-8"
    with copy.open("wb") as out:
        for i, text in enumerate(_decoded(path, encoding)):
            out.write((text if i else text.removeprefix("\ufeff")).encode(errors="replace"))
    return copy, encoding, notes


def first_lines(path: Path, comment: str) -> Iterator[str]:
    """Yield the lines near the top of a UTF-8 file that are neither blank nor comments."""
    lines = map(str.strip, next(_chunks(path), b"").decode(errors="ignore").splitlines())
    return (line for line in lines if line and not line.startswith(comment))


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, CHUNK_BYTES), b"")


def _is_utf8(path: Path) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for chunk in _chunks(path):
            if b"\0" in chunk:
                return False
            decoder.decode(chunk)
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return False
    return True


def _decoded(path: Path, encoding: str) -> Iterator[str]:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)  # It refuses codecs that are not for text.
    except LookupError as error:
        raise InputError(
            f"There is no encoding called {quoted(encoding)}. Try utf-8, utf-16 or cp1252."
        ) from error
    line = 1
    remedy = "Pass its --encoding, or save it as CSV in UTF-8, xlsx or Parquet."
    try:
        for text in codecs.iterdecode(_chunks(path), encoding):
            if (at := text.find("\0")) >= 0:
                line += text.count("\n", 0, at)
                raise InputError(f"The file is not text: line {line} holds a NUL byte. {remedy}")
            line += text.count("\n")
            yield text
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
        raise InputError(f"The file is not {encoding} text (line {line}). {remedy}") from error
