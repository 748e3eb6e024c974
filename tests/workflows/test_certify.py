"""`certify` on the estimators, tables and labels that people have."""

import enum
import functools
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse, stats
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.datasets import load_breast_cancer, load_iris, make_classification
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.ensemble import (
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    StackingClassifier,
)
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import GridSearchCV, KFold, RandomizedSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.random_projection import GaussianRandomProjection
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

import genbound
from problems import CLOSED_BOX, Memoriser

X, y = make_classification(300, 6, n_informative=3, class_sep=1.5, random_state=0)
each_route = pytest.mark.parametrize("method", CLOSED_BOX)
Colour = enum.Enum("Colour", "RED BLUE")


@each_route
def test_the_certificate_has_the_promised_parts(method):
    certificate = genbound.certify(LogisticRegression(), X, y, method=method, delta=0.01)
    assert (certificate.method, certificate.risk) == (method, "error rate")
    assert (certificate.delta, certificate.n_rows) == (0.01, 300)
    assert 100 < certificate.n_evidence < 150
    assert np.mean(certificate.model.predict(X) != y) < certificate.bound < 0.35
    assert {a.status for a in certificate.assumptions} == {"assumed", "enforced"}


def test_auto_names_the_route_that_ran_and_costs_no_delta():
    auto = genbound.certify(LogisticRegression(), X, y)
    assert auto.method in CLOSED_BOX
    assert [share.delta for share in auto.ledger] == [0.05]


RANDOM_ESTIMATORS = {
    "plain": ExtraTreeClassifier(),
    "pipeline": make_pipeline(GaussianRandomProjection(3), SGDClassifier()),
    "grid-of-models": GridSearchCV(
        Pipeline([("model", SGDClassifier())]),
        {"model": [ExtraTreesClassifier(3), ExtraTreeClassifier()]},
        cv=KFold(2, shuffle=True),
    ),
    "search-in-pipeline": make_pipeline(
        StandardScaler(),
        RandomizedSearchCV(SGDClassifier(), {"alpha": stats.loguniform(1e-4, 1)}, n_iter=2, cv=2),
    ),
    "stack": StackingClassifier([("a", ExtraTreeClassifier())], cv=KFold(2, shuffle=True)),
    "generator": ExtraTreeClassifier(random_state=np.random.RandomState(1)),
}


@each_route
@pytest.mark.parametrize("name", RANDOM_ESTIMATORS)
def test_the_same_call_gives_the_same_certificate_and_leaves_the_estimator_alone(name, method):
    estimator = RANDOM_ESTIMATORS[name]
    before = pickle.dumps(estimator)
    first, second = (genbound.certify(estimator, X, y, method=method) for _ in range(2))
    probes = np.random.default_rng(0).normal(size=(2000, 6))
    assert first == second
    np.testing.assert_array_equal(first.model.predict(probes), second.model.predict(probes))
    assert pickle.dumps(estimator) == before


def test_a_given_seed_is_kept_and_a_drawn_seed_is_recorded():
    drawn = genbound.certify(ExtraTreeClassifier(random_state=7), X, y, random_state=None)
    assert drawn.model.random_state == 7
    again = genbound.certify(drawn.model, X, y, random_state=drawn.seed)
    # A seed that is passed in is not known to be random, which the assumptions say.
    assert drawn == replace(again, assumptions=drawn.assumptions)


@each_route
@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        sparse.coo_matrix,
        sparse.csc_array,
        lambda X: pd.DataFrame(X, index=np.arange(len(X))[::-1] // 2),
        lambda X: pa.table(dict(zip("abcdef", X.T, strict=True))),
    ],
)
def test_the_form_of_the_table_does_not_matter(form, method):
    expected = genbound.certify(LogisticRegression(), X, y, method=method)
    labels = pd.Series(y, index=np.arange(len(y)) + 1000)
    assert genbound.certify(LogisticRegression(), form(X), labels, method=method) == expected


@each_route
def test_a_list_of_documents(method):
    documents = [f"{'good' if label else 'bad'} film number {i}" for i, label in enumerate(y)]
    pipeline = make_pipeline(TfidfVectorizer(), MultinomialNB())
    certificate = genbound.certify(pipeline, documents, y, method=method)
    assert certificate.bound < 0.05
    assert certificate.model.predict(["bad", "good"]).tolist() == [0, 1]


@each_route
@pytest.mark.parametrize("container", [list, pd.Series, lambda v: pd.Series(v, dtype="category")])
@pytest.mark.parametrize(
    "pair",
    [
        (1, 2),
        (1, 0),
        (False, True),
        ("None", "NA"),
        (0.0, 1.0),
        (0.5, 1.5),
        (1, "1"),
        (b"a", b"b"),
        ((0, 1), (1, 0)),
        (2**70, 2**70 + 1),
        tuple(Colour),
    ],
    ids=repr,
)
def test_any_labels_give_the_same_bound_and_come_back_as_given(pair, container, method):
    expected = genbound.certify(LogisticRegression(), X, y, method=method)
    labels = container([pair[label] for label in y])
    certificate = genbound.certify(LogisticRegression(), X, labels, method=method)
    assert certificate.bound == expected.bound
    assert list(certificate.model.predict(X)) == [pair[p] for p in expected.model.predict(X)]
    likeliest = certificate.model.classes_[certificate.model.predict_proba(X).argmax(axis=1)]
    assert list(likeliest) == list(certificate.model.predict(X))


@each_route
def test_several_classes_sorted_by_label(method):
    assert genbound.certify("logistic", *load_iris(return_X_y=True), method=method).bound < 0.25


@pytest.mark.filterwarnings("ignore::UserWarning")
@each_route
@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(),
        QuadraticDiscriminantAnalysis(reg_param=0.1),
        CalibratedClassifierCV(DecisionTreeClassifier(), cv=3),
        HistGradientBoostingClassifier(early_stopping=True, max_iter=3),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
@pytest.mark.parametrize("n_common_classes", [1, 2])
def test_a_rare_class_never_crashes(estimator, method, n_common_classes):
    labels = y % n_common_classes
    labels[:2] = 9
    for seed in range(5):
        certificate = genbound.certify(estimator, X, labels, method=method, random_state=seed)
        assert 0 < certificate.bound < 0.5
        lacks_it = 9 not in certificate.model.classes_
        assert any("never predicts '9'" in note for note in certificate.notes) == lacks_it


@each_route
@pytest.mark.usefixtures("one_shuffle")
def test_unseen_labels_count_as_errors(method):
    # A third of the rows have a label of their own, and the rest are easy.
    labels = np.where(np.arange(300) % 3, "usual", np.arange(300).astype(str))
    certificate = genbound.certify(Memoriser(), (labels == "usual")[:, None], labels, method=method)
    assert 1 / 3 < certificate.bound < 0.5


def test_a_bound_that_a_constant_would_meet_is_pointed_out():
    noise = np.random.default_rng(0).random(300) < 0.1
    assert "Always answering 'False'" in genbound.certify("logistic", X, noise).notes[0]
    useful = genbound.certify("logistic", *load_breast_cancer(return_X_y=True))
    assert useful.notes == useful.warnings


@pytest.mark.parametrize(
    ("step", "named"),
    [
        (FrozenEstimator(StandardScaler().fit(X)), "a fitted StandardScaler"),
        (FrozenEstimator(KMeans(random_state=0).fit(X)), "a fitted KMeans"),
        (FunctionTransformer(StandardScaler().fit(X).transform), "a fitted StandardScaler"),
        (FunctionTransformer(functools.partial(lambda X, by: X * by, by=2)), "<lambda>"),
        (FunctionTransformer(np.tanh), None),
    ],
)
def test_a_part_that_cloning_may_not_reset_becomes_an_assumption(step, named):
    certificate = genbound.certify(make_pipeline(step, LogisticRegression()), X, y)
    found = [a for a in certificate.assumptions if a.name == "opaque-parts"]
    assert [(a.status, named in a.statement) for a in found] == (
        [("assumed", True)] if named else []
    )


def test_a_search_whose_classifiers_are_all_in_its_grid():
    search = GridSearchCV(
        Pipeline([("model", "passthrough")]), {"model": [LogisticRegression()]}, scoring="accuracy"
    )
    assert genbound.certify(search, X, y) == genbound.certify(LogisticRegression(), X, y)


def test_durations_as_labels():
    labels = y.astype("timedelta64[s]")
    assert genbound.certify("logistic", X, labels).model.predict(X).dtype == labels.dtype


def test_progress_is_reported():
    calls = []
    genbound.certify("tree", X, y, method="pick-to-learn", progress=lambda *a: calls.append(a))
    assert len(calls) >= 3
    assert all(0 <= n_done < n_steps for _, n_done, n_steps in calls)
