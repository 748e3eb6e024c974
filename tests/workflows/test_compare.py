"""Every method side by side, and the forecast of the rows that a bound needs."""

import functools
import json

import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes, make_classification
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neural_network import MLPClassifier

import genbound
from genbound.routes.registry import METHODS
from genbound.workflows import accounting

X, Y = load_breast_cancer(return_X_y=True)


@functools.cache
def comparison():
    return genbound.compare("linear-svm", X, Y, delta=0.1, random_state=3)


def test_every_method_has_a_bound_or_a_reason():
    frame = comparison().to_frame()
    assert list(frame.index) == list(METHODS)
    refused = frame["status"] == "not-applicable"
    assert list(frame.index[refused]) == ["stability", "sgd-stability"]
    assert (frame["bound"].isna() == refused).all()
    assert "RegularizedClassifier" in frame.loc["stability", "reason"]
    assert (frame["observed"] < frame["bound"])[~refused].all()


@pytest.mark.parametrize("method", ["holdout", "vc", "compression", "pick-to-learn"])
def test_a_line_is_what_certify_gives(method):
    alone = genbound.certify("linear-svm", X, Y, method=method, delta=0.1, random_state=3)
    assert comparison()[method].certificate == alone


def test_it_says_that_the_smallest_line_is_no_certificate():
    for text in (str(comparison()), json.dumps(comparison().to_dict(), allow_nan=False)):
        assert "is not a certificate" in " ".join(text.split())
        assert "certify(method='auto')" in text


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_vacuous_bound_says_how_many_rows_it_needs():
    outcome = genbound.compare(MLPClassifier((36,), max_iter=20), X, Y, methods=["vc"])["vc"]
    assert outcome.status == "vacuous"
    assert f"roughly {outcome.rows_needed:,} rows" in outcome.reason
    assert outcome.reason in outcome.certificate.notes
    goal = accounting.useful_bound(outcome.certificate)
    at = [
        accounting.bound_at(outcome.certificate, n_rows=round(s * outcome.rows_needed))
        for s in (1, 0.8)
    ]
    assert at[0] <= goal < at[1]


@pytest.mark.parametrize("method", ["holdout", "vc", "pick-to-learn"])
def test_a_forecast_comes_near_the_real_thing(method):
    rows, y = make_classification(8000, 5, random_state=0)
    small = genbound.certify(LogisticRegression(), rows[:2000], y[:2000], method=method)
    large = genbound.certify(LogisticRegression(), rows, y, method=method)
    gap = accounting.bound_at(small, n_rows=8000) - small.terms["observed"]
    assert gap == pytest.approx(large.bound - large.terms["observed"], rel=0.25)
    assert accounting.bound_at(small, n_rows=2000, delta=0.05) == small.bound


def test_a_regression_has_one_tolerance_for_every_method():
    found = genbound.compare(Ridge(), *load_diabetes(return_X_y=True))
    tolerances = [outcome.certificate.tolerance for outcome in found if outcome.certificate]
    assert len(tolerances) == 3
    assert len(set(tolerances)) == 1
    assert f"above {tolerances[0]:g}" in found.risk


def test_bad_input_is_an_error_and_not_a_line():
    with pytest.raises(genbound.InputError, match="one label for each row"):
        genbound.compare("tree", X, Y[1:])
    with pytest.raises(genbound.InputError, match="no method called 'nope'"):
        genbound.compare("tree", X, Y, methods=["nope"])
