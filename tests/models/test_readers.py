"""Descriptions of trees, boosters, networks and polynomial machines, against the real models."""

import copy

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.ensemble import (
    AdaBoostClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
)
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC, NuSVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from genbound import NotApplicableError
from genbound.models.boosting import read_booster, stump_weight
from genbound.models.linear import digits_of, read_linear, rounded
from genbound.models.machines import read_polynomial
from genbound.models.networks import read_network
from genbound.models.trees import read_tree

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

READERS = {
    "tree": (read_tree, DecisionTreeClassifier()),
    "extra tree": (read_tree, ExtraTreeClassifier(max_depth=5)),
    "adaboost": (
        read_booster,
        AdaBoostClassifier(DecisionTreeClassifier(max_depth=2), n_estimators=9),
    ),
    "gradient": (read_booster, GradientBoostingClassifier(n_estimators=6, learning_rate=0.7)),
    "zero start": (read_booster, GradientBoostingClassifier(n_estimators=3, init="zero")),
    "histogram": (read_booster, HistGradientBoostingClassifier(max_iter=6, learning_rate=0.7)),
    "network": (read_network, MLPClassifier((5, 4), max_iter=30, learning_rate_init=0.05)),
    "cubic": (read_polynomial, SVC(kernel="poly", coef0=1)),
    "nu": (read_polynomial, NuSVC(kernel="poly", degree=2, coef0=-0.5, nu=0.2)),
    "pairs": (read_polynomial, SVC(kernel="linear")),
}


def table(n, n_classes=2, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 4))
    scores = X[:, :n_classes] + 0.5 * rng.normal(size=(n, n_classes))
    return X, np.array(list("abcd"))[scores.argmax(axis=1)]


def fitted(name, X, y):
    reader, model = READERS[name]
    return reader, copy.deepcopy(model).set_params(random_state=0).fit(X, y)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("name", READERS)
def test_a_description_predicts_new_rows_as_the_model_does(name, n_classes):
    reader, model = fitted(name, *table(150, n_classes))
    new = table(500, seed=1)[0]
    verdicts = reader(model, new)[1]
    assert verdicts.sure.mean() > 0.99
    assert (verdicts.labels == model.predict(new))[verdicts.sure].all()


@pytest.mark.parametrize("name", [name for name in READERS if name != "histogram"])
def test_sparse_rows_are_read(name):
    X, y = table(120)
    X = sparse.csr_matrix(X * (np.abs(X) > 0.4))
    reader, model = fitted(name, X, y)
    verdicts = reader(model, X)[1]
    assert verdicts.sure.mean() > 0.9
    assert (verdicts.labels == model.predict(X))[verdicts.sure].all()


@pytest.mark.parametrize("name", ["tree", "extra tree", "histogram"])
@pytest.mark.parametrize("share_in_training", [0, 0.3])
def test_missing_values_follow_the_model(name, share_in_training):
    rng = np.random.default_rng(0)
    X, y = table(300)
    X[(rng.random(X.shape) < share_in_training) & (y == "a")[:, None]] = np.nan
    reader, model = fitted(name, X, y)
    new = np.where(rng.random((500, 4)) < 0.3, np.nan, table(500, seed=1)[0])
    assert (reader(model, new)[1].labels == model.predict(new)).all()


def test_a_tree_compares_in_single_precision():
    model = DecisionTreeClassifier().fit([[1.0], [2.0]], [0, 1])
    just_above = np.array([[1.5 + 1e-12]])
    assert read_tree(model, just_above)[1].labels == model.predict(just_above) == [0]


def test_leaves_that_agree_are_one_leaf():
    X, y = np.arange(8.0)[:, None], [0, 0, 0, 0, 0, 1, 0, 0]
    model = DecisionTreeClassifier(max_depth=1).fit(X, y)
    assert (model.get_n_leaves(), read_tree(model, X)[0].n_leaves) == (2, 1)


@pytest.mark.parametrize("name", READERS)
def test_subclasses_and_replaced_methods_are_refused(name):
    X, y = table(60)
    reader, model = fitted(name, X, y)
    child = copy.copy(model)
    child.__class__ = type("Child", (type(model),), {})
    model.predict = child.predict
    for impostor in (child, model):
        with pytest.raises(NotApplicableError, match="may predict in its own way"):
            reader(impostor, X)


def test_a_replaced_member_of_a_booster_is_refused():
    X, y = table(60)
    model = fitted("adaboost", X, y)[1]
    model.estimators_[3].predict = lambda X: y
    with pytest.raises(NotApplicableError, match="may predict in its own way"):
        read_booster(model, X)


def test_a_description_that_departs_from_the_model_is_refused():
    X, y = table(60)
    model = fitted("cubic", X, y)[1]
    model.dual_coef_ = -model.dual_coef_
    with pytest.raises(NotApplicableError, match="do not reproduce"):
        read_polynomial(model, X)


@pytest.mark.parametrize(
    ("reader", "model", "cause"),
    [
        (read_network, MLPClassifier(2, "tanh", max_iter=2), "ReLU units only"),
        (read_polynomial, SVC(), "linear and polynomial kernels"),
        (read_polynomial, SVC(kernel="poly", break_ties=True), "break_ties"),
        (read_booster, AdaBoostClassifier(LogisticRegression(), n_estimators=2), "not a plain"),
        (
            read_booster,
            GradientBoostingClassifier(n_estimators=2, init=LogisticRegression()),
            "starts from",
        ),
        (
            read_booster,
            HistGradientBoostingClassifier(max_iter=2, categorical_features=[0]),
            "categories",
        ),
    ],
)
def test_settings_outside_the_class_are_refused(reader, model, cause):
    X, y = table(60)
    X[:, 0] = X[:, 0] > 0
    with pytest.raises(NotApplicableError, match=cause):
        reader(model.fit(X, y), X)


def test_early_stopping_counts_the_rounds_that_were_kept():
    X, y = table(200)
    model = GradientBoostingClassifier(n_iter_no_change=1, learning_rate=1, random_state=0)
    assert read_booster(model.fit(X, y), X)[0].n_rounds == model.n_estimators_ < 100


def test_a_tied_vote_counts_as_an_error():
    X, y = table(200)
    model = AdaBoostClassifier(n_estimators=2, random_state=0).fit(X, y)
    model.estimator_weights_[:] = 1
    tied = model.estimators_[0].predict(X) != model.estimators_[1].predict(X)
    assert tied.any()
    assert (read_booster(model, X)[1].errors(model.predict(X)) == tied).all()


def test_the_weight_of_stumps_bounds_every_score():
    X, y = table(200)
    for model in (AdaBoostClassifier(), GradientBoostingClassifier(max_depth=1, n_estimators=20)):
        ensemble = read_booster(model.fit(X, y), X)[0]
        largest = np.abs(ensemble.scores(10 * table(2000, seed=1)[0])).max()
        assert 0.5 < largest / stump_weight(ensemble) <= 1 + 1e-12


@pytest.mark.parametrize("model", [LogisticRegression(), RidgeClassifier(), SVC(kernel="linear")])
@pytest.mark.parametrize("n_digits", [1, 4, 20])
def test_a_rounded_copy_has_few_digits_and_leaves_the_model_alone(model, n_digits):
    X, y = table(100)
    frame = pd.DataFrame(X, columns=list("wxyz"))
    before = model.fit(frame, y).coef_.copy()
    twin = rounded(model, read_linear(model, X), n_digits)
    assert n_digits - 3 <= digits_of(read_linear(twin, X))[2] <= n_digits
    assert np.abs(twin.coef_ - before).max() <= 2.0 ** (1 - n_digits) * np.abs(before).max()
    assert (twin.predict(frame) == model.predict(frame)).mean() > 0.8
    assert (model.coef_ == before).all()
