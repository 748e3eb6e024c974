"""The tandem bound for bagged forests."""

import numpy as np
import pytest
import sklearn
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.impute import KNNImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from genbound import NotApplicableError, bounds, certify, certify_fitted
from genbound.lab.coverage.judge import misses_too_often
from genbound.lab.coverage.truth import error_rate
from genbound.models.forests import read_forest
from problems import lottery

X, y = make_classification(300, 6, n_informative=4, n_classes=3, class_sep=2, random_state=0)
FORESTS = [
    RandomForestClassifier(5, random_state=0),
    RandomForestClassifier(
        5, min_samples_leaf=9, max_samples=0.555, ccp_alpha=0.01, random_state=0
    ),
    ExtraTreesClassifier(5, bootstrap=True, max_samples=200, criterion="entropy", random_state=0),
    BaggingClassifier(n_estimators=5, max_features=4, bootstrap_features=True, random_state=0),
    BaggingClassifier(
        DecisionTreeClassifier(max_depth=3), 5, bootstrap=False, max_samples=0.5, random_state=0
    ),
]


def by_definition(forest, X, y, first=0):
    """The tandem loss and the least overlap, from scikit-learn's own record of the bags."""
    columns = getattr(forest, "estimators_features_", [slice(None)] * len(forest.estimators_))
    losses = [
        1 - tree.predict_proba(X[:, read])[np.arange(len(y)), y]
        for tree, read in zip(forest.estimators_, columns, strict=True)
    ]
    unseen = [np.setdiff1d(np.arange(first, len(y)), bag) for bag in forest.estimators_samples_]
    trees = list(zip(losses, unseen, strict=True))
    pairs = [(a * b)[np.intersect1d(u, v)] for a, u in trees for b, v in trees]
    return np.mean([pair.mean() for pair in pairs]), min(map(len, pairs))


def out_of_bag(model, X=X, y=y):
    return certify_fitted(model, X, y, method="pac-bayes")


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("forest", FORESTS)
def test_the_bound_is_the_definitions_in_blocks_of_any_size(forest, form, monkeypatch):
    monkeypatch.setattr("genbound.routes.forest._CELLS", 5 * 99)
    model = clone(forest).fit(form(X), y)
    found, (tandem, n_overlap) = out_of_bag(model, form(X)), by_definition(model, X, y)
    assert found.model is model
    assert found.evidence["n_overlap"] == n_overlap
    assert found.evidence["tandem_loss"] == pytest.approx(tandem, rel=1e-12)
    assert found.bound == pytest.approx(bounds.tandem(tandem, n_overlap, delta=0.05))


def test_design_rows_train_the_forest_and_are_not_evidence():
    order = []

    class Recorder(StandardScaler):
        def transform(self, rows):
            order.append(rows[:, -1].astype(int))
            return rows[:, :-1]

    numbered = np.column_stack([X, np.arange(300)])
    found = certify(make_pipeline(Recorder(), FORESTS[0]), numbered, y, method="pac-bayes")
    shuffled = max(order, key=len)
    tandem, n_overlap = by_definition(found.model[-1], X[shuffled], y[shuffled], first=30)
    assert found.model[-1].estimators_[0].tree_.weighted_n_node_samples[0] == 300
    assert (found.n_evidence, found.evidence["n_overlap"]) == (270, n_overlap)
    assert found.evidence["tandem_loss"] == pytest.approx(tandem, rel=1e-12)


@pytest.mark.parametrize("forest", FORESTS)
def test_a_tree_sees_its_bag_only_and_not_even_the_label_set(forest):
    first = read_forest(clone(forest).fit(X, y), X, y).members[0]
    unseen = first.unseen(0, 300)
    other_X, other_y = np.where(unseen[:, None], -7 * X, X), np.where(unseen, 3, y)
    second = read_forest(clone(forest).fit(other_X, other_y), other_X, other_y).members[0]
    assert np.array_equal(first.losses(X, y), second.losses(X, y))


def test_bags_that_are_passed_as_rows_and_lack_a_class():
    rare = np.append(0, y[1:] + 1)
    with sklearn.config_context(enable_metadata_routing=True):
        tree = DecisionTreeClassifier().set_fit_request(sample_weight=False)
        model = BaggingClassifier(tree, random_state=0).fit(X, rare)
    assert min(len(tree.classes_) for tree in model.estimators_) == 3
    assert out_of_bag(model, y=rare).evidence["tandem_loss"] < 0.15


@pytest.mark.filterwarnings("ignore:When fitting BaggingClassifier")
@pytest.mark.parametrize("forest", FORESTS)
def test_other_rows_another_order_and_sample_weights_are_refused(forest):
    model, order = clone(forest).fit(X, y), np.random.default_rng(0).permutation(300)
    weighted = clone(forest).fit(X, y, sample_weight=np.where(y == 0, 1.1, 0.95))
    cases = [(model, X[order], y[order]), (model, X[1:], y[1:]), (model, X, y[order]), (weighted,)]
    for case in cases:
        with pytest.raises(NotApplicableError, match="do not reproduce the trees"):
            out_of_bag(*case)


def test_trees_added_later_on_other_rows_are_refused():
    for forest in (FORESTS[0], FORESTS[3]):
        model = clone(forest).set_params(warm_start=True).fit(X[::-1], y[::-1])
        with pytest.raises(NotApplicableError, match="fitted once"):
            out_of_bag(model.set_params(n_estimators=8).fit(X, y))


@pytest.mark.parametrize(("seed", "n_declared"), [(None, 8), (0, 8), (0, 3)])
def test_a_forest_cut_down_to_its_best_trees_is_refused(seed, n_declared):
    model = RandomForestClassifier(5, random_state=seed, warm_start=True).fit(X, y)
    assert out_of_bag(model.set_params(n_estimators=8).fit(X, y)).evidence["n_trees"] == 8
    model.estimators_ = sorted(model.estimators_, key=lambda tree: -tree.score(X, y))[:3]
    with pytest.raises(NotApplicableError, match="not changed since"):
        out_of_bag(model.set_params(n_estimators=n_declared))


@pytest.mark.parametrize(
    ("forest", "reason"),
    [
        (ExtraTreesClassifier(3), "bootstrap=True"),
        (BaggingClassifier(bootstrap=False), "bootstrap=True"),
        (RandomForestClassifier(3, class_weight="balanced"), "class_weight"),
        (RandomForestClassifier(3, class_weight={0: 2, 1: 1, 2: 1}), "class_weight"),
        (BaggingClassifier(DecisionTreeClassifier(class_weight="balanced")), "class_weight"),
        (BaggingClassifier(SVC(), 2), "trees only"),
        (
            BaggingClassifier(n_estimators=9, max_samples=299, bootstrap=False),
            "no out-of-bag row in common",
        ),
        (type("Mine", (RandomForestClassifier,), {})(3), "does not cover Mine"),
    ],
)
def test_what_the_theorem_does_not_cover_is_refused(forest, reason):
    with pytest.raises(NotApplicableError, match=reason):
        certify(forest, X, y, method="pac-bayes")
    with pytest.raises(NotApplicableError, match=reason):
        out_of_bag(forest.fit(X, y))


def test_constrained_leaves_and_features_that_depend_on_the_batch_are_refused():
    constrained = RandomForestClassifier(monotonic_cst=[1] * 6)
    cases = {"monotonic_cst": constrained, "neighbours": make_pipeline(KNNImputer(), FORESTS[0])}
    for reason, model in cases.items():
        with pytest.raises(NotApplicableError, match=reason):
            certify(model, X, y > 0, method="pac-bayes")


def test_preprocessing_fitted_on_the_same_rows_is_refused():
    with pytest.raises(NotApplicableError, match="StandardScaler"):
        out_of_bag(make_pipeline(StandardScaler(), clone(FORESTS[0])).fit(X, y))


@pytest.mark.parametrize(
    ("n_tickets", "noise", "n_classes"), [(200, 0, 2), (9, 0.03, 3), (4, 0.5, 2)]
)
def test_the_bound_covers_the_true_risk_and_needs_its_factor(n_tickets, noise, n_classes):
    problem = lottery(n_tickets, noise, n_classes)
    rng, forest = np.random.default_rng(0), RandomForestClassifier(3, max_samples=0.5)
    options = {"method": "pac-bayes", "delta": 0.1}
    found = [
        certify(forest, *problem.sample(1200, rng), random_state=s, **options) for s in range(30)
    ]
    claims, risks = np.array([(c.bound, error_rate(c.model, problem)) for c in found]).T
    assert not misses_too_often(claims < risks, 0.1)
    if noise < 0.5:
        assert np.median(claims) < 0.6
    else:
        assert misses_too_often(claims / 4 < risks, 0.1), "without the factor it must be caught"
