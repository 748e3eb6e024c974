"""Rademacher complexity: how well a class can agree with random signs."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager

import numpy as np
from numpy.typing import ArrayLike

from genbound import bounds
from genbound.complexity import _signs
from genbound.complexity._arguments import Seed, generator, level
from genbound.complexity._budget import MOST_ARRAY_STEPS, MOST_STEPS, afford, offering
from genbound.complexity._labelings import Labelings
from genbound.complexity._signs import NAME, Supremum
from genbound.results.arguments import whole
from genbound.results.errors import InputError, NotApplicableError
from genbound.results.quantity import Quantity
from genbound.results.types import Floats


class Rademacher(Labelings):
    """The part of `HypothesisClass` that measures agreement with random signs."""

    # Whether members give real scores, whose signs are then their labels.
    _gives_scores: bool = False

    def _outputs(self, points: Floats) -> Floats:
        """List the members' distinct outputs, one in each row."""
        return self._listed(points).astype(np.float64)

    def _can_list_outputs(self) -> bool:
        return self._can_list()

    def _largest_output(self, points: Floats) -> float:
        return 1.0

    def _known_rademacher(self, points: Floats) -> float | None:
        """Return the complexity if it has a closed form."""
        return None

    def _supremum(self, points: Floats, n_draws: int) -> Supremum:
        return _signs.by_listing(self._outputs(points), n_draws)

    def rademacher(
        self,
        X: ArrayLike | None = None,
        *,
        n_draws: int = 1000,
        random_state: Seed = 0,
        delta: float | None = None,
    ) -> Quantity:
        """Return the empirical Rademacher complexity, `E sup_f mean(signs * f(X))`.

        Labels count as +1 and -1. Every supremum is exact; none is found by fitting.

        Parameters
        ----------
        X : array-like of shape (n, n_features)
        n_draws : int, default=1000
            The sign vectors to draw. Up to 16 points, all of them are used instead.
        random_state : int, numpy.random.Generator or None, default=0
        delta : float, optional
            Ask for an upper bound, which fails with at most this chance over the draws.

        Returns
        -------
        Quantity
            Exact up to 16 points; else an estimate or, with `delta`, an upper bound. A class that
            cannot list its labelings gives `rademacher_bound(X)`.

        Examples
        --------
        >>> from genbound.complexity import Thresholds
        >>> Thresholds().rademacher([1, 2, 3, 4]).value
        0.59375
        """
        points, n_draws = self._points(X), whole("n_draws", n_draws)
        rng, delta, n = generator(random_state), level(delta), len(points)
        ceiling = self.rademacher_bound(points)
        if not (self._can_list() or self._gives_scores):
            return ceiling
        known = self._hook(Rademacher, "_known_rademacher")(points) if ceiling.value else 0.0
        if known is not None:
            return Quantity(known, "exact", NAME, "closed form")
        prepare = self._hook(Rademacher, "_supremum")
        with self._offering_bound(points):
            if n <= _signs.MOST_EXACT_POINTS and self._gives_scores:
                return _signs.of_scores(prepare(points, 1 << n), n)
            if n <= _signs.MOST_EXACT_POINTS:
                return _signs.of_labelings(self._listed(points))
            afford(n_draws, MOST_STEPS, "draws")
            means = _signs.drawn(prepare(points, n_draws), n, n_draws, rng)
        return _signs.summary(means, n, delta, self._largest_output(points), ceiling.value)

    def rademacher_bound(self, X: ArrayLike | None = None) -> Quantity:
        """Bound the empirical Rademacher complexity by a formula, with no search and no draws.

        For classifiers this is Massart's lemma on the growth function.

        Examples
        --------
        >>> from genbound.complexity import Thresholds
        >>> round(Thresholds().rademacher_bound(range(100)).value, 3)
        0.304
        """
        self._need_two_classes("Rademacher complexity")
        return self._rademacher_bound(self._points(X))

    def _rademacher_bound(self, points: Floats) -> Quantity:
        return self._massart(len(points))

    def _massart(self, n: int) -> Quantity:
        value = bounds.massart(n, log_size=self._growth(n)[0].log, radius=1.0)
        return Quantity(min(1.0, value), "upper", NAME, "Massart's lemma on the growth function")

    def expected_rademacher(
        self,
        sampler: Callable[[np.random.Generator, int], ArrayLike],
        n: int,
        *,
        n_draws: int = 200,
        random_state: Seed = 0,
        delta: float | None = None,
    ) -> Quantity:
        """Return the Rademacher complexity averaged over samples of `n` points.

        Parameters
        ----------
        sampler : callable
            `sampler(rng, n)` returns `n` independent points, drawn with the generator `rng`.
        n : int
        n_draws, random_state, delta
            As for `rademacher`. Each draw takes fresh points and fresh signs.

        Examples
        --------
        >>> from genbound.complexity import Thresholds
        >>> uniform = lambda rng, n: rng.random(n)
        >>> round(Thresholds().expected_rademacher(uniform, 100).value, 2)
        0.15
        """
        self._need_two_classes("Rademacher complexity")
        n, n_draws = whole("n", n), whole("n_draws", n_draws)
        rng, delta = generator(random_state), level(delta)
        if not callable(sampler):
            raise InputError("sampler must be a function (rng, n) that returns n points.")
        if self._gives_scores and delta is not None:
            raise NotApplicableError(
                "An upper bound needs a range for the scores that holds for every sample. Leave "
                "out delta for an estimate, or use rademacher(X, delta=...) on one sample."
            )
        if not (self._can_list() or self._gives_scores):
            return self._massart(n)
        afford(n_draws, MOST_STEPS, "draws")
        afford(n * n_draws, MOST_ARRAY_STEPS, "steps on arrays")
        means = np.empty(n_draws)
        for draw in range(n_draws):
            points = self._points(sampler(rng, n))
            if len(points) != n:
                raise InputError(f"sampler(rng, {n}) must return {n} points; got {len(points)}.")
            with self._offering_bound(points):
                means[draw] = _signs.drawn(
                    self._hook(Rademacher, "_supremum")(points, 1), n, 1, rng
                )[0]
        ceiling = math.inf if self._gives_scores else self._massart(n).value
        return _signs.summary(means, n, delta, 1.0, ceiling, name=f"expected {NAME}")

    def _offering_bound(self, points: Floats) -> AbstractContextManager[None]:
        return offering("rademacher_bound(X)", lambda: self.rademacher_bound(points))
