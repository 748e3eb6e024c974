"""What the routes for linear and kernel machines share: fixed features, duels and their leads."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from genbound.data.split import Rows
from genbound.models.arrays import class_indicators
from genbound.models.fitting import explained_refusals, train
from genbound.models.kernels import Score
from genbound.models.machines import (
    Machine,
    check_fitted_kernel,
    check_kernel,
    is_machine,
    read_machine,
    reads_gamma,
    scale_gamma,
)
from genbound.models.parts import last_step, unless_opaque
from genbound.models.preprocessing import refuse_fitted_preprocessing
from genbound.results.assumption import Assumption
from genbound.results.errors import NotApplicableError
from genbound.results.types import Floats
from genbound.routes.freezing import PREPROCESSING_SHARE, Prepared, declared_labels, prepare
from genbound.routes.route import FittedJob, Job, Nothing, Trained, size_weight

COVERS = "linear classifiers such as LogisticRegression and LinearSVC, SVC and NuSVC"
# Scaling by hand would fit the features to the evidence, unseen and unpaid.
SCALE_FIRST = "Pass it to certify after a StandardScaler in a Pipeline"
# Squares of larger numbers, and sums of those, would overflow.
_HUGE = 1e60
# No length or norm is taken to be less, since its square may have underflowed.
TINY = 1e-60

DESCRIBED = Assumption(
    "machine",
    "checked",
    "The model's scores are linear in the features of a positive semi-definite kernel, and its "
    "coefficients reproduce its predictions on the rows where they were compared.",
)
_FROZEN_GAMMA = Assumption(
    "frozen-gamma", "enforced", "The kernel's gamma was computed from design rows alone."
)


def prepare_machine(job: Job, design_share: float) -> Prepared:
    """Freeze the preprocessing and the kernel on design rows."""
    learner = last_step(job.estimator)
    check_kernel(learner)
    if not reads_gamma(learner):
        return prepare(job, design_share)
    prepared = prepare(job, max(design_share, PREPROCESSING_SHARE))
    prepared.learner.set_params(gamma=scale_gamma(prepared.design.X))
    frozen = unless_opaque(_FROZEN_GAMMA, job.estimator)
    return replace(prepared, assumptions=(*prepared.assumptions, frozen))


def train_machine(prepared: Prepared) -> BaseEstimator:
    """Fit the last step on all the training rows, and on every class."""
    last = last_step(train(prepared.learner, prepared.training))
    if not is_machine(last) or not np.array_equal(last.classes_, prepared.classes):  # type: ignore[arg-type]
        raise NotApplicableError(
            f"{type(prepared.learner).__name__} could not be trained on every class, as some are "
            "too rare for it. Add rows of those classes, or use method='holdout'."
        )
    return last


def check_fitted_machine(model: BaseEstimator) -> None:
    """Refuse a model whose features depend on the rows that it was trained on."""
    refuse_fitted_preprocessing(model)
    check_fitted_kernel(last_step(model))


def accept_machine(job: FittedJob) -> Trained[Nothing]:
    """Vet a model that was fitted elsewhere, and say what is left to assume."""
    check_fitted_machine(job.model)
    classes = getattr(last_step(job.model), "classes_", None)
    labels = () if classes is None else (declared_labels(classes),)
    return Trained(model=job.model, plan={}, assumptions=(*labels, DESCRIBED))


def described(last: BaseEstimator, rows: Rows) -> Machine:
    """Read a fitted last step, and confirm the description on the rows."""
    X = rows.X
    with explained_refusals(last, "predict some of the rows"), np.errstate(all="ignore"):
        machine = read_machine(last, X)
        sizes = [machine.kernel.lengths(X), *(abs(score.centres) for score in machine.scores)]
    if not all(size.max() < _HUGE for size in sizes if size.size):
        raise NotApplicableError(
            f"The rows or the weights of this {type(last).__name__} are too large to compute "
            f"with. {SCALE_FIRST}, or use method='holdout'."
        )
    return machine


@dataclass(frozen=True)
class Duel:
    """The score that decides between two classes, and the rows of those classes."""

    score: Score
    rows: NDArray[np.intp]
    # For each of the rows, a lower bound on the score in favour of its own class.
    leads: Floats


def duels(machine: Machine, rows: Rows) -> Iterator[Duel]:
    """Yield a duel for each pair of classes."""
    X, member = rows.X, class_indicators(rows.y, machine.classes)
    for (first, second), score in zip(machine.pairs, machine.duels(), strict=True):
        among = np.flatnonzero(member[:, first] | member[:, second])
        own = X if len(among) == len(rows) else X[among]
        signs = np.where(member[among, second], 1, -1)
        leads = signs * (score.products(own) + score.intercept) - score.rounding(own)
        yield Duel(score, among, leads)


def strangers(machine: Machine, rows: Rows) -> NDArray[np.bool_]:
    """Mark the rows of classes that the machine lacks. They fail whatever it does."""
    return np.asarray(~class_indicators(rows.y, machine.classes).any(axis=1))


def constant_steps(mean_squared_length: float, shifts: range) -> list[int]:
    """Return powers of 2, near the rows' length, to try as the feature behind the intercept."""
    middle = round(float(np.log2(mean_squared_length)) / 2) if mean_squared_length > TINY**2 else 0
    return [middle + shift for shift in shifts]


def constant_choice(step: int) -> dict[str, float]:
    """Weigh the steps 0, -1, 1, -2, 2 and so on, so that all of them add up to 1."""
    return {"the constant feature": size_weight(2 * abs(step) - (step < 0))}
