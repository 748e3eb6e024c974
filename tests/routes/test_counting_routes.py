"""The growth, Occam and stump-margin routes, through `certify` and `certify_fitted`."""

import json
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.ensemble import (
    AdaBoostClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
)
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    Normalizer,
    OneHotEncoder,
    PolynomialFeatures,
    QuantileTransformer,
    StandardScaler,
    TargetEncoder,
)
from sklearn.random_projection import GaussianRandomProjection
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from genbound import NotApplicableError, bounds, certify, certify_fitted
from genbound.data.split import Rows
from genbound.routes.registry import ROUTES
from genbound.routes.route import FittedJob
from genbound.workflows import accounting

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

TREE = DecisionTreeClassifier(max_leaf_nodes=4, random_state=0)
LINE = LogisticRegression()
MODELS = {
    "vc-tree": TREE,
    "vc-linear": make_pipeline(StandardScaler(), PolynomialFeatures(2), LINE),
    "vc-linear, kernel": SVC(kernel="poly", degree=2, coef0=1),
    "vc-linear, pairs": SVC(kernel="linear"),
    "vc-boosting, votes": AdaBoostClassifier(n_estimators=4),
    "vc-boosting, sums": GradientBoostingClassifier(n_estimators=2, max_depth=1, learning_rate=1),
    "vc-boosting, bins": HistGradientBoostingClassifier(max_iter=2, max_leaf_nodes=3),
    "vc-network": MLPClassifier([3], solver="lbfgs", max_iter=20, random_state=1),
    "occam-tree": TREE,
    "occam-linear": LINE,
    "rademacher-stumps": AdaBoostClassifier(n_estimators=4),
    "rademacher-stumps, sums": GradientBoostingClassifier(n_estimators=4, max_depth=1),
}


def blobs(n=2000, n_classes=2, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(n_classes, size=n)
    return rng.normal(size=(n, 2)) + 4 * np.eye(3, 2)[y], y


def mixed(n=600):
    X, y = blobs(n)
    colour = np.random.default_rng(1).choice(["red", "green", "blue"], size=n)
    return pd.DataFrame({"size": X[:, 0], "colour": colour}), np.where(colour == "red", 1, y)


def encoded(**settings):
    text = make_column_selector(dtype_exclude="number")
    return make_column_transformer((OneHotEncoder(**settings), text), remainder=StandardScaler())


def fit(X, y, *steps):
    return clone(make_pipeline(*steps)).fit(X, y)


def names(certificate):
    return {assumption.name: assumption.status for assumption in certificate.assumptions}


@pytest.mark.parametrize(
    ("name", "n_classes"),
    [(name, k) for name in MODELS for k in (2, 3) if k == 2 or "stumps" not in name],
)
def test_each_route_certifies_from_training_rows(name, n_classes):
    X, y = blobs(n_classes=n_classes)
    route, method = ROUTES[name.partition(",")[0]], name.partition("-")[0]
    trained = certify(MODELS[name], X, y, method=method)
    given = certify_fitted(clone(MODELS[name]).fit(X, y), X, y, method=method)
    new_X, new_y = blobs(5000, n_classes, seed=1)
    for certificate in (trained, given):
        assert (certificate.route, certificate.n_evidence) == (route.name, len(y))
        assert (certificate.model.predict(new_X) != new_y).mean() < certificate.bound < 0.6
        assert certificate.evidence["n_errors"] >= (certificate.model.predict(X) != y).sum()
        assert names(certificate)["label-set"] == "assumed"
        assert accounting.bound_at(certificate, n_rows=10**9) < certificate.terms["observed"] + 0.01
    evidence = json.loads(json.dumps(given.to_dict()))["evidence"]
    rows = Rows(X, y, np.arange(len(y)))
    job = FittedJob(
        model=given.model, design=rows[:0], evidence=rows, loss=given.loss, delta=0.5, seed=0
    )
    assert route.recount(job, evidence) == evidence


def test_a_line_gets_covers_count_and_the_whole_delta():
    X, y = blobs()
    n, k = len(y), (fit(X, y, LINE).predict(X) != y).sum()
    cover = 2 * sum(math.comb(9 * n - 1, i) for i in range(3))
    expected = bounds.hypergeometric_growth(
        k, n, log_growth=math.log(cover), delta=0.05, n_ghost=8 * n
    )
    assert certify_fitted(fit(X, y, LINE), X, y, method="vc").bound == pytest.approx(expected)


def test_sizes_read_from_the_model_show_in_the_ledger():
    X, y = blobs()
    certificate = certify_fitted(fit(X, y, MODELS["vc-boosting, bins"]), X, y, method="vc")
    n_rounds, n_leaves = certificate.evidence["n_rounds"], certificate.evidence["n_leaves"]
    assert (n_rounds, n_leaves) == (2, 3)
    assert certificate.ledger["the error bound"] == pytest.approx(0.05 / (2 * 3) / (3 * 4))


@pytest.mark.parametrize("last", [TREE, LINE])
def test_a_scaler_is_absorbed_at_no_cost(last):
    X, y = blobs()
    bare = certify_fitted(fit(X, y, last), X, y, method="vc")
    scaled = certify_fitted(fit(X, y, StandardScaler(), last), X, y, method="vc")
    assert (scaled.terms["log_growth"], scaled.ledger) == (bare.terms["log_growth"], bare.ledger)
    assert names(scaled)["absorbed-preprocessing"] == "checked"


def test_a_projection_is_counted_in_the_original_dimension():
    X, y = blobs()
    certificate = certify_fitted(fit(X, y, PCA(1), LINE), X, y, method="vc")
    assert certificate.evidence["n_terms"] == 2


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.DataDimensionalityWarning")
def test_components_that_hold_only_rounding_noise_are_refused():
    rng = np.random.default_rng(0)
    X, y = rng.normal(100, 10, size=(200, 2)), rng.integers(2, size=200)
    widened = GaussianRandomProjection(160, random_state=0), TruncatedSVD(150, random_state=0)
    with pytest.raises(NotApplicableError, match="rounding noise"):
        certify_fitted(fit(X, y, *widened, StandardScaler(), LINE), X, y, method="vc")
    assert certify_fitted(fit(X, y, PolynomialFeatures(2), PCA(), LINE), X, y, method="vc")


def test_an_imputer_costs_dimensions_only_if_cells_are_missing():
    X, y = blobs()
    for n_terms in (2, 4):
        model = fit(X, y, SimpleImputer(), LINE)
        assert certify_fitted(model, X, y, method="vc").evidence["n_terms"] == n_terms
        X[0, 0] = np.nan


@pytest.mark.parametrize("method", ["vc", "occam"])
def test_trees_take_missing_cells(method):
    X, y = blobs()
    X[::7, 0] = np.nan
    assert certify(TREE, X, y, method=method).bound < 0.1
    frozen = certify(make_pipeline(FunctionTransformer(lambda X: X + 1), TREE), X, y, method=method)
    assert frozen.n_evidence < len(y)
    assert frozen.bound < 0.1


def test_a_column_of_flags_has_one_cut():
    X, y = mixed()
    flags, numbers = (pd.get_dummies(X, dtype=kind) for kind in (bool, float))
    booster = MODELS["rademacher-stumps"]
    few, many = (certify(booster, table, y, method="rademacher") for table in (flags, numbers))
    assert (few.evidence["n_flags"], many.evidence["n_flags"]) == (3, 0)
    assert few.bound < many.bound


@pytest.mark.parametrize("kind", [float, int])
def test_splits_at_one_half_are_cheap_whatever_the_type(kind):
    X = np.random.default_rng(0).integers(2, size=(600, 5)).astype(kind)
    y = X[:, :3].all(axis=1)
    halves, others = (certify(TREE, table, y, method="vc") for table in (X, 3 * X))
    assert (halves.evidence["n_simple"], others.evidence["n_simple"]) == (3, 0)
    assert halves.terms["log_growth"] == pytest.approx(math.log(5 * 10**3 * 2**4))
    assert halves.ledger["the error bound"] == pytest.approx(0.05 / (4 * 5) / (2 * 3))
    assert halves.bound < 0.6 * others.bound


def test_splits_on_common_categories_are_cheap_unless_gaps_can_join_them():
    X = np.random.default_rng(0).integers(3, size=(600, 3))
    y, encoder = (X == 0).all(axis=1), OneHotEncoder(handle_unknown="ignore")
    plain = certify_fitted(fit(X, y, encoder, TREE), X, y, method="vc")
    assert (plain.evidence["n_simple"], plain.evidence["category_step"]) == (3, 7)
    assert plain.ledger["the error bound"] == pytest.approx(0.05 / (4 * 5) / (2 * 3) / (8 * 9))
    assert "3 splits on a category that holds at least 128 rows" in " ".join(plain.findings)
    imputed = certify_fitted(fit(X, y, SimpleImputer(), encoder, TREE), X, y, method="vc")
    assert imputed.evidence["n_simple"] == 0


def test_a_threshold_of_one_half_after_a_fitted_scaler_is_not_cheap():
    X = np.tile([[3.0], [7.0]], (50, 1))
    model = fit(X, X[:, 0], MinMaxScaler(), TREE)
    assert model[-1].tree_.threshold[0] == 0.5
    assert certify_fitted(model, X, X[:, 0], method="vc").evidence["n_simple"] == 0


def test_a_booster_that_finds_categories_in_the_table_is_refused():
    X, y = mixed()
    with pytest.raises(NotApplicableError, match="OneHotEncoder"):
        certify(MODELS["vc-boosting, bins"], X.astype({"colour": "category"}), y, method="vc")


def test_a_vocabulary_is_paid_for():
    X, y = mixed()
    certificate = certify_fitted(
        fit(X, y, encoded(handle_unknown="ignore"), LINE), X, y, method="vc"
    )
    assert certificate.evidence["n_categories"] == 3
    assert certificate.ledger["the error bound"] == pytest.approx(0.05 / (4 * 5))
    assert "known-categories" not in names(certificate)


def test_an_encoder_that_raises_on_new_categories_is_pointed_out():
    X, y = mixed()
    assert names(certify(make_pipeline(encoded(), TREE), X, y, method="vc"))["known-categories"]


@pytest.mark.parametrize(
    ("steps", "culprit"),
    [
        ([PCA(), TREE], "PCA"),
        ([QuantileTransformer(n_quantiles=9, output_distribution="normal"), TREE], "Quantile.*"),
        ([QuantileTransformer(n_quantiles=9, ignore_implicit_zeros=True), TREE], "Quantile.*"),
        ([StandardScaler(), PolynomialFeatures(), TREE], "PolynomialFeatures"),
        ([KMeans(2, n_init=1), LINE], "KMeans"),
        ([TargetEncoder(), LINE], "TargetEncoder"),
        ([MinMaxScaler(clip=True), LINE], "MinMaxScaler"),
        ([StandardScaler(), Normalizer(), LINE], "Normalizer"),
        ([StandardScaler(), OneHotEncoder(handle_unknown="ignore"), TREE], "OneHotEncoder"),
        ([FunctionTransformer(lambda X: X + 1), TREE], "FunctionTransformer"),
        ([type("Child", (StandardScaler,), {})(), LINE], "Child"),
        ([make_column_transformer(("passthrough", lambda X: [0])), LINE], "ColumnTransformer"),
    ],
)
@pytest.mark.filterwarnings("ignore:'ignore_implicit_zeros' takes effect")
def test_other_preprocessing_is_refused_if_fitted_and_else_frozen(steps, culprit):
    X, y = blobs(400)
    with pytest.raises(NotApplicableError, match=f"absorb {culprit} .* to certify"):
        certify_fitted(fit(X, y, *steps), X, y, method="vc")
    certificate = certify(make_pipeline(*steps), X, y, method="vc")
    assert certificate.n_evidence == 360
    status = "assumed" if "opaque-parts" in names(certificate) else "enforced"
    assert names(certificate)["frozen-preprocessing"] == status


def test_preprocessing_is_frozen_where_that_is_clearly_tighter():
    X, y = blobs(400)
    wide = np.hstack([X, np.random.default_rng(1).normal(size=(400, 200))])
    selecting = make_pipeline(SelectKBest(k=2), LINE)
    assert certify(selecting, wide, y, method="vc").n_evidence == 360
    assert certify(selecting, wide[:, :10], y, method="vc").n_evidence == 400
    assert certify("logistic", X, y, method="vc").n_evidence == 400
    assert certify("logistic", *mixed(400), method="vc").n_evidence == 360
    assert certify("tree", *mixed(400), method="vc").n_evidence == 400


def test_the_rows_of_a_search_train_the_model_but_are_not_evidence():
    X, y = blobs(400)
    certificate = certify(GridSearchCV(TREE, {"max_depth": [1, 2]}, cv=2), X, y, method="vc")
    assert certificate.evidence["n_evidence"] == certificate.n_evidence < 400
    assert certificate.model.tree_.n_node_samples[0] == 400


@pytest.mark.parametrize("last", [TREE, LINE])
def test_a_code_absorbs_nothing(last):
    X, y = blobs(400)
    with pytest.raises(NotApplicableError, match="StandardScaler"):
        certify_fitted(fit(X, y, StandardScaler(), last), X, y, method="occam")
    assert certify(make_pipeline(StandardScaler(), last), X, y, method="occam").n_evidence == 360


def test_occam_returns_a_rounded_copy_and_says_so():
    X, y = blobs()
    model = clone(LINE).fit(X, y)
    before = pickle.dumps(model)
    certificate = certify_fitted(model, X, y, method="occam")
    weights = np.append(certificate.model.coef_, certificate.model.intercept_)
    assert pickle.dumps(model) == before
    assert (weights * 2**8 % 1 == 0).all()
    assert "rounded" in certificate.notes[0]
    assert certify_fitted(model, X, y).model is model


def test_occam_shortens_thresholds_only_of_a_tree_that_it_trained():
    X, y = blobs()
    model = clone(TREE).fit(X, y)
    given, trained = (
        certify_fitted(model, X, y, method="occam"),
        certify(TREE, X, y, method="occam"),
    )
    assert given.model is model
    assert trained.evidence["n_bits"] < given.evidence["n_bits"] - 10
    assert (trained.model.apply(X) == model.apply(X)).all()


def test_the_margin_bound_ignores_the_rounds_and_needs_two_classes():
    X, y = blobs(600)
    few, many = (
        certify(AdaBoostClassifier(n_estimators=n), X, y, method="rademacher") for n in (2, 30)
    )
    assert few.terms["rademacher"] == many.terms["rademacher"]
    with pytest.raises(NotApplicableError, match="two classes"):
        certify(AdaBoostClassifier(n_estimators=2), *blobs(200, 3), method="rademacher")


def test_labels_that_the_model_lacks_count_as_errors():
    X, y = blobs(600, 3)
    model = clone(TREE).fit(X[y < 2], y[y < 2])
    assert certify_fitted(model, X, y, method="vc").evidence["n_errors"] >= (y == 2).sum()
