"""XGBoost's classifier takes any labels, is reset, and is saved in its own format."""

import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import KNNImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import genbound

xgboost = pytest.importorskip("xgboost")

X = np.random.default_rng(0).normal(size=(500, 3))
CODES = np.digitize(X[:, 0] + X[:, 1] / 2, [-0.5, 0.5])
TEXT = np.array(["low", "middle", "high"])[CODES]
NEW = np.random.default_rng(1).normal(size=(300, 3))
NEW_TEXT = np.array(["low", "middle", "high"])[np.digitize(NEW[:, 0] + NEW[:, 1] / 2, [-0.5, 0.5])]


def classifier(**settings):
    return xgboost.XGBClassifier(n_estimators=5, max_depth=3, n_jobs=1, **settings)


def pipeline(**settings):
    return make_pipeline(StandardScaler(), classifier(**settings))


each_form = pytest.mark.parametrize("build", [classifier, pipeline])
each_method = pytest.mark.parametrize("method", ["holdout", "pick-to-learn"])


def assert_round_trip(certificate, run, X, y):
    genbound.save(certificate, run, X, y)
    before, after = certificate.model, genbound.load(run).model
    assert after.predict(X).dtype == before.predict(X).dtype
    assert np.array_equal(after.predict(X), before.predict(X))
    assert np.array_equal(after.predict_proba(X), before.predict_proba(X))
    found = genbound.verify(run, X, y)
    assert (found.failed, found.not_checked) == ((), ())


@each_form
@each_method
@pytest.mark.parametrize(
    "y",
    [TEXT, TEXT.astype(object), CODES, 2 * CODES - 1, CODES > 0, CODES / 2],
    ids=["text", "objects", "codes", "gaps", "booleans", "fractions"],
)
def test_any_labels_are_certified_saved_and_verified(build, method, y, tmp_path):
    certificate = genbound.certify(build(), X, y, method=method)
    assert np.mean(certificate.model.predict(X) != y) < certificate.bound < 0.4
    assert certificate.model_name.startswith("XGBClassifier")
    assert_round_trip(certificate, tmp_path, X, y)


def test_codes_give_a_plain_classifier():
    assert type(genbound.certify(classifier(), X, CODES).model) is xgboost.XGBClassifier


@each_form
@each_method
@pytest.mark.parametrize(
    "settings",
    [{}, *({"objective": f"multi:{kind}", "num_class": 3} for kind in ("softprob", "softmax"))],
    ids=["default", "softprob", "softmax"],
)
def test_a_class_that_the_training_rows_lack(build, method, settings, tmp_path):
    y = np.where(X[:, 0] > 0, 2, 1)
    y[0] = 0
    certificates = (
        genbound.certify(build(**settings), X, y, method=method, random_state=seed)
        for seed in range(30)
    )
    certificate = next(c for c in certificates if 0 not in c.model.classes_)
    assert certificate.bound < 0.15
    assert any("never predicts" in note for note in certificate.notes)
    assert_round_trip(certificate, tmp_path, X, y)


@each_form
def test_a_fitted_model_is_certified_on_a_test_set(build, tmp_path):
    labelled = genbound.certify(build(), X, TEXT).model
    rare = np.r_[["other"], NEW_TEXT[1:]]
    own = build().fit(X, np.unique(TEXT, return_inverse=True)[1])
    for model, y in ((labelled, rare), (own, np.unique(NEW_TEXT, return_inverse=True)[1])):
        certificate = genbound.certify_heldout(model, NEW, y)
        assert certificate.model is model
        assert certificate.evidence["n_errors"] == np.sum(model.predict(NEW) != y) < 80
        assert_round_trip(certificate, tmp_path / y.dtype.kind, NEW, y)


@each_form
def test_the_seed_decides_the_model(build):
    def scores(estimator, seed):
        return genbound.certify(estimator, X, TEXT, random_state=seed).model.predict_proba(NEW)

    estimator = build(subsample=0.5)
    assert np.array_equal(scores(estimator, 0), scores(estimator, 0))
    assert not np.array_equal(scores(estimator, 0), scores(build(subsample=0.5, random_state=0), 0))


@each_form
@each_method
def test_a_trained_model_gives_what_a_new_one_gives(build, method):
    def scores(estimator):
        model = genbound.certify(estimator, X, CODES > 0, method=method).model
        return model.predict_proba(NEW)

    trained = build(random_state=0).fit(X, CODES)
    answers = trained.predict(NEW)
    labelled = genbound.certify(build(random_state=0), X, TEXT).model
    expected = scores(build(random_state=0))
    assert np.array_equal(scores(trained), expected)
    assert np.array_equal(scores(labelled), expected)
    assert np.array_equal(trained.predict(NEW), answers)


def test_an_intercept_from_a_loaded_booster_is_forgotten():
    y = (CODES > 0).astype(int)
    loaded = classifier()
    loaded.load_model(classifier().fit(X, y).get_booster().save_raw())
    assert loaded.base_score is not None
    assert genbound.certify(loaded, X, y).model.base_score is None
    assert genbound.certify(classifier(base_score=0.25), X, y).model.base_score == 0.25


def test_settings_that_predicting_needs_are_kept(tmp_path):
    table = pd.DataFrame(
        {"a": np.where(CODES == 1, -9, X[:, 0]), "b": pd.Categorical(NEW_TEXT[:2].repeat(250))}
    )
    estimator = classifier(missing=-9, enable_categorical=True)
    assert_round_trip(genbound.certify(estimator, table, TEXT), tmp_path, table, TEXT)


def test_a_model_that_answers_row_by_row_is_saved(tmp_path):
    estimator, rows, y = make_pipeline(KNNImputer(), classifier()), X[:60], TEXT[:60]
    assert_round_trip(genbound.certify(estimator, rows, y, method="holdout"), tmp_path, rows, y)


@each_form
def test_xgboost_itself_reads_the_saved_booster(build, tmp_path):
    model = (certificate := genbound.certify(build(), X, TEXT)).model
    genbound.save(certificate, tmp_path)
    if build is classifier:
        content, rows = (tmp_path / "model.native").read_bytes(), X
    else:
        with zipfile.ZipFile(tmp_path / "model.skops") as archive:
            (content,) = (archive.read(name) for name in archive.namelist() if ".bin" in name)
        rows = model[0].transform(X)
    booster = xgboost.Booster(model_file=bytearray(content))
    assert np.array_equal(booster.inplace_predict(rows), model.predict_proba(X))


@each_form
def test_another_models_file_fails(build, tmp_path):
    for seed in (0, 1):
        genbound.save(genbound.certify(build(), X, TEXT, random_state=seed), tmp_path / str(seed))
    (other,) = (tmp_path / "1").glob("model.*")
    other.replace(tmp_path / "0" / other.name)
    assert genbound.verify(tmp_path / "0").failed == ("model",)


@each_form
def test_loading_without_xgboost_says_what_to_install(build, tmp_path, monkeypatch):
    genbound.save(genbound.certify(build(), X, TEXT), tmp_path)
    monkeypatch.setitem(sys.modules, "xgboost", None)
    with pytest.raises(genbound.InputError, match=r"XGBClassifier.*pip install xgboost"):
        genbound.load(tmp_path)


def test_a_run_verifies_in_a_fresh_process(tmp_path):
    genbound.save(genbound.certify(pipeline(), X, TEXT), tmp_path / "run", X, TEXT)
    np.savez(tmp_path / "rows.npz", X=X, y=TEXT)
    code = (
        "import genbound, numpy; found = genbound.verify('run', **numpy.load('rows.npz'));"
        "assert found.ok and not found.not_checked, found"
    )
    subprocess.run([sys.executable, "-c", code], check=True, cwd=tmp_path)
