"""Stability certificates against risks that are known exactly."""

import numpy as np
import pytest
from scipy import stats
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from genbound import bounds, certify, certify_fitted
from genbound.learners import (
    RegularizedClassifier,
    RegularizedRegressor,
    StableSGD,
    StableSGDRegressor,
)
from problems import Lottery, ever_misses, misses_too_often

DELTA = 0.2
# These bounds lie at least seven standard deviations above the risk, so no miss is allowed. That
# catches a route that is wrong in 20% of samples in 91% of runs, and one wrong in half in 99.9%.
N_TRIALS, DETECTS = 11, 0.2
FIXED = {"radius": 1, "intercept_scaling": 0}


def without_beta(certificate):
    """The unsound control: the same evidence, treated as if the model had not seen it."""
    evidence = certificate.evidence
    return bounds.stability(evidence["mean_loss"], evidence["n_evidence"], beta=0, delta=DELTA)


@pytest.mark.parametrize(
    ("learner", "method"),
    [
        (RegularizedClassifier(lam=1e-3, margin=0.05, **FIXED), "stability"),
        (StableSGD(step=0.5, n_epochs=2, margin=0.05, **FIXED), "sgd-stability"),
    ],
)
@pytest.mark.parametrize("fitted", [False, True])
def test_coin_flips_that_a_model_memorises_are_not_certified(learner, method, fitted):
    missed, control = [], []
    for seed in range(N_TRIALS):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(100, 150)), rng.integers(2, size=100)
        call, model = (certify_fitted, learner.fit(X, y)) if fitted else (certify, learner)
        certificate = call(model, X, y, method=method, delta=DELTA, random_state=seed)
        missed.append(certificate.bound < 0.5)
        control.append(without_beta(certificate) < 0.5)
    assert not ever_misses(missed, detects=DETECTS)
    assert misses_too_often(control, DELTA)


@pytest.mark.parametrize(
    ("learner", "method", "problem"),
    [
        (RegularizedClassifier(**FIXED), "stability", Lottery(4, 0.5)),
        (RegularizedClassifier(**FIXED), "stability", Lottery(3, 0.1, n_classes=3)),
        (StableSGD(**FIXED), "sgd-stability", Lottery(2, 0.1)),
    ],
)
def test_tuned_classifiers_cover_their_risk(learner, method, problem):
    model = make_pipeline(OneHotEncoder(handle_unknown="ignore", sparse_output=False), learner)
    found = []
    for seed in range(N_TRIALS):
        X, y = problem.sample(3000, np.random.default_rng(seed))
        certificate = certify(model, X, y, method=method, delta=DELTA, random_state=seed)
        found.append((certificate.bound, problem.risk(certificate.model)))
    claimed, risks = np.transpose(found)
    assert not ever_misses(claimed < risks, detects=DETECTS)
    assert problem.noise == 0.5 or np.median(claimed - risks) < 0.3


@pytest.mark.parametrize(
    ("learner", "method"),
    [
        (RegularizedRegressor("squared", **FIXED), "stability"),
        (StableSGDRegressor(**FIXED), "sgd-stability"),
    ],
)
def test_tuned_regressors_cover_their_miss_rate(learner, method):
    points, found = np.array([[-1.0], [1.0]]), []
    for seed in range(N_TRIALS):
        rng = np.random.default_rng(seed)
        X = rng.choice(points, size=3000)
        y = X[:, 0] + rng.normal(size=3000)
        certificate = certify(learner, X, y, method=method, delta=DELTA, tolerance=2)
        bias = certificate.model.predict(points) - points[:, 0]
        found.append(
            (certificate.bound, np.mean(stats.norm.sf(2 - bias) + stats.norm.sf(2 + bias)))
        )
    claimed, risks = np.transpose(found)
    assert not ever_misses(claimed < risks, detects=DETECTS)
    assert np.median(claimed - risks) < 0.35
