"""Progressive validation, and the randomised model that it certifies."""

import pickle

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.datasets import make_blobs
from sklearn.dummy import DummyRegressor
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from genbound import NotApplicableError, bounds, certify, certify_fitted
from genbound.lab.coverage.judge import misses_too_often
from genbound.lab.coverage.truth import error_rate
from genbound.models.snapshots import RandomSnapshot
from problems import Memoriser, lottery

X, y = make_blobs(400, centers=[(-2, 0), (2, 0), (0, 4)], random_state=0)
DELTA = 0.1


def progressive(estimator, X=X, y=y, **options):
    return certify(estimator, X, y, method="progressive", delta=DELTA, **options)


class Recaller(RegressorMixin, BaseEstimator):
    """Knows the target of each row that it has seen, and of no other."""

    def fit(self, X, y):
        self.memory_ = dict(zip(X[:, 0], y, strict=True))
        return self

    def predict(self, X):
        return np.array([self.memory_.get(x, 1e9) for x in X[:, 0]])


class OnlineRecaller(Recaller):
    def partial_fit(self, X, y):
        self.memory_.update(zip(X[:, 0], y, strict=True))
        return self


@pytest.mark.parametrize("learner", [Recaller(), OnlineRecaller()])
def test_each_snapshot_has_seen_the_rows_before_its_block_and_none_in_it(learner):
    found = progressive(learner, y=X[:, 1], tolerance=1)
    assert [len(s.memory_) for s in found.model.snapshots] == list(range(160, 400, 30))
    assert found.evidence["block_losses"] == found.evidence["block_sizes"] == [30] * 8
    assert found.vacuous


def test_partial_fit_keeps_the_preprocessing_frozen_and_a_refusal_of_it_means_a_refit():
    snapshots = progressive(make_pipeline(StandardScaler(), GaussianNB())).model.snapshots
    assert (snapshots[-1][0].n_samples_seen_, snapshots[-1][1].class_count_.sum()) == (160, 370)
    stopping = make_pipeline(StandardScaler(), MLPClassifier(3, early_stopping=True, tol=1))
    assert progressive(stopping).model.snapshots[-1][0].n_samples_seen_ == 370


def test_a_class_that_first_appears_late_is_learnt():
    models = [
        progressive(GaussianNB(), y=np.append(y[1:], 7), random_state=s).model for s in range(5)
    ]
    assert any(7 in m.classes_ and 7 not in m.snapshots[0].classes_ for m in models)


def test_the_certificate_says_that_the_model_is_randomised():
    found = progressive(GaussianNB(), y=np.array(["a", "bb", "ccc"])[y])
    assert "fresh snapshot of GaussianNB" in " ".join(found.notes)
    evidence = found.evidence
    assert found.bound == bounds.progressive(
        evidence["mean_loss"], 240, delta=DELTA, rate=evidence["rate"]
    )
    assert found.bound < bounds.progressive(evidence["mean_loss"], 240, delta=DELTA)
    assert found.model.score(X, np.array(["a", "bb", "ccc"])[y]) > 0.9
    with pytest.raises(NotApplicableError, match="train the model itself"):
        certify_fitted(GaussianNB().fit(X, y), X, y, method="progressive")


def test_every_prediction_draws_afresh_in_proportion_to_the_blocks_even_after_loading():
    constants = [DummyRegressor(strategy="constant", constant=c).fit(X, y) for c in (0, 1)]
    saved = pickle.dumps(RandomSnapshot(constants, [3, 1]))
    # The draws cannot be seeded. These margins fail less than once in a billion runs.
    assert pickle.loads(saved).predict(np.zeros((40_000, 2))).mean() == pytest.approx(
        0.25, abs=0.02
    )
    assert {pickle.loads(saved).predict(X[:1])[0] for _ in range(100)} == {0, 1}


def test_answers_come_back_in_the_order_of_the_rows():
    model = RandomSnapshot([Recaller().fit(X, y) for _ in range(3)], [1, 1, 1])
    assert np.array_equal(model.predict(X), y)


@pytest.mark.parametrize(
    ("n_tickets", "noise", "n_classes"), [(400, 0, 2), (30, 0.15, 3), (1000, 0.5, 2)]
)
def test_the_bound_covers_the_mean_risk_but_not_one_snapshot(n_tickets, noise, n_classes):
    problem, rng = lottery(n_tickets, noise, n_classes), np.random.default_rng(0)
    found = [progressive(Memoriser(), *problem.sample(600, rng), random_state=s) for s in range(60)]
    claims, risks = np.array([(c.bound, error_rate(c.model, problem)) for c in found]).T
    assert not misses_too_often(claims < risks, DELTA)
    assert np.median(claims - risks) < 0.08
    assert misses_too_often([c.terms["observed"] for c in found] < risks, DELTA)
    if not noise:
        first_risks = [error_rate(c.model.snapshots[0], problem) for c in found]
        assert misses_too_often(claims < first_risks, DELTA)


def test_the_bound_covers_a_clipped_loss():
    def risk(model):
        centres = np.array([snapshot.constant_.item() for snapshot in model.snapshots])
        return np.average((centres**2 + (10 - centres) ** 2) / 20, weights=model.block_sizes)

    rng, options = np.random.default_rng(0), {"loss": "absolute", "loss_max": 10}
    found = [progressive(DummyRegressor(), y=rng.uniform(0, 10, 400), **options) for _ in range(30)]
    claims, risks = np.array([(c.bound, risk(c.model)) for c in found]).T
    assert not misses_too_often(claims < risks, DELTA)
    assert np.median(claims - risks) < 0.8
