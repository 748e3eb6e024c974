"""The measures of a class that need no points: VC dimension and growth function."""

import math

from genbound.bounds._arguments import MOST_ROWS
from genbound.complexity._arguments import stated_bound
from genbound.complexity._budget import MOST_DIGITS, afford, offering
from genbound.complexity._count import (
    Count,
    binomial_sum,
    count,
    from_log,
    largest_shatterable,
    least,
)
from genbound.results.arguments import whole
from genbound.results.errors import NotApplicableError
from genbound.results.quantity import Kind, Quantity

_MEASURES = ("vc_dimension", "growth", "log_growth")


class Growth:
    """The part of `HypothesisClass` that counts labelings in the worst case.

    The built-in classes fill in the private hooks. A public method that a user overrides takes
    precedence over those, since a subclass may be a larger class than its parent.
    """

    n_classes: int = 2
    # How `_count` is found, and whether some points reach it.
    _argument: str = "every labeling"
    _count_is_reached: bool = False

    def _count(self, n: int) -> Count:
        """Bound the labelings of `n` points."""
        return count(self.n_classes) ** n

    def _exact_vc(self) -> float | None:
        """Return the VC dimension if it is known exactly."""
        return None

    def vc_dimension(self) -> Quantity:
        """Return the size of the largest set of points that gets every labeling.

        Returns
        -------
        Quantity
            Exact, or an upper bound found from the growth function. It may be `math.inf`.

        Examples
        --------
        >>> from genbound.complexity import Polynomials
        >>> Polynomials(n_features=2, degree=3).vc_dimension().value
        10
        """
        self._need_two_classes("A VC dimension")
        known = None if self._stated("vc_dimension") else self._exact_vc()
        if known is not None:
            return Quantity(known, "exact", "VC dimension")
        bound = largest_shatterable(lambda n: self._growth(n, "vc_dimension")[0])
        return Quantity(bound, "upper", "VC dimension", "from the growth function")

    def growth(self, n: int) -> Quantity:
        """Return the largest number of labelings of any `n` points.

        Returns
        -------
        Quantity
            A Python integer, exact or an upper bound. Past 4,000 digits, use `log_growth`.

        Examples
        --------
        >>> from genbound.complexity import Halfspaces
        >>> Halfspaces(n_features=2).growth(4).value
        14
        """
        labelings, kind, source = self._growth(whole("n", n, 0), "growth")
        with offering("log_growth(n)", lambda: self.log_growth(n)):
            afford(labelings.n_digits, MOST_DIGITS, "digits")
        return Quantity(labelings.integer(), kind, "growth function", source)

    def log_growth(self, n: int) -> Quantity:
        """Return the natural logarithm of `growth(n)`, rounded up. It is quick for any `n`.

        Examples
        --------
        >>> from genbound.complexity import Stumps
        >>> round(Stumps(n_features=20).log_growth(10**9).value, 2)
        24.41
        """
        labelings, kind, source = self._growth(whole("n", n, 0), "log_growth")
        if n > MOST_ROWS:  # Sums of binomial coefficients are then only bounded.
            kind = "upper"
        return Quantity(labelings.log, kind, "log of the growth function", source)

    def _growth(self, n: int, asker: str = "") -> tuple[Count, Kind, str]:
        """Return the least count at hand, with its kind and its source."""
        everything = count(whole("n_classes", self.n_classes, 2)) ** n
        if n == 0:
            return everything, "exact", "no points"
        if stated := self._stated(asker):
            counts = [self._count_from(measure, n) or everything for measure in stated]
            source = "Sauer's lemma" if stated == ["vc_dimension"] else "stated by the class"
            return least(everything, *counts), "upper", source
        if self.n_classes == 2 and n <= (self._exact_vc() or 0):
            return everything, "exact", "some set of this size is shattered"
        kind: Kind = "exact" if self._count_is_reached else "upper"
        return least(everything, self._count(n)), kind, self._argument

    def _stated(self, asker: str) -> list[str]:
        """List the measures that a subclass overrides, but for the one that may have called."""
        return [
            measure
            for measure in _MEASURES
            if measure != asker and getattr(type(self), measure) is not getattr(Growth, measure)
        ]

    def _count_from(self, measure: str, n: int) -> Count | None:
        if measure == "vc_dimension":
            if self.n_classes != 2:  # Sauer's lemma is about two classes.
                return None
            return binomial_sum(n, math.floor(min(n, self._read_stated(measure))))
        value = self._read_stated(measure, n)
        if value == math.inf:
            return None
        return from_log(value) if measure == "log_growth" else count(max(1, math.floor(value)))

    def _read_stated(self, measure: str, *arguments: int) -> float:
        return stated_bound(f"{type(self).__name__}.{measure}", getattr(self, measure)(*arguments))

    def _need_two_classes(self, measure: str) -> None:
        if self.n_classes != 2:
            raise NotApplicableError(
                f"{measure} is defined for two classes, and {self!r} has {self.n_classes}. "
                "Use log_growth(n), which covers any number of classes."
            )

    def __repr__(self) -> str:
        settings = (f"{key}={value!r}" for key, value in vars(self).items() if key[0] != "_")
        return f"{type(self).__name__}({', '.join(settings)})"
