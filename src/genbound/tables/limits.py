"""The largest input that genbound takes. Each limit is checked before the memory is spent."""

from collections.abc import Iterator
from contextlib import contextmanager

from genbound.results.errors import InputError

# Tables pack to about a tenth of their size, and files built to fill a disk to a thousandth.
FREE_UNPACKED_BYTES = 500 * 10**6
MOST_PACKING_RATIO = 100
MOST_LINE_BYTES = 2**24
MOST_COLUMNS = 100_000
MOST_SPARSE_COLUMNS = 10_000_000
MOST_CELLS = 2 * 10**9
MOST_SHEET_CELLS = 50 * 10**6
MOST_CLASSES = 10_000
MOST_EVALUATED_CLASSES = 100_000
MOST_ONE_HOT_COLUMNS = 50_000


def check_limit(n: int, most: int, what: str, remedy: str) -> None:
    """Refuse a count that is above its limit."""
    if n > most:
        raise InputError(f"There are too many {what}: {n:,}, and the limit is {most:,}. {remedy}")


def check_columns(n_columns: int) -> None:
    """Refuse a table that is too wide."""
    remedy = "Put one case in each row, or save sparse features in the LIBSVM format."
    check_limit(n_columns, MOST_COLUMNS, "columns", remedy)


def check_cells(n_cells: int) -> None:
    """Refuse a table that is too large to hold."""
    check_limit(n_cells, MOST_CELLS, "cells", "Use a random sample of the rows, or --drop columns.")


def check_unpacked(n_unpacked: int, n_packed: int) -> None:
    """Refuse a compressed file that grows far more than tables do."""
    if n_unpacked > max(FREE_UNPACKED_BYTES, MOST_PACKING_RATIO * n_packed):
        raise InputError(
            f"The file unpacks to over {FREE_UNPACKED_BYTES // 10**6} MB and over "
            f"{MOST_PACKING_RATIO} times its size, which is the limit. If it is a real table, "
            "pass it as uncompressed CSV."
        )


@contextmanager
def within_memory() -> Iterator[None]:
    """Report a table that is within the limits, yet too large for this machine."""
    try:
        yield
    except MemoryError as error:
        raise InputError(
            "The table does not fit in memory. Use a random sample of the rows, or --drop columns."
        ) from error
