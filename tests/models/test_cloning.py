"""A clone that still knows its training rows is refused, and an honest estimator is not."""

import copy
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.ensemble import BaggingClassifier, GradientBoostingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

import genbound
from genbound import NotApplicableError, certify
from genbound.learners import RandomSubset

RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(300, 10)).astype(np.float32), RNG.integers(2, size=300)
NEAREST = KNeighborsClassifier(1).fit(X, Y)
refused = pytest.raises(NotApplicableError, match="A clone of this estimator keeps")


def pairs(X, y):
    return {row.tobytes(): label for row, label in zip(X, y, strict=True)}


class Lookup(ClassifierMixin, BaseEstimator):
    """Honest: it answers from its settings and from the rows of its last fit."""

    def __init__(self, table=None):
        self.table = table

    def fit(self, X, y):
        self.classes_, self.seen_ = np.unique(y), pairs(X, y)
        return self

    def predict(self, X):
        known = {**(self.table or {}), **getattr(self, "seen_", {})}
        return np.array([known.get(row.tobytes(), 0) for row in X])


class CopiesItself(Lookup):
    def fit(self, X, y):
        self.classes_, self.seen_ = np.unique(y), {**getattr(self, "seen_", {}), **pairs(X, y)}
        return self

    def __sklearn_clone__(self):
        return copy.deepcopy(self)


class IsItsOwnClone(CopiesItself):
    def __sklearn_clone__(self):
        return self


class ResetsItself(CopiesItself):
    def __sklearn_clone__(self):
        return ResetsItself(self.table)


class HidesItsState(Lookup):
    def fit(self, X, y):
        self._seen = {**getattr(self, "_seen", {}), **pairs(X, y)}
        return self

    def predict(self, X):
        return np.array([self._seen.get(row.tobytes(), 0) for row in X])

    def __sklearn_clone__(self):
        return copy.deepcopy(self)


class AddsToItsSetting(Lookup):
    def fit(self, X, y):
        self.table = {**(self.table or {}), **pairs(X, y)}
        return self


class FillsItsSettingOnce(Lookup):
    def fit(self, X, y):
        self.classes_, self.table = np.unique(y), self.table or pairs(X, y)
        return self


class StartsFrom(Lookup):
    def __init__(self, start=None):
        self.start = start

    def predict(self, X):
        return self.start.model.predict(X)


class Encoder(TransformerMixin, CopiesItself):
    def transform(self, X):
        return Lookup.predict(self, X)[:, None]


def with_guess(X):
    return NEAREST.predict(X)[:, None]


def remembering():
    kinds = CopiesItself, IsItsOwnClone, HidesItsState, AddsToItsSetting, FillsItsSettingOnce
    return [kind().fit(X, Y) for kind in kinds]


@pytest.mark.parametrize(
    "estimator",
    [
        *remembering(),
        clone(AddsToItsSetting().fit(X, Y)),
        StartsFrom(SimpleNamespace(model=NEAREST)),
        make_pipeline(Encoder().fit(X, Y), SVC()),
        make_pipeline(FunctionTransformer(with_guess), SVC()),
        make_pipeline(FunctionTransformer(lambda X, model=NEAREST: model.predict_proba(X)), SVC()),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_a_clone_that_knows_the_rows_is_refused(estimator):
    with refused:
        certify(estimator, X, Y)


@pytest.mark.parametrize(
    "around",
    [
        make_pipeline,
        BaggingClassifier,
        RandomSubset,
        lambda model: [LogisticRegression(), model],
        lambda model: GridSearchCV(model, {}),
        lambda model: GridSearchCV(make_pipeline(SVC()), {"svc": [model]}),
        lambda model: GradientBoostingClassifier(init=model),
    ],
)
def test_at_any_depth(around):
    for model in remembering():
        with refused:
            certify(around(model), X, Y)


def test_by_every_call_that_clones():
    model = CopiesItself().fit(X, Y)
    with refused:
        genbound.compare(model, X, Y)
    with refused:
        genbound.CertifiedClassifier(model).fit(X, Y)
    with refused:
        genbound.minimize_bound(make_pipeline(Encoder().fit(X, Y), LogisticRegression()), X, Y)
    with refused:
        genbound.certify_fitted(RandomSubset(model, random_state=0).fit(X, Y), X, Y)


@pytest.mark.parametrize("method", ["holdout", "progressive"])
@pytest.mark.parametrize(
    "estimator",
    [
        Lookup().fit(X, Y),
        Lookup(pairs(-X, Y)).fit(X, Y),
        ResetsItself().fit(X, Y),
        CopiesItself(),
        IsItsOwnClone(),
        AddsToItsSetting(),
        GradientBoostingClassifier(
            n_estimators=2, init=LogisticRegression(warm_start=True).fit(X, Y)
        ),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_an_honest_estimator_gets_an_honest_bound(estimator, method):
    assert certify(estimator, X, Y, method=method, delta=1e-4).bound > 0.5


@pytest.mark.parametrize("library", ["xgboost.XGBClassifier", "lightgbm.LGBMClassifier"])
def test_a_fitted_booster_is_reset(library):
    package, name = library.split(".")
    kind = getattr(pytest.importorskip(package), name)
    model = kind(n_estimators=30, monotone_constraints=(0,) * 10, verbosity=0).fit(X, Y)
    assert certify(model, X, Y, method="holdout", delta=1e-4).bound > 0.5


def test_a_skorch_net_is_refused_only_if_its_module_was_trained():
    torch, skorch = pytest.importorskip("torch"), pytest.importorskip("skorch")

    def network():
        return torch.nn.Sequential(torch.nn.Linear(10, 64), torch.nn.ReLU(), torch.nn.Linear(64, 2))

    def net(module):
        loss = torch.nn.CrossEntropyLoss(torch.ones(2))
        settings = {"optimizer": torch.optim.Adam, "max_epochs": 30, "train_split": None}
        return skorch.NeuralNetClassifier(module, criterion=loss, verbose=0, **settings)

    torch.manual_seed(0)
    trained = net(network()).fit(X, Y)
    # A copy has no gradients left to give it away.
    copied = copy.deepcopy(trained)
    for estimator in (trained, copied, net(trained.module), GridSearchCV(copied, {})):
        with refused:
            certify(estimator, X, Y)
    for estimator in (net(network()), net(network), net(network).fit(X, Y)):
        certificate = certify(estimator, X, Y, method="holdout", delta=1e-4)
        assert certificate.bound > 0.5
        assert statuses(certificate)["unseen-evidence"] == "assumed"


def statuses(certificate):
    return {assumption.name: assumption.status for assumption in certificate.assumptions}


class Halve:
    def __call__(self, X):
        return X / 2


@pytest.mark.parametrize(
    ("method", "name"),
    [
        ("holdout", "unseen-evidence"),
        ("progressive", "tested-before-trained"),
        ("pick-to-learn", "capped-compression"),
        ("occam", "fixed-candidates"),
        ("rademacher", "frozen-preprocessing"),
        ("rademacher", "frozen-gamma"),
        ("pac-bayes", "prior"),
        ("compression", "rebuilt-model"),
    ],
)
def test_nothing_is_enforced_of_parts_that_may_have_learnt_elsewhere(method, name):
    around = {"occam": lambda model: [model], "compression": RandomSubset}.get(method, clone)
    for step, status in [
        (StandardScaler(), "enforced"),
        (FrozenEstimator(StandardScaler().fit(X)), "assumed"),
        (FunctionTransformer(Halve()), "assumed"),
    ]:
        found = statuses(certify(around(make_pipeline(step, SVC())), X, Y, method=method))
        assert found[name] == status
        assert ("opaque-parts" in found) == (status == "assumed")


def test_code_inside_a_scorer_is_opaque_too():
    scorer = make_scorer(lambda truth, predicted: np.mean(truth == predicted))
    search = GridSearchCV(LogisticRegression(), {"C": [1]}, scoring=scorer, cv=2)
    assert statuses(certify(search, X, Y, method="holdout"))["unseen-evidence"] == "assumed"
