"""Rows of a table, and the one-way split of them into design rows and evidence."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from genbound.models.tables import take
from genbound.results.assumption import Assumption

# A model's own seed picks the same ranks in every sorted table, which is not random.
UNSORTED = Assumption(
    "row-order",
    "assumed",
    "The rows are as they were drawn, or shuffled. They were not sorted or otherwise arranged.",
)


@dataclass(frozen=True)
class Rows:
    """Some rows of a table, in an order. Nothing is copied until `X` or `y` is read."""

    _X: Any
    _y: NDArray[Any]
    positions: NDArray[np.intp]
    _groups: NDArray[np.intp] | None = None

    @property
    def X(self) -> Any:
        return take(self._X, self.positions)

    @property
    def y(self) -> NDArray[Any]:
        return self._y[self.positions]

    @property
    def groups(self) -> NDArray[np.intp] | None:
        return None if self._groups is None else self._groups[self.positions]

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, index: slice | NDArray[Any]) -> "Rows":
        return replace(self, positions=self.positions[index])

    def __add__(self, other: "Rows") -> "Rows":
        return replace(self, positions=np.concatenate([self.positions, other.positions]))


class Split:
    """Shuffled rows, of which a growing first part is design rows and the rest is evidence.

    Anything may be learnt from design rows at no cost in `delta`, because the other rows remain
    an independent sample. Two rules keep that true, and this class enforces both: a row that was
    handed out as a design row is never evidence, and no row joins the design once the evidence
    has been handed out.

    The rows of a group must be next to each other. Shares then count groups, and none is cut.
    """

    def __init__(self, shuffled: Rows, n_design: int = 0) -> None:
        self._rows = shuffled
        self._sealed = False
        self.n_rows = len(shuffled)
        self.n_design = n_design
        groups = shuffled.groups
        self._cuts = None if groups is None else np.flatnonzero(np.diff(groups, prepend=-1))
        self.n_units = self.n_rows if self._cuts is None else len(self._cuts)

    @property
    def n_evidence(self) -> int:
        return self.n_rows - self.n_design

    def copy(self) -> "Split":
        """Return the split as it stands, for a run that makes a claim of its own."""
        return Split(self._rows, self.n_design)

    def design(self, share: float = 0) -> Rows:
        """Grow the design rows to at least `share` of the table, and return them all.

        One row or group is always left as evidence.
        """
        self.first(share)
        return self._rows[: self.n_design]

    def first(self, share: float) -> Rows:
        """Do as `design`, but return no more than `share` of the table."""
        cut = min(max(round(share * self.n_units), int(share > 0)), self.n_units - 1)
        n_first = cut if self._cuts is None else int(self._cuts[cut])
        if self._sealed and n_first > self.n_design:
            raise RuntimeError("The design rows cannot grow after the evidence has been read.")
        self.n_design = max(self.n_design, n_first)
        return self._rows[:n_first]

    def evidence(self) -> Rows:
        """Return every row that is not a design row, and fix the split."""
        self._sealed = True
        return self._rows[self.n_design :]
