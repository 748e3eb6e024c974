"""Choosing a learner's open settings on design rows, to minimise the forecast of the bound."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone, is_classifier

from genbound.bounds import stability
from genbound.data.split import Rows
from genbound.learners import StableSGD, StableSGDRegressor
from genbound.models.pipelines import Step, joined, transformed
from genbound.models.stable import Stable
from genbound.results.errors import InputError
from genbound.results.text import number_toward
from genbound.results.types import Floats
from genbound.routes.route import Job
from genbound.routes.stability import options
from genbound.routes.stability.surrogate import leads, steepness, surrogate

_MOST_PILOT_ROWS = 12_000
_MOST_KERNEL_PILOT_ROWS = 1_600
_N_SWEEPS = 2
_MARGINS = 2 ** (-np.arange(32) / 4)
_GAINS = np.linspace(1, 0.2, 5)
# Ties between vacuous bounds are broken by the forecasts for these multiples of the rows.
_GROWTH = np.array([1, 8, 64, 512])


@dataclass(frozen=True)
class Plan:
    """Steps that scale the features, and a learner with no setting left open."""

    scaling: list[Step]
    learner: Stable
    forecasts: tuple[float, ...]


def tuned(learner: Stable, design: Rows, job: Job) -> Plan:
    """Improve one choice at a time. Each candidate is scored on design rows that it did not see."""
    _check_settings(learner)
    kernel = getattr(learner, "kernel", None) == "rbf"
    kept = np.arange(min(len(design), _MOST_KERNEL_PILOT_ROWS if kernel else _MOST_PILOT_ROWS))
    if is_classifier(learner):
        kept = np.union1d(kept, np.unique(design.y, return_index=True)[1])
    X, y = design[kept].X, design[kept].y
    choices = options.options(learner, X)
    plans: dict[tuple[Any, ...], Plan] = {}

    @lru_cache(maxsize=2)
    def scaled(name: str, power: int) -> tuple[list[Step], Any]:
        steps = options.scaling(learner, name, power)
        if steps:
            joined(steps, "passthrough").fit(X, y)
        return steps, transformed(steps, X)

    def plan(choice: dict[str, Any]) -> Plan:
        if (key := tuple(choice.values())) not in plans:
            steps, Z = scaled(*choice["scaling"])
            candidate = options.configured(learner, choice, Z, y, job.split.n_rows)
            forecasts = _finish(candidate, Z, y, job, "gain" in options.open_settings(learner))
            plans[key] = Plan(steps, candidate, forecasts)
        return plans[key]

    starts = [{name: values[0] for name, values in choices.items()}]
    if is_classifier(learner) and "intercept_scaling" in choices:
        # Unbalanced classes have a second valley, which no single change leads to.
        starts.append({**starts[0], "intercept_scaling": max(choices["intercept_scaling"])})
    sweeps, ends = list(choices.items()) * _N_SWEEPS, []
    for k, best in enumerate(starts):
        for i, (name, values) in enumerate(sweeps, k * len(sweeps)):
            job.progress("Choosing the open settings", i, len(starts) * len(sweeps))
            nearby = [best, *({**best, name: value} for value in values)]
            best = min(nearby, key=lambda choice: plan(choice).forecasts)
        ends.append(plan(best))
    found = min(ends, key=lambda end: end.forecasts)
    if math.isinf(found.forecasts[0]):
        most = number_toward(options.largest_step(found.learner), -1)
        raise InputError(
            f"The step is not stable: it must be at most 2 / smoothness, which is about {most} "
            "for these rows. Lower step, or leave it open."
        )
    return found


def _check_settings(learner: Stable) -> None:
    """Let the learner refuse a bad setting, on two rows, before any sum is done with it."""
    stand_ins = {"radius": 1e-6, "intercept_scaling": 0, "target_radius": 1, "threshold": 1}
    left = {name: stand_ins[name] for name in options.open_settings(learner) if name in stand_ins}
    clone(learner).set_params(**left).fit([[0], [1]], [0, 1])


def _finish(
    learner: Stable, X: Any, y: NDArray[Any], job: Job, open_gain: bool
) -> tuple[float, ...]:
    """Set the best gain and margin, which need no refit, and return their forecasts."""
    descends = isinstance(learner, StableSGD | StableSGDRegressor)
    if descends and np.asarray(learner.step).max() > options.largest_step(learner):
        return (math.inf,)
    found, shift = _pilot(learner, X, y, job.split.n_rows)
    by_gain: dict[float, Floats] = {1.0: found}
    if not is_classifier(learner):
        targets, gains = y - learner.center, np.array([learner.gain or 1.0])
        if open_gain and (fit := found @ targets) > 0:
            gains = np.append(fit / (found @ found) * _GAINS, 1)
        by_gain = {float(gain): np.abs(targets - gain * found) for gain in gains}

    margins = np.array([learner.margin or 1.0])
    if job.loss.is_rate and learner.margin is None:
        widest = job.loss.tolerance or 2 * np.abs(found[np.isfinite(found)]).max(initial=0)
        margins = (widest or 1) * _MARGINS
    ranked = []
    for gain, outcomes in by_gain.items():
        risks = np.atleast_2d(surrogate(job.loss, outcomes, margins[:, None])).mean(axis=1)
        betas = gain * shift * np.atleast_1d(steepness(job.loss, margins))
        n = job.split.n_evidence * _GROWTH
        bounds: Any = stability(risks[:, None], n, beta=betas[:, None] / _GROWTH, delta=job.delta)
        ranked += [(tuple(row), gain, float(g)) for row, g in zip(bounds, margins, strict=True)]
    forecasts, gain, margin = min(ranked)
    if open_gain:
        learner.set_params(gain=gain)
    if job.loss.is_rate:
        learner.set_params(margin=margin)
    return forecasts


def _pilot(learner: Stable, X: Any, y: NDArray[Any], n_rows: int) -> tuple[Floats, float]:
    """Return leads or scores from two folds, and the shift of a score at `n_rows` rows."""
    classifies = is_classifier(learner)
    even, odd = np.arange(0, len(y), 2), np.arange(1, len(y), 2)
    folds = [(even, odd), (odd, even)]
    if any(len(np.unique(y[half])) < 2 for half in (even, odd)):
        folds = [(np.arange(len(y)),) * 2]
    found = np.empty(len(y))
    for train, test in folds:
        pilot = _for_fewer_rows(learner, n_rows / len(train)).fit(X[train], y[train])
        if classifies:
            found[test] = leads(pilot, X[test], y[test])
        else:
            found[test] = (pilot.predict(X[test]) - pilot.center_) / pilot.gain_
    return found, pilot.score_shift_ * len(train) / n_rows


def _for_fewer_rows(learner: Stable, ratio: float) -> Stable:
    """Return a copy that learns about the same from `ratio` times fewer rows."""
    pilot: Stable = clone(learner)
    if isinstance(pilot, StableSGD | StableSGDRegressor):
        # The steps keep their sum, and are spread over more epochs if they would be too long.
        steps = np.asarray(pilot.step) * np.full(pilot.n_epochs or 1, ratio)
        repeats = math.floor(steps.max() / options.largest_step(pilot)) + 1
        pilot.set_params(step=np.repeat(steps / repeats, repeats), n_epochs=None)
    return pilot
