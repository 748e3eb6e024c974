"""Should scikit-learn store or use a model in another way, no reader may issue a smaller bound."""

import copy
from contextlib import suppress

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from genbound import NotApplicableError, certify_fitted
from genbound.models.boosting import read_booster
from genbound.models.forests import read_forest
from genbound.models.linear import read_linear
from genbound.models.machines import read_machine, read_polynomial
from genbound.models.networks import read_network
from genbound.models.trees import read_tree

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X, Y = make_blobs(200, centers=[(-2, 0), (2, 0)], random_state=0)


def forest_reader(model, X):
    return read_forest(model, X, Y)


# Each model with its method, its reader, and the attributes that the reader rests on.
CASES = [
    (DecisionTreeClassifier(max_depth=2), "vc", read_tree, "tree_ classes_"),
    (AdaBoostClassifier(n_estimators=3), "vc", read_booster, "estimators_ estimator_weights_"),
    (GradientBoostingClassifier(n_estimators=3), "vc", read_booster, "estimators_ init_ _loss"),
    (
        HistGradientBoostingClassifier(max_iter=3),
        "vc",
        read_booster,
        "_predictors _baseline_prediction is_categorical_",
    ),
    (MLPClassifier(3, max_iter=20), "vc", read_network, "coefs_ intercepts_ out_activation_"),
    (LogisticRegression(), "vc", read_linear, "coef_ intercept_ classes_"),
    (SVC(kernel="poly"), "vc", read_polynomial, "_gamma dual_coef_ support_vectors_"),
    (SVC(gamma=1), "pac-bayes", read_machine, "dual_coef_ intercept_ support_vectors_"),
    (SVC(gamma=1), "compression", read_machine, "classes_"),
    (RandomForestClassifier(3), "pac-bayes", forest_reader, "estimators_ classes_"),
    (BaggingClassifier(n_estimators=3), "pac-bayes", forest_reader, "_seeds estimators_features_"),
]
each_case = pytest.mark.parametrize(
    ("model", "method", "reader", "names"), CASES, ids=[type(c[0]).__name__ for c in CASES]
)


def fitted(model):
    return clone(model).set_params(random_state=0).fit(X, Y)


def without(model, name):
    damaged = copy.copy(model)
    delattr(damaged, name)
    return damaged


@each_case
def test_a_reader_refuses_a_model_that_lacks_what_it_reads(model, method, reader, names):
    model = fitted(model)
    reader(model, X)
    for name in names.split():
        with pytest.raises(NotApplicableError):
            reader(without(model, name), X)


@pytest.mark.filterwarnings("ignore::UserWarning")
@each_case
def test_no_missing_attribute_lowers_a_bound(model, method, reader, names):
    model = fitted(model)
    bound = certify_fitted(model, X, Y, method=method).bound
    for name in set(vars(model)) - set(model.get_params()):
        # The model itself may be unable to predict.
        with suppress(ValueError, AttributeError):
            assert certify_fitted(without(model, name), X, Y, method=method).bound >= bound, name


@pytest.mark.parametrize(
    ("model", "method"),
    [*(case[:2] for case in CASES), (LinearSVC(C=1e-3, loss="hinge"), "stability")],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_a_type_that_comes_to_predict_in_another_way_is_refused(model, method, monkeypatch):
    pipeline = make_pipeline(Normalizer(), clone(model).set_params(random_state=0)).fit(X, Y)
    certify_fitted(pipeline, X, Y, method=method)
    predict = type(model).predict
    monkeypatch.setattr(type(model), "predict", lambda self, X: 1 - np.asarray(predict(self, X)))
    with pytest.raises(NotApplicableError, match="not reproduce"):
        certify_fitted(pipeline, X, Y, method=method)
