"""Uniform stability of regularised learning with a convex loss."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone, is_classifier

from genbound.bounds import stability
from genbound.learners._regularized import require_kernel_scales
from genbound.models.arrays import class_indicators
from genbound.models.fitting import explained_refusals, transformed
from genbound.models.kinds import is_exactly
from genbound.models.parts import Step, joined, preprocessing_and_last
from genbound.models.preprocessing import refuse_fitted_preprocessing
from genbound.models.stable import (
    DESCENDING,
    PENALISED,
    REGULARIZED,
    Stable,
    repeatable,
    require_unit_rows,
    score_distance,
    translate,
)
from genbound.results.errors import NotApplicableError
from genbound.results.metric import Loss
from genbound.routes.freezing import declared_labels, opened, prepare
from genbound.routes.margins.family import described
from genbound.routes.route import BoundFunction, FittedJob, Job, Route, Trained
from genbound.routes.stability.family import (
    CONFIRMED,
    Evidence,
    Margin,
    Run,
    assumptions,
    choices,
    explain,
    ladder,
    measured,
    not_reproduced,
    outcomes,
    refusal,
    resized,
    risk,
    terms,
)
from genbound.routes.stability.tuning import open_settings, require_moderate, tuned

DESIGN_SHARE = 0.1

_TUNED = (
    "The open settings were chosen to minimise the bound, not the error. A weaker penalty or "
    "more steps may predict better, but cannot be proven as stable."
)
_CONSTANT = (
    "The model gives the same answer for every one of these rows: with so few, nothing more "
    "useful had a smaller bound. Use method='holdout' for a better model."
)


def _train(job: Job) -> Trained[Margin]:
    """Fix the open settings on design rows, then train on every row."""
    preprocessing, last = preprocessing_and_last(job.estimator)
    n_rows = job.split.n_rows
    learner = _as_stable(preprocessing, last, n_rows)
    _check(learner, job)
    left = open_settings(learner)
    tunes = bool(left) or (job.loss.is_rate and learner.margin is None)
    prepared = prepare(job, DESIGN_SHARE if tunes else 0)
    preprocessing, design = prepared.preprocessing, job.split.design()
    if prepared.classes is not None:
        learner = _as_stable(preprocessing, last, n_rows, len(prepared.classes))
    if tunes:
        require_moderate(prepared.design + prepared.evidence)
        plan = tuned(learner, prepared.design, job)
        if plan.scaling:
            joined(plan.scaling, "passthrough").fit(transformed(preprocessing, design.X), design.y)
        preprocessing, learner = preprocessing + plan.scaling, plan.learner

    job.progress("Training", 0, 1)
    rows = design + job.split.evidence()
    X, labels = transformed(preprocessing, rows.X), _trainable(rows.y, prepared.classes)
    model = twin = clone(learner).fit(X, labels)
    distance = 0.0
    if type(last) is not type(twin):
        require_unit_rows((prepared.design + prepared.evidence).X)
        with explained_refusals(last, "be trained"):
            model = clone(last).fit(X, labels)
        described(model, prepared.evidence)
        distance = _distance(model, twin)
    run = Run(twin, outcomes(twin, X, rows.y)[len(design) :], distance)
    return Trained(
        model=joined(preprocessing, model),
        plan=_own_margin(twin, job.loss),
        assumptions=prepared.assumptions + assumptions(model, twin, shuffled=True),
        notes=_tuning_notes(model, X) if {"lam", "step"} & set(left) else (),
        at_hand={_replayed: run},
    )


def _own_margin(twin: Stable, loss: Loss) -> Margin:
    return {"margin": twin.margin} if loss.is_rate and twin.margin is not None else {}


def _tuning_notes(model: BaseEstimator, X: Any) -> tuple[str, ...]:
    constant = is_classifier(model) and len(np.unique(model.predict(X))) == 1
    return (_TUNED, _CONSTANT) if constant else (_TUNED,)


def _check_fitted(model: BaseEstimator) -> None:
    """Refuse a model whose settings or preprocessing rule out stability on any number of rows."""
    preprocessing, last = preprocessing_and_last(model)
    if type(last) not in REGULARIZED | DESCENDING:
        translation = translate(preprocessing, last, n_rows=1)
        if translation.broken:
            raise refusal(type(last).__name__, replace(translation, exact={}))
    refuse_fitted_preprocessing(model)


def _accept(job: FittedJob) -> Trained[Margin]:
    """Certify a model by the run that its settings and these rows give."""
    preprocessing, last = preprocessing_and_last(job.model)
    _as_stable(preprocessing, last, len(job.evidence))
    refuse_fitted_preprocessing(job.model)
    run = _replayed(job)
    labels = (declared_labels(run.twin.classes_),) if is_classifier(run.twin) else ()
    return Trained(
        model=job.model,
        plan=_own_margin(run.twin, job.loss),
        assumptions=(*labels, *assumptions(last, run.twin, shuffled=False), CONFIRMED),
        at_hand={_replayed: run},
    )


def choose(job: FittedJob, plan: Margin, bound: BoundFunction[Evidence]) -> Margin:
    """If the margin is still open, take the one with the least bound."""
    if not (options := _open_margins(job)):
        return plan
    best = min(options, key=lambda e: bound(e, delta=job.delta * min(choices(e).values())))
    return {"margin": best["margin"]}


def _measure(job: FittedJob, choice: Margin) -> Evidence:
    """Measure at the chosen margin, but only as far as the settings or the ladder allow it."""
    if options := _open_margins(job):
        return min(options, key=lambda found: abs(found["margin"] - choice["margin"]))
    run = job.once(_replayed)
    return measured(run, job.loss, run.twin.margin or choice.get("margin"))


def _open_margins(job: FittedJob) -> list[Evidence]:
    """Return the evidence at each margin, if neither the settings nor design rows fixed one."""
    run = job.once(_replayed)
    if run.twin.margin is not None or not job.loss.is_rate or len(job.design):
        return []
    margins = ladder(run.twin)
    return [measured(run, job.loss, margin, len(margins)) for margin in margins]


def _replayed(job: FittedJob) -> Run:
    """Train again from the model's settings, and refuse the model unless the result is near it."""
    last, design, evidence = opened(job)
    rows, classes = design + evidence, getattr(last, "classes_", None)
    n_classes = 2 if classes is None else len(classes)
    learner = _as_stable(preprocessing_and_last(job.model)[0], last, len(rows), n_classes)
    _check(learner, job)
    X, labels = rows.X, _trainable(rows.y, classes)
    if classes is not None and len(np.unique(labels)) < len(classes):
        raise not_reproduced(learner, type(last).__name__)
    if learner is not last:
        require_unit_rows(X)
        described(last, rows)
    twin = (repeatable(learner) if learner is last else learner).fit(X, labels)
    distance = _distance(last, twin)
    return Run(twin, outcomes(twin, X, rows.y)[len(design) :], distance)


def _as_stable(
    preprocessing: list[Step], last: BaseEstimator, n_rows: int, n_classes: int = 2
) -> Stable:
    """Return the stable learner that the last step is, or that has the very same objective."""
    learner: Stable = last
    if type(last) not in REGULARIZED | DESCENDING:
        translation = translate(preprocessing, last, n_rows, n_classes)
        if translation.broken:
            raise refusal(type(last).__name__, translation)
        learner = translation.learner.set_params(**translation.exact)
    if getattr(learner, "kernel", None) == "rbf":
        require_kernel_scales(n_rows)
    return learner


def _check(learner: Stable, job: Job | FittedJob) -> None:
    if is_classifier(learner) != (job.loss.task == "classification"):
        raise NotApplicableError(
            f"Stability cannot bound the {job.loss.risk} of a {type(learner).__name__}. Use a "
            "classifier for the error rate, and a regressor with tolerance= or loss=."
        )


def _trainable(y: NDArray[Any], classes: NDArray[Any] | None) -> NDArray[Any]:
    """Train a row of an unknown class as one of the first class. It still counts as an error.

    Dropping it would change the weight of every other row, which the proof does not allow for.
    """
    return y if classes is None else classes[class_indicators(y, classes).argmax(axis=1)]


def _distance(model: BaseEstimator, twin: Stable) -> float:
    distance = score_distance(model, twin)
    if distance is None:
        raise not_reproduced(twin, type(model).__name__)
    return distance


def bound(evidence: Evidence, *, delta: float) -> float:
    n, beta = evidence["n_evidence"], evidence["beta"]
    return float(stability(risk(evidence), n, beta=beta, delta=delta))


ROUTE: Route[Margin, Margin, Evidence] = Route(
    name="stability",
    method="stability",
    theorem="the uniform stability of regularised learning (Bousquet and Elisseeff)",
    covers=(
        "RegularizedClassifier and RegularizedRegressor from genbound.learners, and linear models "
        "with the same objective after a Normalizer"
    ),
    recognises=lambda model: is_exactly(model, {*REGULARIZED, *PENALISED}),
    train=_train,
    accept=_accept,
    choose=partial(choose, bound=bound),
    measure=_measure,
    bound=bound,
    check_fitted=_check_fitted,
    choices=choices,
    explain=explain,
    terms=terms,
    resized=resized,
    serves=lambda loss: loss.is_rate or loss.lipschitz is not None,
)
