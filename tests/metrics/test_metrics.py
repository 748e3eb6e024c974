"""Every entry point takes the same metrics, and users can write their own."""

import json

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import genbound
from genbound import bounds, learners, metrics
from genbound.cli import main

X, Y = make_classification(400, n_features=4, random_state=0)
TRUTH = ["ill"] * 53 + ["well"] * 90
CALLED = ["ill"] * 51 + ["well"] * 2 + ["ill"] * 9 + ["well"] * 81


class FalseAlarms(metrics.Metric):
    name, is_rate, title = "false_alarms", True, "the rate of false alarms"

    def losses(self, y, predicted):
        return predicted == 1

    def cases(self, y, predicted):
        return y == 0


def own(**entries):
    return type("Own", (FalseAlarms,), entries)()


ENTRY_POINTS = {
    "certify": lambda **asked: genbound.certify("logistic", X, Y, **asked),
    "heldout": lambda **asked: genbound.certify_heldout(
        LogisticRegression().fit(X[:99], Y[:99]), X[99:], Y[99:], **asked
    ),
    "predictions": lambda **asked: genbound.certify_predictions(Y, 1 * (X[:, 0] > 0), **asked),
    "fitted": lambda **asked: genbound.certify_fitted(
        learners.RandomSubset(random_state=0).fit(X, Y), X, Y, **asked
    ),
    "compare": lambda **asked: (
        genbound.compare("tree", X, Y, methods=["holdout"], **asked)["holdout"].certificate
    ),
    "estimator": lambda **asked: (
        genbound.CertifiedClassifier(DecisionTreeClassifier(), **asked).fit(X, Y).certificate_
    ),
}


@pytest.mark.parametrize("call", ENTRY_POINTS.values(), ids=ENTRY_POINTS)
def test_every_entry_point_takes_names_and_objects(call):
    certificate = call(metrics=["precision", FalseAlarms()])
    assert [(claim.metric, claim.side) for claim in certificate.claims] == [
        ("error", "upper"),
        ("precision", "lower"),
        ("false_alarms", "upper"),
    ]
    assert certificate["error"].bound == certificate.bound
    assert certificate["precision"].bound < certificate["precision"].estimate
    assert certificate["false_alarms"].bound > certificate["false_alarms"].estimate
    assert "The rate of false alarms is at most" in str(certificate)


def test_the_older_arguments_are_ways_to_build_metrics():
    short = genbound.certify_predictions(TRUTH, CALLED, positive="ill", per_class=True)
    built = [metrics.Sensitivity("ill"), metrics.Specificity("ill")]
    built += [metrics.Recall(), metrics.Precision()]
    assert genbound.certify_predictions(TRUTH, CALLED, metrics=built).claims == short.claims
    assert short["recall"].bound == short.sensitivity_lower
    assert list(map(str, short.class_claims)) == list(map(str, short.claims[1:]))


def test_each_metric_takes_an_equal_share_of_delta():
    y, predicted = np.repeat([0, 1], 100), np.repeat([1, 0, 1], [7, 93, 100])
    certificate = genbound.certify_predictions(y, predicted, metrics=FalseAlarms(), delta=0.5)
    assert [share.delta for share in certificate.ledger] == [0.25, 0.25]
    claim, exact = certificate["false_alarms"], bounds.binomial_upper(7, 100, delta=0.25)
    assert exact <= claim.bound < exact + 1e-12
    assert (claim.estimate, claim.n_evidence) == (0.07, 100)


def test_a_regression_can_bound_several_losses_together():
    y = np.random.default_rng(0).normal(size=500)
    asked = [metrics.AbsoluteError(4), metrics.SquaredError(9)]
    certificate = genbound.certify_predictions(y, 0 * y, tolerance=2, metrics=asked)
    assert [claim.metric for claim in certificate.claims] == ["miss_rate", "mae", "mse"]
    assert certificate["mae"].estimate == pytest.approx(np.minimum(abs(y), 4).mean())
    assert certificate["mse"].estimate == pytest.approx(np.minimum(y**2, 9).mean())
    assert all(claim.estimate < claim.bound < 2 * claim.estimate for claim in certificate.claims)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ("recal", "no metric called 'recal'"),
        ([len], "takes names and instances"),
        ([metrics.AbsoluteError(1)], "is for regression"),
        ([own(name="recall")], "name 'recall' is taken"),
        ([FalseAlarms(), FalseAlarms()], "is taken"),
        ([own(side="both")], "needs a name, and a side"),
        ([own(losses=lambda self, y, predicted: 0.5)], "each row one loss"),
        ([own(losses=lambda self, y, predicted: 0 * y + 0.5)], "0 or 1, as it is a rate"),
        ([own(is_rate=False, losses=lambda self, y, predicted: y + 2)], "between 0 and 1"),
        ([own(value=lambda self, mean: 1 - mean)], "must rise"),
        ([own(value=lambda self, mean: np.sqrt(mean))], "must be a finite number"),
        ([own(value=lambda self, mean: mean / (1 - mean))], "must be a finite number"),
        ([own(losses=lambda self, y, predicted: y.astype(str))], "each row one loss"),
        ([type("Under", (metrics.F1,), {"name": "under"})(1)], "reported as the built-in"),
        ([metrics.MissRate(1, per_group=True)], "neither per_group"),
        ([metrics.F1((0, 1))], "not among the labels"),
    ],
)
def test_a_faulty_metric_is_refused(asked, message):
    with pytest.raises(genbound.InputError, match=message):
        genbound.certify_predictions(Y, 1 - Y, metrics=asked, task="classification")


def test_a_metric_of_one_class_needs_that_class_named():
    with pytest.raises(genbound.InputError, match="Name it with positive="):
        genbound.certify_predictions(TRUTH, CALLED, metrics=["precision"])


def test_a_theorem_about_the_error_alone_refuses_other_metrics():
    with pytest.raises(genbound.NotApplicableError, match="cannot serve metrics="):
        genbound.certify("tree", X, Y, method="vc", metrics=["precision"])


def test_a_claim_that_was_not_made_is_named():
    with pytest.raises(KeyError, match="no claim on 'recall', only on 'error'"):
        genbound.certify_predictions(TRUTH, CALLED)["recall"]


def test_a_claim_about_another_class_is_never_picked():
    blind = genbound.certify_predictions(TRUTH, ["well"] * 143, positive="ill", per_class=True)
    assert "precision" not in blind
    assert "recall" in blind
    with pytest.raises(KeyError, match="class that was named"):
        blind["precision"]
    implied = genbound.certify_predictions(Y, Y, metrics="precision", per_class=True)
    assert implied["precision"].label == 1


def test_a_value_that_may_not_be_linear_has_no_mean_over_groups():
    curved, groups = own(value=lambda self, mean: mean**2), np.arange(400) // 2
    with pytest.raises(genbound.InputError, match="such a mean is not"):
        genbound.certify_predictions(Y, Y, metrics=[curved], groups=groups)
    plain = genbound.certify_predictions(Y, Y, metrics=[FalseAlarms()], groups=groups)
    assert "on average over groups" in str(plain["false_alarms"])


def test_an_amount_is_not_written_as_a_percentage():
    cost = own(value=lambda self, mean: 500 * mean)
    assert "%" not in str(genbound.certify_predictions(Y, Y, metrics=[cost])["false_alarms"])


def test_a_loss_of_ones_own_does_not_skip_the_check_of_the_class():
    model, priced = LogisticRegression().fit(X[:99], Y[:99] + 1), {"loss": np.not_equal}
    with pytest.raises(genbound.InputError, match="Name it with positive="):
        genbound.certify_heldout(model, X[99:], Y[99:] + 1, metrics="f1", loss_max=1, **priced)


def test_the_error_is_bounded_once_and_never_dropped():
    assert len(genbound.certify_predictions(Y, Y, metrics="error").claims) == 1
    priced = genbound.certify_predictions(Y, Y, metrics="error", loss=np.not_equal, loss_max=1)
    assert [claim.metric for claim in priced.claims] == ["loss", "error"]
    with pytest.raises(genbound.InputError, match="is for classification"):
        genbound.certify_predictions(X[:, 0], X[:, 1], metrics="error", tolerance=1)


def test_a_further_loss_says_how_many_rows_it_clipped():
    y = np.arange(100.0)
    found = genbound.certify_predictions(y, 0 * y, tolerance=5, metrics=metrics.AbsoluteError(89))
    assert any("clipped at 89 on 10 of 100" in note for note in found.notes)


def test_the_command_takes_metrics(tmp_path, capsys):
    file = tmp_path / "answers.csv"
    file.write_text("\n".join(["truth,said", *map(",".join, zip(TRUTH, CALLED, strict=True))]))
    flags = "--truth truth --predicted said --positive ill --metric precision --json"
    assert main(["evaluate", str(file), *flags.split()]) == 0
    claim = json.loads(capsys.readouterr().out)["claims"][-1]
    assert (claim["metric"], claim["group"], claim["side"]) == ("precision", None, "lower")
    assert claim["bound"] < claim["estimate"] == pytest.approx(51 / 60)
