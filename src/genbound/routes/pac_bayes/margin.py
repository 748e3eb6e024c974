"""The PAC-Bayes margin bound for linear and kernel classifiers, with a prior from design rows.

The posterior is a Gaussian around the model's weights. Wherever the model is wrong, a draw from it
has a small margin with a known chance, so the bound is about the model itself. The argument is in
docs/proofs/margins.md.
"""

import math
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from genbound.bounds import pac_bayes_kl
from genbound.data.split import Rows
from genbound.models.fitting import train
from genbound.models.kernels import Score
from genbound.models.machines import Machine, is_machine
from genbound.models.pipelines import last_step
from genbound.models.validation import unless_opaque
from genbound.results.assumption import Assumption
from genbound.results.errors import InputError, NotApplicableError
from genbound.results.text import counted, number_toward, percent, percent_down
from genbound.routes.features import opened
from genbound.routes.machines import (
    COVERS,
    DESCRIBED,
    TINY,
    assumed_of_fitted,
    check_fitted_machine,
    constant_choice,
    constant_steps,
    described,
    duels,
    prepare_machine,
    strangers,
    train_machine,
)
from genbound.routes.pac_bayes.frame import DesignFrame, Frame
from genbound.routes.pac_bayes.posterior import Measurements, Posteriors
from genbound.routes.route import Evidence, Finding, FittedJob, Job, Route, growing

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


def _finding(job: FittedJob, assumptions: tuple[Assumption, ...]) -> Finding:
    """Search the options, which share delta, and the posterior's length, which is free."""
    measured, constant = _measured(job)
    if constant is None:
        steps = constant_steps(float(measured.squared_lengths.value.mean()), _CONSTANT_SHIFTS)
        groups = {2.0**step: [{"constant_step": step}] for step in steps}
    else:
        groups = {constant: [{"prior_step": step} for step in range(len(_PRIOR_LENGTHS))]}
    found = [_best(measured.posteriors(s), options, job.delta) for s, options in groups.items()]
    evidence = min(found, key=lambda pair: pair[0])[1]
    return Finding(model=job.model, evidence=evidence, assumptions=(*assumptions, DESCRIBED))


def _best(
    posteriors: Posteriors, options: list[dict[str, int]], delta: float
) -> tuple[float, dict[str, Any]]:
    """Return about the least bound among these options, uncapped, and its evidence."""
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
    chosen = {**options[best[0]], "posterior_length": float(lengths[best])}
    return float(guesses[best]), chosen | _counts(posteriors, chosen)


def _counts(posteriors: Posteriors, chosen: Evidence) -> dict[str, Any]:
    length = chosen["posterior_length"]
    return {
        "n_evidence": len(posteriors.strangers),
        "gibbs_risk": posteriors.gibbs_risk(length),
        "kl": float(posteriors.kl(length, _prior_length(chosen))),
        "least_loss": float(posteriors.least_loss(length)),
    }


def _prior_length(chosen: Evidence) -> float:
    return float(_PRIOR_LENGTHS[chosen.get("prior_step", 0)])


def _run(job: Job) -> Finding:
    prepared = prepare_machine(job, DESIGN_SHARE)
    job.progress("Training", 0, 2)
    model = prepared.model(train_machine(prepared))
    job.progress("Training the prior and measuring the margins", 1, 2)
    prior = unless_opaque(_PRIOR, job.estimator)
    return _finding(job.fitted(model), (*prepared.assumptions, prior))


def _run_fitted(job: FittedJob) -> Finding:
    return _finding(job, assumed_of_fitted(job))


def _recount(job: FittedJob, evidence: Evidence) -> Evidence:
    measured, constant = _measured(job)
    return _counts(measured.posteriors(constant or 2.0 ** evidence["constant_step"]), evidence)


def _choices(evidence: Evidence) -> dict[str, float]:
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


ROUTE = Route(
    name="pac-bayes-margin",
    method="pac-bayes",
    theorem="the PAC-Bayes margin bound",
    covers=COVERS,
    recognises=is_machine,
    run=_run,
    run_fitted=_run_fitted,
    check_fitted=check_fitted_machine,
    recount=_recount,
    choices=_choices,
    bound=_bound,
    explain=_explain,
    terms=_terms,
    resized=growing(),
)
