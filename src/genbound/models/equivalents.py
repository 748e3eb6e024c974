"""Translating an ordinary scikit-learn model into the stable learner that is most like it."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import (
    LinearRegression,
    LogisticRegression,
    LogisticRegressionCV,
    Ridge,
    RidgeClassifier,
    RidgeClassifierCV,
    RidgeCV,
    SGDClassifier,
    SGDRegressor,
)
from sklearn.preprocessing import Normalizer
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR, NuSVC, NuSVR

from genbound.learners import (
    RegularizedClassifier,
    RegularizedRegressor,
    StableSGD,
    StableSGDRegressor,
)
from genbound.models.kinds import is_exactly
from genbound.models.pipelines import Step
from genbound.models.stable import Stable

# Each model's loss, or the nearest that a stable learner has.
PENALISED = {
    KernelRidge: "squared",
    LinearRegression: "squared",
    LinearSVC: "hinge",
    LinearSVR: "epsilon-insensitive",
    LogisticRegression: "logistic",
    LogisticRegressionCV: "logistic",
    NuSVC: "hinge",
    NuSVR: "epsilon-insensitive",
    Ridge: "squared",
    RidgeCV: "squared",
    RidgeClassifier: "hinge",
    RidgeClassifierCV: "hinge",
    SVC: "hinge",
    SVR: "epsilon-insensitive",
}
ORDINARY_SGD = {SGDClassifier, SGDRegressor}

_LIBSVM = (NuSVC, NuSVR, SVC, SVR)
_SQUARED = (KernelRidge, LinearRegression, Ridge, RidgeCV, RidgeClassifier, RidgeClassifierCV)
_SELF_TUNING = (LogisticRegressionCV, NuSVC, NuSVR, RidgeClassifierCV, RidgeCV)


@dataclass(frozen=True)
class Translation:
    """The assumptions that a model breaks, and the learner that breaks none.

    If nothing is broken, the learner with the `exact` settings minimises the same objective.
    """

    broken: list[str]
    learner: Stable
    exact: dict[str, float]


def translate(
    front: list[Step], model: BaseEstimator, n_rows: int, n_classes: int = 2
) -> Translation:
    """Compare an ordinary model, trained on this many rows, with what stability needs."""
    settings = _settings(model)
    normalised = (
        bool(front) and is_exactly(front[-1][1], {Normalizer}) and front[-1][1].norm == "l2"
    )
    faults = {
        "its rows are not clipped to a fixed radius": not normalised
        and settings.get("kernel") != "rbf",
        "its class weights change the loss": settings.get("class_weight") is not None,
    }
    if type(model) in ORDINARY_SGD:
        return _from_sgd(model, settings, faults)

    liblinear = isinstance(model, LinearSVC | LinearSVR) or settings.get("solver") == "liblinear"
    intercept = settings.get("fit_intercept", isinstance(model, _LIBSVM))
    scheme = settings.get("multi_class")
    jointly = scheme in ("crammer_singer", "multinomial") or (n_classes > 2 and scheme != "ovr")
    lam = _lam(settings, n_rows)
    faults |= {
        "its intercept is not penalised": intercept and not liblinear,
        "it reads the strength of its penalty from the rows": isinstance(model, _SELF_TUNING),
        "its penalty is not the squared norm of the weights": settings.get("penalty", "l2") != "l2"
        or not (lam or isinstance(model, _SELF_TUNING)),
        "gamma='scale' reads the kernel from the rows": settings.get("gamma") == "scale"
        and settings["kernel"] != "linear",
        "its squared loss has no fixed limit on its slope": isinstance(model, _SQUARED)
        or "squared" in settings.get("loss", ""),
        "it does not learn each class against the rest": jointly,
    }
    kind = RegularizedClassifier if is_classifier(model) else RegularizedRegressor
    learner = kind(PENALISED[type(model)])
    if settings.get("kernel", "linear") != "linear":
        learner.set_params(kernel="rbf")
    if "epsilon" in settings:
        learner.set_params(epsilon=settings["epsilon"])
    exact = {"lam": lam} if lam else {}
    broken = [fault for fault, found in faults.items() if found]
    if not broken:
        exact |= {"radius": 1.0, "intercept_scaling": settings["intercept_scaling"] * intercept}
        exact |= {} if is_classifier(model) else {"center": 0.0}
    return Translation(broken, learner, exact)


def _settings(model: BaseEstimator) -> dict[str, Any]:
    """Return the settings, with those of a logistic regression under their older names."""
    settings: dict[str, Any] = model.get_params()
    if type(model) not in (LogisticRegression, LogisticRegressionCV):
        return settings
    if settings.get("penalty", "deprecated") == "deprecated":
        ratios = settings.get("l1_ratio", settings.get("l1_ratios"))
        mixes = not isinstance(ratios, str) and np.any(ratios)
        settings["penalty"] = "elasticnet" if mixes else "l2"
    if settings["intercept_scaling"] == "deprecated":
        settings["intercept_scaling"] = 1
    # Unlike a ridge's, this alpha weighs half of the squared norm.
    alpha = settings.pop("alpha", None)
    if settings.get("C") == "deprecated" and isinstance(alpha, Real) and alpha:
        settings["C"] = 1 / float(alpha)
    return settings


def _lam(settings: dict[str, Any], n_rows: int) -> float:
    """Return the factor of the squared norm when the loss is a mean, or 0 if there is none."""
    C, alpha = settings.get("C"), settings.get("alpha")
    if isinstance(C, Real) and float(C) > 0:
        return 1 / (2 * float(C) * n_rows)
    return max(float(alpha), 0) / n_rows if isinstance(alpha, Real) else 0.0


def _from_sgd(
    model: BaseEstimator, settings: dict[str, Any], faults: dict[str, bool]
) -> Translation:
    faults |= {
        f"its loss, {settings['loss']!r}, is not both smooth and of limited slope": settings["loss"]
        not in ("log_loss", "modified_huber", "huber"),
        "it stops, or changes its step, by how the loss falls": settings["tol"] is not None,
        "its steps are not constant within an epoch": settings["learning_rate"] != "constant",
        "nothing checks its steps against 2 / smoothness": True,
    }
    loss = "modified-huber" if settings["loss"] == "modified_huber" else "logistic"
    learner = StableSGD(loss) if is_classifier(model) else StableSGDRegressor()
    return Translation([fault for fault, found in faults.items() if found], learner, {})
