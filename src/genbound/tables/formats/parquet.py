"""Parquet files, which pyarrow parses."""

import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from genbound.results.errors import InputError
from genbound.results.text import quoted
from genbound.tables.formats.grid import Block, Grid
from genbound.tables.limits import check_cells
from genbound.tables.options import Form

_CELLS_PER_BLOCK = 2**19
_LEAST_ROWS_PER_BLOCK = 2**12


def is_parquet(path: Path) -> bool:
    """Say whether a file starts as Parquet does. The fifth byte tells it from a column's name."""
    with path.open("rb") as file:
        return file.read(5) == b"PAR1\x15"


def read_parquet(path: Path, form: Form) -> Grid:
    """Open a Parquet file. Only the columns that are asked for are ever read."""
    with _opened(path) as file:
        schema, n_rows = file.schema_arrow, file.metadata.num_rows
    index = (schema.pandas_metadata or {}).get("index_columns", ())

    def blocks(wanted: Sequence[int]) -> Iterator[Block]:
        check_cells(n_rows * len(wanted))
        names = [schema.names[i] for i in wanted]
        size = max(_LEAST_ROWS_PER_BLOCK, _CELLS_PER_BLOCK // len(names))
        with _opened(path) as file:
            # Read as one, the row groups would all stay in memory until the last.
            for group in range(file.num_row_groups):
                for batch in file.iter_batches(size, [group], names, use_threads=False):
                    yield [_plain(batch.column(name), name) for name in names]

    return Grid(
        header=[unicodedata.normalize("NFC", name.strip()) for name in schema.names],
        blocks=blocks,
        decimal=form.decimal or ".",
        categorical=frozenset(i for i, f in enumerate(schema) if pa.types.is_dictionary(f.type)),
        row_index=frozenset(i for i, name in enumerate(schema.names) if name in index),
        facts={"format": "Parquet"},
    )


@contextmanager
def _opened(path: Path) -> Iterator[parquet.ParquetFile]:
    try:
        with parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
            yield file
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, OSError) as error:
        raise InputError(
            f"The Parquet file is damaged ({error}). Copy or save it again."
        ) from error


def _plain(column: pa.Array, name: str) -> pa.Array:
    """Return numbers as they are, and anything else as text."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    kind = column.type
    if pa.types.is_integer(kind):
        return column
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return column.cast(pa.float32() if kind == pa.float32() else pa.float64())
    if pa.types.is_duration(kind):
        seconds = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit]
        return pc.divide(column.cast(pa.int64()).cast(pa.float64(), safe=False), seconds)
    if pa.types.is_boolean(kind):
        return pc.if_else(column, "True", "False")
    if pa.types.is_timestamp(kind):
        column = column.cast(pa.timestamp(kind.unit))
    try:
        return column.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise InputError(
            f"Column {quoted(name)} holds {quoted(kind)}, which is neither numbers nor text. "
            f"Give each value a column of its own, or pass --drop {quoted(name)}."
        ) from error
