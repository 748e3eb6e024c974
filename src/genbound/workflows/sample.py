"""Everything that a user gave about the rows, in their own order."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genbound.models.hashing import as_cells, counters, row_hashes


@dataclass(frozen=True)
class Sample:
    """Checked features, targets and groups, with what only the checks on them read.

    Attributes
    ----------
    X
        An indexable table, or None if only predictions were given.
    groups
        A code for each row's group, in the order of first appearance.
    side
        Identifiers and dates that came with the first rows, whether or not they are features.
    indexes
        The pandas index of each argument that had one, by the argument's name.
    left_out
        The positions of the columns that the model is known not to read.
    """

    X: Any
    y: NDArray[Any]
    groups: NDArray[np.intp] | None
    regression: bool
    side: pd.DataFrame | None = None
    indexes: Mapping[str, "pd.Index[Any]"] = field(default_factory=dict)
    left_out: tuple[int, ...] = ()

    @cached_property
    def cells(self) -> Any:
        """The features in the form that `models.hashing` reads."""
        return as_cells(self.X)

    @cached_property
    def drawn_columns(self) -> NDArray[np.intp]:
        """The positions of the columns that are read, and do more than number the rows."""
        return np.delete(np.arange(self.cells.shape[1]), [*counters(self.cells), *self.left_out])

    @cached_property
    def hashes(self) -> NDArray[np.uint64]:
        """A number for each row that depends on its values in those columns."""
        return row_hashes(self.cells, self.drawn_columns)

    @cached_property
    def targets(self) -> NDArray[Any]:
        """A regression's numbers, or a code for each class in the order of first appearance."""
        if self.regression:
            return self.y
        try:
            return pd.factorize(self.y)[0]
        except TypeError:
            # A loss of the user's own can take any truth, such as a list of right answers.
            return pd.factorize(row_hashes(pd.DataFrame({0: self.y})))[0]


def indexes_of(**arguments: Any) -> dict[str, "pd.Index[Any]"]:
    """Return the index of each argument that is a pandas object."""
    return {k: v.index for k, v in arguments.items() if isinstance(v, pd.Series | pd.DataFrame)}
