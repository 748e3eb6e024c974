"""The measures of a class that concern the labels it can give to given points."""

from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from genbound.complexity import _shattering
from genbound.complexity._arguments import Labels, labels, table
from genbound.complexity._budget import offering
from genbound.complexity._growth import Growth
from genbound.complexity._hypothesis import Hypothesis, Witnesses, distinct_rows, remembered
from genbound.results.errors import InputError, NotApplicableError
from genbound.results.quantity import Quantity
from genbound.results.types import Floats


class Labelings(Growth):
    """The part of `HypothesisClass` that lists labelings. Shortcuts go in the private hooks."""

    n_features: int | None = None

    def _points(self, X: Any) -> Floats:
        return table(X, self.n_features)

    def _labelings(self, points: Floats) -> Labels:
        """List the labelings, in any order and with repeats allowed."""
        raise NotApplicableError(
            f"{self!r} cannot list its labelings. count_labelings(X) and rademacher(X) give bounds "
            "without them; a class of your own can override labelings(X)."
        )

    def _n_labelings(self, points: Floats) -> int:
        return len(self._listed(points))

    def _find(self, points: Floats, labeling: Labels) -> Hypothesis | None:
        """Return a member that gives the labeling, if there is one."""
        rows = np.flatnonzero((self._listed(points) == labeling).all(axis=1))
        return (
            remembered(f"row {rows[0]} of the labelings", points, labeling) if len(rows) else None
        )

    def _missed(self, points: Floats) -> Labels | None:
        """Return a labeling of distinct points that no member gives, if there is one."""
        n_enough = int(min(len(points), self._vc_bound() + 1))
        return _shattering.absent(self._listed(points[:n_enough]), len(points))

    def labelings(self, X: ArrayLike | None = None) -> Labels:
        """Return every labeling that the class gives to the points, one in each row.

        Two classes are -1 and +1; more are 0, 1, 2, ...

        Examples
        --------
        >>> from genbound.complexity import Thresholds
        >>> Thresholds().labelings([7, 3]).tolist()
        [[-1, -1], [1, -1], [1, 1]]
        """
        points = self._points(X)
        with self._offering_growth(points):
            return _shattering.in_order(self._labelings(points))

    def count_labelings(self, X: ArrayLike | None = None) -> Quantity:
        """Count the labelings of the points; a class that cannot list them gives a bound.

        Examples
        --------
        >>> from genbound.complexity import Halfspaces
        >>> Halfspaces(n_features=2).count_labelings([[0, 0], [1, 1], [2, 2], [3, 3]]).value
        8
        """
        points = self._points(X)
        if not self._can_list():
            return replace(
                self.growth(len(distinct_rows(points)[0])), kind="upper", name="labelings"
            )
        with self._offering_growth(points):
            return Quantity(self._hook(Labelings, "_n_labelings")(points), "exact", "labelings")

    def realizes(self, X: ArrayLike | None, y: ArrayLike) -> Quantity:
        """Say whether some member gives the labels `y` to the points.

        Returns
        -------
        Quantity
            True, with such a `Hypothesis` as its `witness`; or False.

        Examples
        --------
        >>> from genbound.complexity import Halfspaces
        >>> print(Halfspaces(2).realizes([[0, 0], [1, 1], [0, 1], [1, 0]], [1, 1, 0, 0]))
        realizable: no
        """
        points = self._points(X)
        labeling = labels("y", y, self.n_classes)
        if labeling.shape != (len(points),):
            raise InputError(f"y must hold {len(points)} labels, one for each row of X.")
        with self._offering_growth(points):
            member = self._hook(Labelings, "_find")(points, labeling)
        witness = member and replace(member, _read=self._points)
        return Quantity(member is not None, "exact", "realizable", witness=witness)

    def shatters(self, X: ArrayLike | None = None) -> Quantity:
        """Say whether the class gives every labeling to the points.

        Returns
        -------
        Quantity
            If True, `witness` maps each labeling, a tuple of -1 and +1, to a `Hypothesis` that
            gives it. If False, `witness` is a labeling that is missed; or None, where the VC
            dimension settles the question and a search is not possible.

        Examples
        --------
        >>> from genbound.complexity import Intervals
        >>> answer = Intervals().shatters([1, 2, 3])
        >>> answer.value, answer.witness
        (False, (1, -1, 1))
        """
        self._need_two_classes("Shattering")
        points = self._points(X)
        missed = _shattering.contradiction(points)
        if missed is None:
            try:
                with offering("vc_dimension()", self.vc_dimension):
                    missed = self._hook(Labelings, "_missed")(points)
            except NotApplicableError:
                if len(points) <= self._vc_bound():
                    raise
                return Quantity(False, "exact", "shattered", "more points than the VC dimension")
        if missed is not None:
            return Quantity(False, "exact", "shattered", witness=tuple(missed.tolist()))
        members = Witnesses(len(points), lambda y: self.realizes(points, y).witness)
        return Quantity(True, "exact", "shattered", witness=members)

    def vc_dimension_on(self, X: ArrayLike | None = None) -> Quantity:
        """Return the VC dimension of the class when these are the only points.

        Its `witness` holds the positions of a largest shattered subset.

        Examples
        --------
        >>> from genbound.complexity import Halfspaces
        >>> Halfspaces(2).vc_dimension_on([[0, 0], [1, 1], [2, 2]]).value
        2
        """
        self._need_two_classes("A VC dimension")
        with offering("vc_dimension()", self.vc_dimension):
            subset = _shattering.largest_subset(self._listed(self._points(X)), self._vc_bound())
        return Quantity(len(subset), "exact", "VC dimension on these points", witness=subset)

    def _vc_bound(self) -> float:
        return self._read_stated("vc_dimension")

    def _lists_its_own(self) -> bool:
        return type(self).labelings is not Labelings.labelings

    def _can_list(self) -> bool:
        return self._lists_its_own() or type(self)._labelings is not Labelings._labelings

    def _hook(self, base: type, name: str) -> Any:
        """Return a private hook; a parent's shortcut is wrong for a user's own `labelings`."""
        return getattr(base if self._lists_its_own() else type(self), name).__get__(self)

    def _listed(self, points: Floats) -> Labels:
        """List the distinct labelings, checking them if a user's method gives them."""
        if not self._lists_its_own():
            return _shattering.in_order(self._labelings(points))
        name = f"{type(self).__name__}.labelings(X)"
        listed = labels(name, self.labelings(np.copy(points)), self.n_classes)
        if listed.ndim != 2 or listed.shape[1] != len(points) or not len(listed):
            raise InputError(
                f"{name} must return one row for each labeling and one column for each of the "
                f"{len(points)} points; got shape {listed.shape}."
            )
        return _shattering.in_order(listed)

    def _offering_growth(self, points: Floats) -> AbstractContextManager[None]:
        return offering(f"log_growth({len(points)})", lambda: self.log_growth(len(points)))
