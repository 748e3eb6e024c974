"""A reader refuses every setting and kind of node that it does not know."""

import inspect

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_selector
from sklearn.datasets import make_blobs
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import all_estimators

from genbound import NotApplicableError, certify, certify_fitted
from genbound.models import kinds
from genbound.models.fitting import with_fixed_ties
from genbound.models.kinds import SETTINGS
from genbound.models.wrappers import RowByRow

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X, Y = make_blobs(200, centers=[(-2, 0), (2, 0)], random_state=0)
MANY, LABELS = make_blobs(20_000, centers=[(-2, 0), (2, 0)], random_state=0)
TYPES = dict(all_estimators(), make_column_selector=make_column_selector)
TREE, ADA = DecisionTreeClassifier(max_depth=2), AdaBoostClassifier(n_estimators=3)
BOOSTER, FOREST = GradientBoostingClassifier(n_estimators=3), RandomForestClassifier(3)
HISTOGRAM, LINE = HistGradientBoostingClassifier(max_iter=3), LogisticRegression()
LOGISTIC_SETTINGS = LINE.get_params()

with_categories = pytest.mark.skipif(
    "categorical_features" not in TREE.get_params(), reason="needs scikit-learn 1.10"
)


def add_setting(kind, monkeypatch):
    """Give a type one more setting, at its default, as a new release would."""
    old = kind.__init__

    def constructor(self, *args, novelty=None, **settings):
        old(self, *args, **settings)
        self.novelty = novelty

    signature = inspect.signature(old)
    novelty = inspect.Parameter("novelty", inspect.Parameter.KEYWORD_ONLY, default=None)
    constructor.__signature__ = signature.replace(
        parameters=[*signature.parameters.values(), novelty]
    )
    monkeypatch.setattr(kind, "__init__", constructor)
    monkeypatch.setattr(kind, "novelty", None, raising=False)


@pytest.mark.parametrize("name", " ".join(SETTINGS).split())
def test_every_setting_and_word_of_the_installed_version_is_known(name):
    kind = TYPES[name]
    parameters = inspect.signature(kind).parameters.values()
    defaults = {p.name: None if p.default is p.empty else p.default for p in parameters}
    assert kinds.is_exactly(kind(**defaults), {kind})
    unknown = {
        (setting, word)
        for setting, rules in getattr(kind, "_parameter_constraints", {}).items()
        for rule in (rules if setting in defaults else ())
        for word in getattr(rule, "options", ())
        if not kinds.is_exactly(kind(**{**defaults, setting: word}), {kind})
    }
    assert unknown <= {("categorical_features", "from_dtype")}


@pytest.mark.parametrize(
    ("model", "method", "kind"),
    [
        (TREE, "vc", DecisionTreeClassifier),
        (TREE, "occam", DecisionTreeClassifier),
        (ADA, "vc", AdaBoostClassifier),
        (ADA, "rademacher", DecisionTreeClassifier),
        (BOOSTER, "vc", GradientBoostingClassifier),
        (BOOSTER, "vc", DecisionTreeRegressor),
        (HISTOGRAM, "vc", HistGradientBoostingClassifier),
        (FOREST, "pac-bayes", RandomForestClassifier),
        (FOREST, "pac-bayes", DecisionTreeClassifier),
        (BaggingClassifier(TREE, 3), "pac-bayes", DecisionTreeClassifier),
        (MLPClassifier(3, max_iter=20), "vc", MLPClassifier),
        (LINE, "vc", LogisticRegression),
        (LINE, "occam", LogisticRegression),
        (LINE, "rademacher", LogisticRegression),
        (SVC(kernel="poly"), "vc", SVC),
        (SVC(gamma=1), "pac-bayes", SVC),
        (SVC(gamma=1), "compression", SVC),
        (make_pipeline(Normalizer(), LinearSVC(C=1e-3, loss="hinge")), "stability", LinearSVC),
        (make_pipeline(Normalizer(), LINE), "vc", Pipeline),
    ],
    ids=lambda value: getattr(value, "__name__", value if isinstance(value, str) else ""),
)
def test_a_new_setting_is_refused_by_name_even_at_its_default(model, method, kind, monkeypatch):
    fitted = clone(model).fit(X, Y)
    certify_fitted(fitted, X, Y, method=method)
    add_setting(kind, monkeypatch)
    reason = f"{kind.__name__}: it does not know the setting novelty"
    for asked in (method, "auto"):
        with pytest.raises(NotApplicableError, match=reason):
            certify_fitted(fitted, X, Y, method=asked)
    with pytest.raises(NotApplicableError, match=reason):
        certify(model, X, Y, method=method)
    assert certify(model, X, Y, method="holdout").route == "holdout"


@pytest.mark.parametrize(("step", "method"), [(StandardScaler, "vc"), (Normalizer, "pac-bayes")])
def test_preprocessing_with_a_new_setting_is_frozen_or_refused(step, method, monkeypatch):
    model = make_pipeline(step(), clone(LINE)).fit(X, Y)
    certify_fitted(model, X, Y, method=method)
    add_setting(step, monkeypatch)
    with pytest.raises(NotApplicableError, match="setting novelty"):
        certify_fitted(model, X, Y, method=method)
    assert "frozen-preprocessing" in [a.name for a in certify(model, X, Y, method="vc").assumptions]


@pytest.mark.parametrize("kind", [StandardScaler, KNeighborsClassifier])
def test_neighbours_with_a_new_setting_are_asked_row_by_row(kind, monkeypatch):
    model = make_pipeline(StandardScaler(), KNeighborsClassifier()).fit(X, Y)
    assert with_fixed_ties(model) is model
    add_setting(kind, monkeypatch)
    assert type(with_fixed_ties(model)) is RowByRow


@pytest.mark.parametrize(
    ("model", "setting", "value"),
    [(TREE, "splitter", "oblique"), (LINE, "solver", len), (SVC(gamma=1), "gamma", "median")],
)
def test_a_new_value_is_refused_by_name(model, setting, value):
    fitted = clone(model).fit(X, Y).set_params(**{setting: value})
    with pytest.raises(NotApplicableError, match=f"covers {setting}="):
        certify_fitted(fitted, X, Y)


@pytest.mark.parametrize(
    ("model", "method"), [(TREE, "vc"), (BOOSTER, "vc"), (HISTOGRAM, "vc"), (FOREST, "pac-bayes")]
)
def test_an_unknown_field_in_the_nodes_is_refused(model, method, monkeypatch):
    monkeypatch.setattr(kinds, "NODE_FIELDS", kinds.NODE_FIELDS - {"missing_go_to_left"})
    with pytest.raises(NotApplicableError, match="the field 'missing_go_to_left'"):
        certify(model, X, Y, method=method)


def test_an_unknown_kind_of_node_is_refused():
    booster = clone(HISTOGRAM).fit(X, Y)
    booster._predictors[0][0].nodes["is_leaf"][-1] = 2
    with pytest.raises(NotApplicableError, match="is_leaf=2"):
        certify_fitted(booster, X, Y, method="vc")


def codes_blank_for_one_class():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=2000)
    return np.where(y, rng.integers(10**6, size=2000), np.nan)[:, None], y


@with_categories
@pytest.mark.parametrize("method", ["vc", "occam"])
def test_splits_on_sets_of_categories_are_refused(method):
    rows, y = codes_blank_for_one_class()
    tree = DecisionTreeClassifier(splitter="random", categorical_features=[0], random_state=0)
    with pytest.raises(NotApplicableError, match=r"categorical_features=\[0\]"):
        certify(tree, rows, y, method=method)
    with pytest.raises(NotApplicableError, match=r"categorical_features=\[0\]"):
        certify_fitted(tree.fit(rows, y), rows, y, method=method)
    with pytest.raises(NotApplicableError, match="split_kind=2"):
        certify_fitted(tree.set_params(categorical_features=None), rows, y, method=method)


@with_categories
def test_so_are_ensembles_of_such_trees():
    rows, tree = X.round(), DecisionTreeClassifier(max_depth=1, categorical_features=[0])
    for model, method in [
        (AdaBoostClassifier(tree), "rademacher"),
        (BaggingClassifier(tree), "pac-bayes"),
        (ExtraTreesClassifier(bootstrap=True, categorical_features=[0]), "pac-bayes"),
    ]:
        with pytest.raises(NotApplicableError, match="categorical_features"):
            certify(model, rows, Y, method=method)


def normalised_logistic(**settings):
    return make_pipeline(Normalizer(), LogisticRegression(**settings)).fit(MANY, LABELS)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_a_logistic_regression_has_one_objective_in_every_version():
    spellings = [{"C": 1 / 4000}, *[{"alpha": 4000}] * ("alpha" in LOGISTIC_SETTINGS)]
    for settings in spellings:
        model = normalised_logistic(fit_intercept=False, tol=1e-10, **settings)
        certificate = certify_fitted(model, MANY, LABELS, method="stability")
        assert certificate.bound == pytest.approx(0.3207, abs=1e-3)
    default = normalised_logistic(fit_intercept=False)
    assert certify_fitted(default, MANY, LABELS, method="stability").route == "stability"


def test_an_l1_penalty_does_not_pass_for_l2():
    l1 = {"penalty": "l1"} if LOGISTIC_SETTINGS.get("penalty") == "l2" else {"l1_ratio": 1}
    model = normalised_logistic(fit_intercept=False, solver="saga", **l1)
    with pytest.raises(NotApplicableError, match="not the squared norm"):
        certify_fitted(model, MANY, LABELS, method="stability")
