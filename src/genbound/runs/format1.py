"""How the first release shuffled, kept only so that its saved runs still verify."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from genbound.data.frames import as_frame, shape_of, take

_MOST_HASHED = 10_000


def shuffle_keys(X: Any, y: NDArray[Any], *, regression: bool) -> Iterator[int]:
    """Yield the keys that it gave a table in no order, sorted by a column, or sorted by target."""
    yield 0
    rows = np.linspace(0, len(y) - 1, min(len(y), _MOST_HASHED)).astype(np.intp)
    digest = hashlib.sha256(_row_hashes(take(X, rows)).tobytes())
    yield 1 + int.from_bytes(digest.digest()[:6])
    digest.update((y if regression else pd.factorize(y)[0]).astype(np.float32).tobytes())
    yield 1 + int.from_bytes(digest.digest()[:6])


def _row_hashes(X: Any) -> NDArray[np.uint64]:
    sums = np.zeros(shape_of(X)[0], dtype=np.uint64)
    if sparse.issparse(X):
        cells = X.tocoo(copy=True)
        cells.sum_duplicates()
        np.add.at(sums, cells.row, _number_hashes(cells.data) * (2 * cells.col.astype("u8") + 1))
        return sums
    for i, (_, column) in enumerate(as_frame(X).items()):
        if pd.api.types.is_numeric_dtype(column):
            hashes = _number_hashes(column.to_numpy(np.float64, na_value=np.nan))
        else:
            hashes = pd.util.hash_array(column.astype(str).fillna("").to_numpy(object))
        sums += hashes * np.uint64(2 * i + 1)
    return sums


def _number_hashes(values: NDArray[Any]) -> NDArray[np.uint64]:
    with np.errstate(over="ignore"):
        single = np.where(np.isnan(values), np.inf, values).astype(np.float32)
    return np.where(single == 0, np.uint64(0), pd.util.hash_array(single))
