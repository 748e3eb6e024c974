from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import f1_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import genbound
from genbound.lab.coverage import truth
from genbound.lab.coverage.problems import problem


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("ties", {"positive": 1}),
        ("ties", {"positive": 1, "metrics": ["f1"]}),
        ("multi-class", {"per_class": True}),
        ("noisy", {"method": "progressive"}),
        ("regression", {"tolerance": 0.2}),
        ("regression", {"loss": "squared", "loss_max": 0.5}),
    ],
)
def test_the_exact_values_match_a_large_test_set(name, options):
    source, rng = problem(name), np.random.default_rng(0)
    estimator = DecisionTreeRegressor() if name == "regression" else DecisionTreeClassifier()
    certificate = genbound.certify(estimator, *source.sample(100, rng), **options)
    X, y = source.sample(100_000, rng)
    answers = certificate.model.predict(X)
    losses = np.abs(y - answers) > options.get("tolerance", 0)
    if "loss" in options:
        losses = np.minimum((y - answers) ** 2, 0.5) / 0.5
    assert truth.checked(certificate, source).risk == pytest.approx(losses.mean(), abs=0.01)
    assert bool(certificate.further_claims) == (name in ("ties", "multi-class"))
    for claim in certificate.further_claims:
        truly, called = y == claim.label, answers == claim.label
        shares = {"specificity": ~called[~truly], "precision": truly[called]}
        share = shares.get(claim.metric, called[truly]).mean()
        share = f1_score(truly, called) if claim.metric == "f1" else share
        assert truth.measure(claim, certificate.model, source) == pytest.approx(share, abs=0.01)
        boast = replace(certificate, bound=1, further_claims=(replace(claim, bound=share + 0.01),))
        assert truth.checked(boast, source).wrong
