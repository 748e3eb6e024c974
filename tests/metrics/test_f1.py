"""F1 is bounded through one conditional rate."""

import itertools

import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import f1_score

import genbound


def f1_claim(n_found, n_missed, n_false, n_other, **settings):
    counts = [n_found, n_missed, n_false, n_other]
    truth, called = np.repeat([1, 1, 0, 0], counts), np.repeat([1, 0, 1, 0], counts)
    return genbound.certify_predictions(truth, called, metrics=["f1"], **settings)["f1"]


def test_the_reference_value():
    # The error rate takes the other half of delta.
    claim = f1_claim(51, 2, 9, 81, delta=0.1)
    assert (claim.side, claim.n_evidence) == ("lower", 62)
    assert claim.bound == pytest.approx(0.839542, abs=1e-6)
    assert claim.estimate == pytest.approx(102 / 113)
    assert str(claim).startswith("F1 for '1' is at least 83.95%, from 62 rows")


def test_the_chance_of_a_wrong_claim_is_within_its_share_and_near_it():
    n, chance_of_case = 12, 0.7
    counts = [(k, m) for k, m in itertools.product(range(1, n + 1), range(n)) if k + m <= n]
    claimed = np.array([f1_claim(k, m, 0, n - k - m, delta=0.2).bound for k, m in counts])

    def chance_wrong(f1):
        jaccard = f1 / (2 - f1)
        law = [chance_of_case * jaccard, chance_of_case * (1 - jaccard), 1 - chance_of_case]
        return stats.multinomial(n, law).pmf([(k, m, n - k - m) for k, m in counts]) @ (
            claimed > f1
        )

    assert 0.05 < max(map(chance_wrong, claimed * (1 - 1e-9))) <= 0.1


def test_a_missing_prediction_lowers_it():
    truth, called = [1] * 30 + [0] * 30, [1] * 30 + [0] * 25 + [None] * 5
    claim = genbound.certify_predictions(truth, called, metrics="f1")["f1"]
    assert claim.bound == f1_claim(30, 0, 5, 25).bound


def test_a_model_that_finds_nothing_proves_nothing():
    assert f1_claim(0, 20, 0, 80).bound == 0


def test_it_is_refused_with_groups():
    with pytest.raises(genbound.InputError, match="such a mean is not the F1"):
        f1_claim(5, 5, 5, 5, groups=np.arange(20) // 2)


def test_it_is_saved_and_recounted(tmp_path):
    X, y = load_breast_cancer(return_X_y=True)
    y = np.array(["malignant", "benign"])[y]
    certificate = genbound.certify("logistic", X, y, positive="malignant", metrics=["f1"])
    on_all_rows = f1_score(y, certificate.model.predict(X), pos_label="malignant")
    assert 0.85 < certificate["f1"].bound < on_all_rows
    genbound.save(certificate, tmp_path, X, y)
    assert genbound.load(tmp_path)["f1"] == certificate["f1"]
    found = genbound.verify(tmp_path, X, y)
    assert (found.failed, found.not_checked) == ((), ())
    assert "F1 for &#39;malignant&#39; is at least" in (tmp_path / "report.html").read_text()
