"""Small helpers for the dense and sparse arrays that models hold and read."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from genbound.results.errors import NotApplicableError
from genbound.results.types import Floats

EPSILON = float(np.finfo(np.float64).eps)


def dense(values: Any) -> Floats:
    """Return a number, an array or a sparse matrix as an array of doubles."""
    return np.array(values.toarray() if sparse.issparse(values) else values, dtype=np.float64)


def class_indicators(y: NDArray[Any], classes: NDArray[Any]) -> NDArray[np.bool_]:
    """Return a column for each class that marks its rows."""
    return np.column_stack([np.asarray(y == label) for label in classes])


def refuse_split_cells(X: Any) -> None:
    """Refuse a sparse matrix that stores a cell as several entries.

    Products add such entries up, but row norms and libsvm do not, so rows would seem too short.
    """
    if not sparse.issparse(X) or X.has_canonical_format:
        return
    merged = X.copy()
    merged.sum_duplicates()
    if merged.nnz < X.nnz:
        raise NotApplicableError(
            "The sparse rows store some cells as several entries, which scikit-learn does not "
            "always add up. Call X.sum_duplicates() before you train, certify or predict."
        )
