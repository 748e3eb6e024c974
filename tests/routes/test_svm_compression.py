"""Counting support vectors, through `certify` and `certify_fitted`."""

import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_wine, make_blobs
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR, NuSVC, NuSVR

import genbound
from genbound import InputError, NotApplicableError, bounds
from genbound.routes.compression.svm import ROUTE

X, Y = make_blobs(300, centers=[(-2, 0), (2, 0)], random_state=0)
TARGETS = X[:, 0] / 2 + np.random.default_rng(0).normal(0, 0.2, len(X))


def fitted(model, rows=X, y=Y, **options):
    return genbound.certify_fitted(model, rows, y, method="compression", **options)


def test_every_row_with_a_margin_of_at_most_one_counts():
    x, y = np.array([[-3.0], [-2], [-1], [1], [2], [3], [4]]), [0, 0, 0, 1, 1, 1, 0]
    model = SVC(kernel="linear").fit(x, y)
    assert [*model.coef_[0], *model.intercept_] == pytest.approx([0.4, -0.2], abs=1e-3)
    certificate = fitted(model, x, y)
    assert certificate.evidence["n_compression"] == 6
    assert certificate.bound == pytest.approx(bounds.preferent_compression(6, 7, delta=0.05))


def test_copies_count_although_they_are_no_support_vectors():
    x = np.repeat([[-1.0], [1.0]], 50, axis=0)
    model = SVC(kernel="linear", C=10).fit(x, x[:, 0] > 0)
    assert len(model.support_) == 2
    assert fitted(model, x, x[:, 0] > 0).evidence["n_compression"] == 100


@pytest.mark.parametrize(("kernel", "n_extra"), [("rbf", 0), ("linear", 1), ("poly", 1)])
def test_an_unbounded_kernel_pays_for_the_longest_row(kernel, n_extra):
    evidence = fitted(SVC(kernel=kernel, gamma=0.1, coef0=1).fit(X, Y)).evidence
    assert evidence["n_compression"] == evidence["n_margin"] + n_extra


def test_the_count_ignores_how_the_model_was_trained_and_leaves_it_alone():
    order = np.random.default_rng(0).permutation(len(Y))
    models = [
        SVC(gamma=0.3).fit(X, Y),
        SVC(gamma=0.3, tol=0.1).fit(X, Y),
        SVC(gamma=0.3).fit(X[order].astype(np.float32), Y[order]),
        SVC(gamma=0.3).fit(sparse.csr_matrix(X), Y),
    ]
    before = pickle.dumps(models)
    exact = SVC(gamma=0.3, tol=1e-8).fit(X, Y)
    assert {fitted(m).evidence["n_compression"] for m in models} == {len(exact.support_)}
    assert pickle.dumps(models) == before


@pytest.mark.parametrize(
    "train",
    [
        lambda model: model.fit(X, Y, sample_weight=np.where(Y, 1, 1e-4)),
        lambda model: model.fit(X, 1 - Y),
        lambda model: model.fit(X + 3, Y),
        lambda model: model.set_params(max_iter=1).fit(X, Y),
    ],
    ids=["weights", "labels", "rows", "unconverged"],
)
@pytest.mark.parametrize("kind", [lambda: SVC(gamma=0.3, C=10), LinearSVC], ids=["SVC", "Linear"])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_model_far_from_the_solution_for_these_rows_is_refused(kind, train):
    with pytest.raises(NotApplicableError, match="away from the exact solution"):
        fitted(train(kind()))


@pytest.mark.usefixtures("one_shuffle")
def test_design_rows_fix_gamma_and_the_weights_and_are_trained_on_but_not_counted():
    learner = SVC(class_weight="balanced")
    certificate = genbound.certify(learner, X, Y, method="compression")
    model = certificate.model
    assert certificate.n_evidence == 270
    assert model.shape_fit_[0] == 300
    on_margin = (2 * Y - 1) * model.decision_function(X) <= 1 + 1e-5
    assert certificate.evidence["n_margin"] == on_margin.sum() - (model.support_ < 30).sum()
    assert certificate.evidence["weights"]

    # Only the design rows can move the settings.
    outside = model.support_vectors_[model.support_ >= 30]
    moved = (X[:, None] == outside).all(axis=2).any(axis=1)
    other = genbound.certify(learner, X * (1 + moved[:, None]), Y ^ moved, method="compression")
    assert moved.any()
    assert (other.model.gamma, other.model.class_weight) == (model.gamma, model.class_weight)


def test_rows_of_a_class_that_the_model_lacks_all_count():
    model = SVC(gamma=0.3).fit(X, Y)
    more = fitted(model, np.vstack([X, X[:7]]), np.append(Y, [2] * 7))
    assert more.evidence["n_compression"] == fitted(model).evidence["n_compression"] + 7
    assert "7 rows of other classes" in str(more)
    with pytest.raises(NotApplicableError, match="lack classes"):
        fitted(model, X[Y == 0], Y[Y == 0])


@pytest.mark.parametrize(
    ("learner", "reason"),
    [
        (NuSVC(gamma=1), "number of rows.*Use SVC"),
        (NuSVR(gamma=1), "number of rows.*Use SVR"),
        (LinearSVC(penalty="l1"), "unique"),
        (LinearSVC(multi_class="crammer_singer"), "Crammer"),
        (SVC(kernel="sigmoid"), "semi-definite"),
        (LinearSVC(class_weight={0: 0}), "positive weight"),
        (SVR(gamma=1, epsilon=0.5), "must exceed epsilon"),
    ],
    ids=str,
)
def test_other_objectives_are_refused_with_the_reason(learner, reason):
    options = {"tolerance": 0.5} if "SVR" in type(learner).__name__ else {}
    with pytest.raises(NotApplicableError, match=reason):
        genbound.certify(learner, X, Y, method="compression", **options)
    with pytest.raises(NotApplicableError, match=reason):
        fitted(learner.fit(X, Y), **options)


@pytest.mark.parametrize("learner", [SVC(), LinearSVC(class_weight="balanced")], ids=str)
def test_settings_read_from_the_same_rows_are_refused(learner):
    with pytest.raises(NotApplicableError, match="pass the unfitted estimator to certify"):
        fitted(learner.fit(X, Y))


@pytest.mark.parametrize("learner", [SVR(gamma=0.1, epsilon=0.4), LinearSVR(epsilon=0.4)], ids=str)
def test_a_regression_needs_room_for_the_slack_beyond_its_tube(learner):
    def certify(tolerance):
        return genbound.certify(learner, X, TARGETS, method="compression", tolerance=tolerance)

    certificate = certify(0.41)
    beyond = np.abs(certificate.model.predict(X) - TARGETS) >= 0.4 - 1e-5
    assert certificate.risk == "miss rate"
    assert certificate.evidence["n_margin"] == beyond.sum() > 0
    with pytest.raises(NotApplicableError, match="exceeds epsilon by"):
        certify(0.4 + certificate.evidence["slack"] / 2)


@pytest.mark.parametrize(
    ("learner", "setting"),
    [
        (SVC(C="1e3"), "C"),
        (SVC(kernel="poly", coef0=None), "coef0"),
        (LinearSVC(loss=None), "loss"),
        (SVR(epsilon="1e-2"), "epsilon"),
    ],
)
def test_a_setting_of_the_wrong_type_is_named(learner, setting):
    options = {"tolerance": 0.5} if isinstance(learner, SVR) else {}
    with pytest.raises(InputError, match=f"'{setting}' parameter"):
        genbound.certify(learner, X, TARGETS if options else Y, method="compression", **options)


def test_the_remedy_for_unscaled_features_is_sound_and_works():
    rows, y = load_wine(return_X_y=True)
    learner = SVC(kernel="linear")
    with pytest.raises(NotApplicableError, match="StandardScaler in a Pipeline"):
        genbound.certify(learner, rows, y, method="compression")
    scaled = make_pipeline(StandardScaler(), learner)
    assert genbound.certify(scaled, rows, y, method="compression").bound < 0.3


def test_the_slack_is_claimed_only_where_it_is_proved():
    evidence = fitted(SVC(kernel="linear").fit(X, Y)).evidence
    assert "no longer than the longest training row" in ROUTE.explain(evidence)[-1]
