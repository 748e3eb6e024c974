"""The base of every hypothesis class."""

from numpy.typing import ArrayLike

from genbound.complexity import _covers
from genbound.complexity._covers import Metric
from genbound.complexity._rademacher import Rademacher
from genbound.results.arguments import real
from genbound.results.quantity import Quantity
from genbound.results.types import Floats


class HypothesisClass(Rademacher):
    """A set of classifiers. Subclass it to add your own.

    Override at least one of these methods, and the other measures are derived from it.

    - `vc_dimension()`, `growth(n)` or `log_growth(n)`, returning a `Quantity` of kind "exact" or
      "upper". Sauer's and Massart's lemmas then bound the growth function and the Rademacher
      complexity. This is all that a certificate needs.
    - `labelings(X)`, which gets a float matrix with one row for each point, and returns one row of
      labels for each labeling. The measures on given points are then exact.

    Nothing checks that what you state is true of your class.

    Attributes
    ----------
    n_classes : int, default=2
        Two classes are -1 and +1, or 0 and 1; more are 0, 1, 2, ...
    n_features : int or None, default=None
        If set, points are checked against it.

    Examples
    --------
    >>> class Discs(HypothesisClass):
    ...     def vc_dimension(self):
    ...         return Quantity(3, "exact")
    >>> print(Discs().growth(10))
    growth function: at most 176 (Sauer's lemma)
    """

    def covering_number(
        self, X: ArrayLike | None, scale: float, *, metric: Metric = "l1"
    ) -> Quantity:
        """Count the fewest members such that every member is within `scale` of one of them.

        Parameters
        ----------
        X : array-like of shape (n, n_features)
            Members are compared by their outputs on these points.
        scale : float
            The radius. A distance equal to it counts as within it.
        metric : {"l1", "l2", "linf", "hamming"} or callable, default="l1"
            The mean, root mean square or largest difference; the share of points that differ; or
            a function of two vectors of outputs. Labels -1 and +1 differ by 2.

        Returns
        -------
        Quantity
            Exact, or an upper bound whose `interval` starts at a lower bound. `witness` holds the
            outputs of the cover's members. A class that cannot list its members gives a bound
            alone.

        Examples
        --------
        >>> from genbound.complexity import Thresholds
        >>> Thresholds().covering_number(range(8), 1 / 8, metric="hamming").value
        3
        """
        points, scale = self._points(X), real("scale", scale)
        _covers.check_metric(metric, self.n_classes)
        if not self._can_list_outputs():
            return self._covering_bound(points, scale, metric)
        with self._offering_growth(points):
            return _covers.smallest(self._outputs(points), scale, metric)

    def _covering_bound(self, points: Floats, scale: float, metric: Metric) -> Quantity:
        size = self.count_labelings(points).value
        return Quantity(size, "upper", "covering number", "one member for each labeling")

    def rademacher_by_covering(self, X: ArrayLike | None = None) -> Quantity:
        """Bound the Rademacher complexity by a cover's radius plus Massart's bound on the cover.

        The radius, in the "l1" metric, is the best of a grid that includes 0. It is the `witness`.

        Examples
        --------
        >>> from genbound.complexity import Thresholds
        >>> round(Thresholds().rademacher_by_covering(range(100)).value, 2)
        0.29
        """
        self._need_two_classes("Rademacher complexity")
        points = self._points(X)
        if not self._can_list_outputs():
            return self.rademacher_bound(points)
        with self._offering_bound(points):
            return _covers.rademacher(self._outputs(points))
