"""Gaussian posteriors around a machine's weights: their loss, and their divergence from a prior."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from genbound.models.kernels import Score
from genbound.results.types import Floats
from genbound.routes.machines import TINY, Duel
from genbound.routes.pac_bayes.frame import Frame, Near

# The margin below which a draw loses, in standard deviations. At 0 the bound would double.
THRESHOLD = 1.0
_ROUNDING = 1e-11


@dataclass(frozen=True, kw_only=True)
class Posteriors:
    """For each duel, a unit Gaussian whose mean is some `length` times the weights' direction.

    A draw loses on a row if, in one of the row's duels, its score over the row's length is at
    most `THRESHOLD`.
    """

    # One entry for each duel of each row: the row, and its margin for weights and rows of length 1.
    rows: NDArray[np.intp]
    margins: Floats
    strangers: NDArray[np.bool_]
    n_duels: int
    # A lower bound on the mean cosine between a duel's weights and its prior's.
    cosine: float
    # The model's own rounding moves no margin by more than this.
    blur: float

    def gibbs_risk(self, length: float) -> float:
        """Return the exact mean loss of a draw on the rows, rounded up."""
        log_wins = special.log_ndtr(length * self.margins - THRESHOLD)
        losses = -np.expm1(np.bincount(self.rows, log_wins, len(self.strangers)))
        return min(1.0, float(np.where(self.strangers, 1, losses).mean()) * (1 + _ROUNDING))

    def kl(self, length: Any, prior_length: Any) -> Any:
        """Return the divergence from the prior whose means have `prior_length`."""
        each = (length - prior_length) ** 2 / 2 + length * prior_length * (1 - self.cosine)
        return self.n_duels * each * (1 + _ROUNDING)

    def least_loss(self, length: Any) -> Any:
        """Return the least chance that a draw loses on a row that the model itself gets wrong."""
        return special.ndtr(THRESHOLD - length * self.blur) * (1 - _ROUNDING)


class Measurements:
    """A machine's duels and rows, measured once in a frame for use with any constant feature."""

    def __init__(
        self,
        frame: Frame,
        duels: Iterable[Duel],
        priors: Iterable[Score | None],
        X: Any,
        strangers: NDArray[np.bool_],
    ) -> None:
        self.squared_lengths = frame.squared_lengths(X)
        self._strangers = strangers
        self._duels = [_Measured.of(frame, *pair) for pair in zip(duels, priors, strict=True)]

    def posteriors(self, constant: float) -> Posteriors:
        """Append this constant to every row, with the intercept over it as its weight."""
        squares = self.squared_lengths
        shortest = np.sqrt(np.maximum(squares.least, 0) + constant**2) * (1 - _ROUNDING)
        longest = np.sqrt(np.maximum(squares.largest, 0) + constant**2) * (1 + _ROUNDING)
        margins, cosines, blurs = [], [], []
        for duel in self._duels:
            norm = _norm(duel.own, constant)
            lengths = np.where(duel.leads > 0, longest[duel.rows], shortest[duel.rows])
            margins.append(duel.leads / (norm * lengths))
            cosines.append(
                _inner(duel.mixed, constant).least / (norm * _norm(duel.prior, constant))
            )
            blurs.append((duel.errors[0] + duel.errors[1] / constant) / norm)
        return Posteriors(
            rows=np.concatenate([duel.rows for duel in self._duels]),
            margins=np.concatenate(margins),
            strangers=self._strangers,
            n_duels=len(self._duels),
            cosine=float(np.mean(cosines)) - _ROUNDING,
            blur=float(max(blurs)),
        )


# The inner product of two scores' weights, and the product of their intercepts.
_Product = tuple[Near, Near]
_ZERO = (Near(0.0), Near(0.0))


@dataclass(frozen=True)
class _Measured:
    rows: NDArray[np.intp]
    leads: Floats
    own: _Product
    prior: _Product
    mixed: _Product
    # The model's rounding for each unit of a row's length in the frame, and beyond that.
    errors: tuple[float, float]

    @classmethod
    def of(cls, frame: Frame, duel: Duel, prior: Score | None) -> "_Measured":
        def product(one: Score | None, other: Score | None) -> _Product:
            if one is None or other is None:
                return _ZERO
            return frame.inner(one, other), frame.at_origin(one) * frame.at_origin(other)

        own = duel.score
        errors = own.weight_error * frame.stretch, own.model_rounding(frame.offset)
        products = product(own, own), product(prior, prior), product(own, prior)
        return cls(duel.rows, duel.leads, *products, errors)


def _inner(product: _Product, constant: float) -> Near:
    return product[0] + product[1] * Near(constant**-2)


def _norm(square: _Product, constant: float) -> float:
    """Return a positive number that is at least the norm."""
    return math.sqrt(max(_inner(square, constant).largest, 0)) * (1 + _ROUNDING) + TINY
