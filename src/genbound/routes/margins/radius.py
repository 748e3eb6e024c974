"""The radius-margin bound for linear and kernel classifiers, with a grid of norms.

Each score is rescaled to a norm from the grid, which changes no prediction. The bound holds for
all scores of that norm at once, so it does not matter how the model was trained. The argument is
in docs/proofs/margins.md.
"""

import math
from dataclasses import dataclass
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from genbound import bounds
from genbound.models.machines import Machine, is_machine
from genbound.results.text import counted, number_toward, percent
from genbound.results.types import Floats
from genbound.routes.freezing import opened
from genbound.routes.margins.family import (
    COVERS,
    DESCRIBED,
    TINY,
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
from genbound.routes.route import Counted, FittedJob, Job, Nothing, Route, Trained, size_weight

_CONSTANT_SHIFTS = range(-3, 2)
# The last of these norms needs about a billion rows.
_N_NORM_STEPS = 24
# Each margin is lowered by this share of the largest possible, to cover the model's own rounding.
_BLUR = 5e-4
_ROUND_UP = 1 + 1e-9


class Choice(TypedDict):
    """A point of the grid: the constant feature, and the norm of the weights."""

    constant_step: int
    norm_step: int


class Counts(Counted):
    """The lengths of the rows, and the mean ramp loss at every norm of the grid."""

    n_classes: int
    mean_squared_length: float
    bounded_kernel: bool
    ramp_risks: list[float]


class Evidence(Choice, Counts):
    """The counts at a point of the grid."""


@dataclass(frozen=True)
class _Margins:
    """What the bound reads from a model and its rows."""

    # For each duel: its rows, their leads, and the score's sizes and their rounding.
    duels: list[tuple[NDArray[np.intp], Floats, Floats, Floats]]
    lengths: Floats
    strangers: NDArray[np.bool_]
    machine: Machine

    @property
    def mean_squared_length(self) -> float:
        return float(np.mean(self.lengths**2))

    def counts(self, constant_step: int) -> Counts:
        return {
            "n_evidence": len(self.strangers),
            "n_classes": len(self.machine.classes),
            "mean_squared_length": self.mean_squared_length,
            "bounded_kernel": self.machine.kernel.is_bounded,
            "ramp_risks": self._ramp_risks(constant_step),
        }

    def _ramp_risks(self, constant_step: int) -> list[float]:
        """Return the mean ramp loss at each norm of the grid."""
        constant = 2.0**constant_step
        least = np.where(self.strangers, -np.inf, np.inf)
        for rows, leads, sizes, errors in self.duels:
            norm = math.hypot(sizes[0], sizes[1] / constant) * _ROUND_UP + TINY
            if math.hypot(errors[0], errors[1] / constant) > _BLUR * norm:
                return [1.0] * _N_NORM_STEPS
            least[rows] = np.minimum(least[rows], leads / norm)
        least -= _BLUR * np.hypot(self.lengths, constant)
        ramps = (np.clip(1 - _norm(j, constant_step) * least, 0, 1) for j in range(_N_NORM_STEPS))
        return [min(1.0, float(ramp.mean()) * _ROUND_UP) for ramp in ramps]


def _margins(job: FittedJob) -> _Margins:
    last, _, rows = opened(job)
    machine = described(last, rows)
    found = []
    for duel in duels(machine, rows):
        score = duel.score
        sizes = [math.sqrt(max(0, sum(score.inner(score)))), abs(score.intercept)]
        errors = [score.weight_error, score.intercept_error]
        found.append((duel.rows, duel.leads, np.array(sizes), np.array(errors)))
    return _Margins(found, machine.kernel.lengths(rows.X), strangers(machine, rows), machine)


def _train(job: Job) -> Trained[Nothing]:
    prepared = prepare_machine(job, 0)
    job.progress("Training", 0, 2)
    model = prepared.model(train_machine(prepared))
    job.progress("Measuring the margins", 1, 2)
    return Trained(model=model, plan={}, assumptions=(*prepared.assumptions, DESCRIBED))


def _choose(job: FittedJob, _: Nothing) -> Choice:
    """Take the point of the grid with the least bound. Every point has its share of delta."""
    margins = job.once(_margins)
    steps = constant_steps(margins.mean_squared_length, _CONSTANT_SHIFTS)
    points: list[Evidence] = [
        {**counts, "constant_step": step, "norm_step": j}
        for step, counts in zip(steps, map(margins.counts, steps), strict=True)
        for j in range(_N_NORM_STEPS)
    ]

    def price(point: Evidence) -> tuple[float, float]:
        share = job.delta * math.prod(_choices(point).values())
        return _bound(point, delta=share), _leading_terms(point)

    best = min(points, key=price)
    return {"constant_step": best["constant_step"], "norm_step": best["norm_step"]}


def _measure(job: FittedJob, choice: Choice) -> Counts:
    return job.once(_margins).counts(choice["constant_step"])


def _choices(evidence: Evidence) -> dict[str, float]:
    norm = {"the norm of the weights": size_weight(evidence["norm_step"])}
    return norm | constant_choice(evidence["constant_step"])


def _bound(evidence: Evidence, *, delta: float) -> float:
    parts, n = _terms(evidence), evidence["n_evidence"]
    norm, radius = parts["weight_norm"], parts["radius"] * _ROUND_UP
    # Knowing the length of every possible row saves estimating the complexity from these.
    if evidence["bounded_kernel"]:
        return float(
            bounds.radius_margin(parts["observed"], n, weight_norm=norm, radius=radius, delta=delta)
        )
    complexity = parts["complexity"] * _ROUND_UP
    return float(bounds.rademacher(parts["observed"], n, complexity=complexity, delta=delta))


def _terms(evidence: Evidence) -> dict[str, float]:
    step, n_classes = evidence["constant_step"], evidence["n_classes"]
    # Each row takes part in K - 1 of the K (K - 1) / 2 duels.
    n_copies = (n_classes - 1) ** 2 * n_classes / 2
    radius = math.sqrt(n_copies * (evidence["mean_squared_length"] + 4.0**step))
    norm = _norm(evidence["norm_step"], step)
    return {
        "observed": evidence["ramp_risks"][evidence["norm_step"]],
        "weight_norm": norm,
        "radius": radius,
        "complexity": norm * radius / math.sqrt(evidence["n_evidence"]),
    }


def _explain(evidence: Evidence) -> tuple[str, ...]:
    parts = _terms(evidence)
    norm, complexity = (number_toward(parts[key], 1, 3) for key in ("weight_norm", "complexity"))
    return (
        f"With its weights rescaled to norm {norm}, the model has a mean ramp loss of "
        f"{percent(parts['observed'])} on {counted(evidence['n_evidence'], 'evidence row')}.",
        f"All models of that norm have a Rademacher complexity of at most {complexity}, which the "
        "bound adds twice.",
    )


def _resized(evidence: Evidence, n: int) -> Evidence:
    points: list[Evidence] = [
        {**evidence, "n_evidence": n, "norm_step": j} for j in range(_N_NORM_STEPS)
    ]
    return min(points, key=_leading_terms)


def _leading_terms(evidence: Evidence) -> float:
    parts = _terms(evidence)
    return parts["observed"] + 2 * parts["complexity"]


def _norm(norm_step: int, constant_step: int) -> float:
    return float(2.0 ** (norm_step / 2 - constant_step))


ROUTE: Route[Nothing, Choice, Evidence] = Route(
    name="rademacher-margin",
    method="rademacher",
    theorem="the radius-margin bound",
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
    resized=_resized,
)
