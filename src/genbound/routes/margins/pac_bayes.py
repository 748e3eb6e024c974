"""The PAC-Bayes margin bound for linear and kernel classifiers, with a prior from design rows.

The posterior is a Gaussian around the model's weights. Wherever the model is wrong, a draw from it
has a small margin with a known chance, so the bound is about the model itself. The argument is in
docs/proofs/margins.md.
"""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, special
from sklearn.base import BaseEstimator

from genbound.bounds import pac_bayes_kl
from genbound.data.split import Rows
from genbound.models.arrays import EPSILON
from genbound.models.fitting import train
from genbound.models.kernels import Kernel, Score
from genbound.models.machines import Machine, is_machine
from genbound.models.parts import last_step, unless_opaque
from genbound.results.assumption import Assumption
from genbound.results.errors import InputError, NotApplicableError
from genbound.results.text import counted, number_toward, percent, percent_down
from genbound.results.types import Floats
from genbound.routes.freezing import opened
from genbound.routes.margins.family import (
    COVERS,
    DESCRIBED,
    TINY,
    Duel,
    accept_machine,
    check_fitted_machine,
    constant_choice,
    constant_steps,
    described,
    duels,
    prepare_machine,
    strangers,
    train_machine,
)
from genbound.routes.route import Counted, FittedJob, Job, Nothing, Route, Trained

# The geometry in which margins and divergences are measured, fixed on design rows.
#
# A row's image is centred, then shrunk along the directions in which the design rows vary most. The
# weights are stretched to match, so no score changes. Only lengths and angles do.

_MOST_ANCHORS = 512
# Directions that hold more than this share of the variance are shrunk toward it.
_RIDGE_SHARE = 0.005


@dataclass(frozen=True)
class Near:
    """A computed value and a bound on its error."""

    value: Any
    error: Any = 0.0

    @property
    def least(self) -> Any:
        return self.value - self.error

    @property
    def largest(self) -> Any:
        return self.value + self.error

    def __add__(self, other: "Near") -> "Near":
        return Near(self.value + other.value, self.error + other.error)

    def __mul__(self, other: "Near") -> "Near":
        error = abs(self.value) * other.error + (abs(other.value) + other.error) * self.error
        return Near(self.value * other.value, error)


class Frame:
    """The kernel's own geometry, for a model that comes without design rows."""

    # No image is longer than `stretch` times its length in the frame, plus `offset`.
    stretch, offset = 1.0, 0.0

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel

    def squared_lengths(self, X: Any) -> Near:
        """Measure each row."""
        squares = self.kernel.lengths(X) ** 2
        return Near(squares, 2 * self.kernel.precision(X[:1]) * squares)

    def inner(self, one: Score, other: Score) -> Near:
        """Return the inner product of two scores' weights."""
        return Near(*one.inner(other))

    def at_origin(self, score: Score) -> Near:
        """Return a score's value at the frame's origin, which is its intercept there."""
        return Near(score.intercept)


class DesignFrame(Frame):
    """The geometry given by the mean and the covariance of some design rows, the anchors."""

    def __init__(self, kernel: Kernel, design: Any) -> None:
        super().__init__(kernel)
        self.anchors = design[:_MOST_ANCHORS]
        n = self.anchors.shape[0]
        gram = np.vstack(list(kernel.blocks(self.anchors, self.anchors)))
        self._means = gram.mean(axis=0)
        centred = self._centred(gram)
        self._rounding = float(kernel.rounding(self.anchors, self.anchors).max())
        # The floor keeps the factorisation stable when rounding hides the anchors' spread.
        variance = max(float(np.trace(centred)) / n, 1e3 * self._rounding / _RIDGE_SHARE, TINY**2)
        self.ridge = _RIDGE_SHARE * variance
        self._factor = linalg.cholesky(centred + n * self.ridge * np.eye(n), lower=True)
        self.stretch = math.sqrt(2 / _RIDGE_SHARE)
        self.offset = float(kernel.lengths(self.anchors).max())

    def squared_lengths(self, X: Any) -> Near:
        means, explained = [], []
        for block in self.kernel.blocks(X, self.anchors):
            means.append(block.mean(axis=1))
            solved = linalg.solve_triangular(self._factor, self._centred(block).T, lower=True)
            explained.append((solved**2).sum(axis=0))
        plain = super().squared_lengths(X)
        centred = plain.value - 2 * np.concatenate(means) + self._means.mean()
        # This is a ridge regression's least cost, and its coefficients carry the kernel's errors.
        entry = plain.error + self.kernel.rounding(X, self.anchors) + self._rounding
        error = 16 * entry * (1 + np.abs(centred) / self.ridge)
        return Near(centred - np.concatenate(explained), error)

    def inner(self, one: Score, other: Score) -> Near:
        first, second = (self._on_anchors(score) for score in (one, other))
        products = Near(first.value - first.value.mean(), 2 * first.error) * Near(
            second.value - second.value.mean(), 2 * second.error
        )
        covariance = Near(products.value.mean() / self.ridge, products.error.mean() / self.ridge)
        return super().inner(one, other) + covariance

    def at_origin(self, score: Score) -> Near:
        values = self._on_anchors(score)
        return Near(values.value.mean() + score.intercept, values.error)

    def _on_anchors(self, score: Score) -> Near:
        values = score.products(self.anchors)
        summing = EPSILON * len(values) * np.abs(values).max()
        return Near(values, score.rounding(self.anchors).max() + summing)

    def _centred(self, block: Floats) -> Floats:
        """Measure both the rows and the anchors from the anchors' mean."""
        block = block - self._means
        return np.asarray(block - block.mean(axis=1, keepdims=True))


# Gaussian posteriors around a machine's weights: their loss, and their divergence from a prior.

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


DESIGN_SHARE = 0.5

_PRIOR_LENGTHS = (0.0, *(2 ** (1 + step / 2) for step in range(19)))
# The constant feature, as a share of the design rows' length.
_CONSTANT_SHARE = 0.2
_CONSTANT_SHIFTS = range(-3, 1)
_N_LENGTHS = 32

_PRIOR = Assumption(
    "prior",
    "enforced",
    "The prior's direction, and the geometry in which margins are measured, came from design rows "
    "alone.",
)


class Prior(TypedDict, total=False):
    """The prior's length, if there are design rows. Otherwise the constant feature."""

    prior_step: int
    constant_step: int


class Choice(Prior):
    """A prior, and the length of the posterior's mean."""

    posterior_length: float


class Counts(Counted):
    """The posterior's loss and divergence, and its least loss where the model is wrong."""

    gibbs_risk: float
    kl: float
    least_loss: float


class Evidence(Choice, Counts):
    """The counts for one prior and one posterior."""


def _train(job: Job) -> Trained[Nothing]:
    prepared = prepare_machine(job, DESIGN_SHARE)
    job.progress("Training", 0, 2)
    model = prepared.model(train_machine(prepared))
    job.progress("Training the prior and measuring the margins", 1, 2)
    prior = unless_opaque(_PRIOR, job.estimator)
    return Trained(model=model, plan={}, assumptions=(*prepared.assumptions, prior, DESCRIBED))


def _measured(job: FittedJob) -> tuple[Measurements, float | None]:
    """Return the model's measurements, and the constant feature if design rows can fix it."""
    last, design, rows = opened(job)
    machine = described(last, design + rows)
    frame, constant = Frame(machine.kernel), None
    if len(design):
        frame = DesignFrame(machine.kernel, design.X)
        typical = float(frame.squared_lengths(frame.anchors).largest.mean())
        constant = _CONSTANT_SHARE * math.sqrt(typical) if typical > TINY**2 else 1.0
    priors = _priors(last, machine, design)
    measured = Measurements(frame, duels(machine, rows), priors, rows.X, strangers(machine, rows))
    return measured, constant


def _priors(last: BaseEstimator, machine: Machine, design: Rows) -> Iterable[Score | None]:
    """Train the same learner on the design rows, and return its duels if it has every class."""
    if len(design):
        with suppress(InputError, NotApplicableError):
            prior = described(last_step(train(last, design)), design)
            if np.array_equal(prior.classes, machine.classes):
                return prior.duels()
    return [None] * len(machine.pairs)


def _choose(job: FittedJob, _: Nothing) -> Choice:
    """Search the options, which share delta, and the posterior's length, which is free."""
    measured, constant = job.once(_measured)
    groups: dict[float, list[Prior]]
    if constant is None:
        steps = constant_steps(float(measured.squared_lengths.value.mean()), _CONSTANT_SHIFTS)
        groups = {2.0**step: [{"constant_step": step}] for step in steps}
    else:
        groups = {constant: [{"prior_step": step} for step in range(len(_PRIOR_LENGTHS))]}
    found = [_best(measured.posteriors(s), options, job.delta) for s, options in groups.items()]
    return min(found, key=lambda pair: pair[0])[1]


def _best(posteriors: Posteriors, options: list[Prior], delta: float) -> tuple[float, Choice]:
    """Return about the least bound among these options, uncapped, and the choice behind it."""
    n = len(posteriors.strangers)
    prior_lengths = np.array([[_prior_length(option)] for option in options])
    lengths = prior_lengths * max(posteriors.cosine, 0) + np.geomspace(
        0.25, math.sqrt(n), _N_LENGTHS
    )
    # The search interpolates the risk. The evidence holds its exact value.
    knots = np.geomspace(lengths.min(), lengths.max(), _N_LENGTHS)
    risks = np.interp(np.log(lengths), np.log(knots), [posteriors.gibbs_risk(k) for k in knots])
    share = delta * math.prod(_choices(options[0]).values())
    gibbs = pac_bayes_kl(risks, n, kl=posteriors.kl(lengths, prior_lengths), delta=share)
    guesses = gibbs / np.maximum(posteriors.least_loss(lengths), 1e-9)
    best = np.unravel_index(guesses.argmin(), guesses.shape)
    return float(guesses[best]), {**options[best[0]], "posterior_length": float(lengths[best])}


def _measure(job: FittedJob, choice: Choice) -> Counts:
    measured, constant = job.once(_measured)
    posteriors = measured.posteriors(constant or 2.0 ** choice["constant_step"])
    length = choice["posterior_length"]
    return {
        "n_evidence": len(posteriors.strangers),
        "gibbs_risk": posteriors.gibbs_risk(length),
        "kl": float(posteriors.kl(length, _prior_length(choice))),
        "least_loss": float(posteriors.least_loss(length)),
    }


def _prior_length(prior: Prior) -> float:
    return float(_PRIOR_LENGTHS[prior.get("prior_step", 0)])


def _choices(evidence: Prior) -> dict[str, float]:
    paid = constant_choice(evidence["constant_step"]) if "constant_step" in evidence else {}
    if "prior_step" in evidence:
        paid["the prior's length"] = 1 / len(_PRIOR_LENGTHS)
    return paid


def _bound(evidence: Evidence, *, delta: float) -> float:
    n, least = evidence["n_evidence"], evidence["least_loss"]
    gibbs = float(pac_bayes_kl(evidence["gibbs_risk"], n, kl=evidence["kl"], delta=delta))
    return math.nextafter(gibbs / least, 1) if gibbs < least else 1.0


def _explain(evidence: Evidence) -> tuple[str, ...]:
    prior = "a prior from the design rows" if "prior_step" in evidence else "a prior around 0"
    return (
        f"With Gaussian noise on its weights, the model would have too small a margin on "
        f"{percent(evidence['gibbs_risk'])} of {counted(evidence['n_evidence'], 'evidence row')}"
        f". The divergence of that noise from {prior} is {number_toward(evidence['kl'], 1, 3)}.",
        "Wherever the model itself is wrong, the noisy one has too small a margin at least "
        f"{percent_down(evidence['least_loss'])} of the time, so the bound is divided by that.",
    )


def _terms(evidence: Evidence) -> dict[str, float]:
    return {
        "observed": evidence["gibbs_risk"],
        "kl": evidence["kl"],
        "least_loss": evidence["least_loss"],
    }


ROUTE: Route[Nothing, Choice, Evidence] = Route(
    name="pac-bayes-margin",
    method="pac-bayes",
    theorem="the PAC-Bayes margin bound",
    covers=COVERS,
    recognises=is_machine,
    train=_train,
    accept=accept_machine,
    choose=_choose,
    measure=_measure,
    bound=_bound,
    check_fitted=check_fitted_machine,
    choices=_choices,
    explain=_explain,
    terms=_terms,
    resized=lambda evidence, n: {**evidence, "n_evidence": n},
)
