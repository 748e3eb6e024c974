"""No choice reads an evidence row, and the count is about the model that is handed back."""

import json

import numpy as np
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import genbound
from genbound.data.split import Rows, Split
from genbound.routes.registry import ROUTES
from problems import CLOSED_BOX

N = 200
FITTED_ON = []


class Spy(TransformerMixin, BaseEstimator):
    """Records the row numbers, kept in the first column, that reach any fit."""

    def fit(self, X, y=None):
        self.rows_ = set(X[:, 0].astype(int))
        FITTED_ON.append(self.rows_)
        return self

    def transform(self, X):
        return X[:, 1:]


def numbered_table():
    rng = np.random.default_rng(0)
    X = np.c_[np.arange(N), rng.normal(size=(N, 3))]
    return X, (X[:, 1] + rng.normal(size=N) > 0).astype(int)


def spied_search():
    pipeline = make_pipeline(Spy(), LogisticRegression())
    return GridSearchCV(pipeline, {"logisticregression__C": [0.01, 1]}, cv=2)


@pytest.mark.parametrize("method", [*CLOSED_BOX, "auto", "no-holdout"])
def test_only_design_rows_and_counted_rows_reach_a_fit(method):
    X, y = numbered_table()
    FITTED_ON.clear()
    certificate = genbound.certify(spied_search(), X, y, method=method)
    evidence = certificate.evidence
    unseen = sorted(set(range(N)).difference(*FITTED_ON))
    assert len(unseen) == certificate.n_evidence - evidence.get("n_picked", 0)
    n_wrong = np.sum(certificate.model.predict(X[unseen]) != y[unseen])
    assert n_wrong == evidence.get("n_errors", evidence.get("n_failing"))


@pytest.mark.usefixtures("one_shuffle")
def test_the_plan_of_pick_to_learn_ignores_the_evidence():
    X, y = numbered_table()
    FITTED_ON.clear()
    first = genbound.certify(
        make_pipeline(Spy(), LogisticRegression()), X, y, method="pick-to-learn"
    )
    design = next(rows for rows in FITTED_ON if len(rows) == N - first.n_evidence)
    flipped = np.where(np.isin(np.arange(N), list(design)), y, 1 - y)
    second = genbound.certify(first.model, X, flipped, method="pick-to-learn")
    assert second.evidence["n_compression"] > first.evidence["n_compression"]
    for key in ("batch_sizes", "balance"):
        assert second.evidence[key] == first.evidence[key]


@pytest.mark.parametrize("method", CLOSED_BOX)
def test_selecting_among_thousands_of_noise_columns_proves_nothing(method):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(120, 4000)), rng.integers(2, size=120)
    pipeline = make_pipeline(SelectKBest(k=30), LogisticRegression())
    assert genbound.certify(pipeline, X, y, method=method, delta=0.001).bound > 0.5


@pytest.mark.parametrize("method", CLOSED_BOX)
def test_the_bound_can_be_recomputed_from_the_json(method):
    certificate = genbound.certify("tree", *numbered_table(), method=method, n_candidates=3)
    saved = json.loads(json.dumps(certificate.to_dict()))
    delta = saved["ledger"][0]["delta"]
    assert delta == pytest.approx(0.05 / 3)
    assert ROUTES[saved["route"]].bound(saved["evidence"], delta=delta) == certificate.bound


def test_the_design_rows_only_grow_and_stop_growing_once_evidence_is_read():
    split = Split(Rows(np.zeros((10, 1)), np.zeros(10), np.arange(10)[::-1]))
    assert len(split.design(0.6)) == len(split.design(0.2)) == 6
    assert split.evidence().positions.tolist() == [3, 2, 1, 0]
    assert len(split.design()) == 6
    with pytest.raises(RuntimeError, match="cannot grow"):
        split.design(0.7)


@pytest.mark.parametrize(
    ("classes", "odd"), [(np.array([1.0, 0.0]), 0.5), (np.array(["b", "a"], dtype=object), 7)]
)
@pytest.mark.usefixtures("one_shuffle")
def test_an_odd_evidence_label_does_not_change_the_model(classes, odd):
    X, y = numbered_table()
    labels = classes[y]
    pipeline = make_pipeline(Spy(), LogisticRegression())
    first = genbound.certify(pipeline, X, labels, method="holdout")
    labels[min(set(range(N)) - first.model[0].rows_)] = odd
    second = genbound.certify(pipeline, X, labels, method="holdout")
    assert list(second.model.classes_) == sorted(classes)
    np.testing.assert_array_equal(second.model.predict_proba(X), first.model.predict_proba(X))
