import json

import numpy as np
import pytest
from scipy import stats

from genbound import InputError, Quantity, bounds, plan


def allowed_errors(n, target, delta):
    """The most errors that show the target, by SciPy's quantile. -1 if none do."""
    k = stats.binom.ppf(delta, n, target)
    return np.where(stats.binom.cdf(k, n, target) <= delta, k, k - 1)


def powers(n, target, expected, delta):
    return stats.binom.cdf(allowed_errors(n, target, delta), n, expected)


def test_the_power_is_first_reached_at_601_and_holds_from_694():
    found = plan(max_error=0.05, expected_error=0.03, power=0.8)
    assert (found.n_first, found.n_rows) == (601, 694)
    shown, missed = bounds.binomial_upper(found.n_errors_allowed + np.arange(2), 694, delta=0.05)
    assert shown <= 0.05 < missed
    assert "694 test rows" in found.summary()
    assert json.loads(json.dumps(found.to_dict())) == found.to_dict()


@pytest.mark.parametrize("seed", range(25))
def test_the_search_agrees_with_trying_every_size(seed):
    rng = np.random.default_rng(seed)
    target = 10 ** rng.uniform(-2, -0.03)
    expected, delta = target * rng.uniform(0, 0.7), 10 ** rng.uniform(-4, -0.4)
    power = rng.choice([0.1, 0.5, 0.8, 0.99])
    found = plan(max_error=target, expected_error=expected, delta=delta, power=power)
    n = np.arange(1, 4 * found.n_rows + 500)
    chance = powers(n, target, expected, delta)
    assert found.n_first == n[chance >= power][0]
    assert found.n_rows == n[chance < power].max(initial=0) + 1
    assert found.goals[0].power == pytest.approx(chance[found.n_rows - 1])


@pytest.mark.parametrize(("rate", "n"), [(0.01, 299), (0.05, 59)])
def test_positives_needed_without_a_miss(rate, n):
    found = plan(min_sensitivity=1 - rate)
    assert (found.n_positives, found.n_rows, found.n_negatives) == (n, n, None)
    assert plan(max_error=rate).n_rows == plan(min_specificity=1 - rate).n_negatives == n
    assert "three claims" in found.summary()


def test_joint_claims_and_candidates_share_delta():
    alone = plan(min_sensitivity=0.99, delta=0.05 / 3).n_positives
    assert plan(min_sensitivity=0.99, joint=True).n_positives == alone > 299
    both = plan(min_sensitivity=0.99, min_specificity=0.99)
    assert (both.n_positives, both.n_negatives, both.n_rows) == (alone, alone, 2 * alone)
    tried = plan(max_error=0.05, expected_error=0.03, n_candidates=40)
    assert tried.n_rows == plan(max_error=0.05, expected_error=0.03, delta=0.05 / 40).n_rows


@pytest.mark.parametrize("expected", [1, 0.97])
def test_rows_for_a_prevalence_are_enough_and_not_many_more(expected):
    found = plan(min_sensitivity=0.9, expected_sensitivity=expected, prevalence=0.1)

    def chance(n):
        m = np.arange(1, n + 1)
        return stats.binom.pmf(m, n, 0.1) @ powers(m, 0.1, 1 - expected, 0.05)

    assert min(chance(found.n_rows + more) for more in range(0, 500, 25)) >= 0.8
    assert chance(found.n_rows - 1 if expected == 1 else int(0.7 * found.n_rows)) < 0.8


def test_three_targets_are_shown_together_with_the_stated_power():
    found = plan(
        max_error=0.08,
        min_sensitivity=0.88,
        expected_sensitivity=0.96,
        min_specificity=0.915,
        expected_specificity=0.95,
        prevalence=0.2,
    )
    assert found.goals[0].expected == pytest.approx(0.048)
    rng = np.random.default_rng(0)
    tp, fn, tn, fp = rng.multinomial(found.n_rows, [0.192, 0.008, 0.76, 0.04], size=2000).T
    upper = bounds.binomial_upper(
        [fn + fp, fn, fp], [tp + fn + tn + fp, tp + fn, tn + fp], delta=0.05 / 3
    )
    assert 0.8 < (upper.T <= [0.08, 0.12, 0.085]).all(axis=1).mean() < 0.97


def test_a_gap_of_a_tenth_at_dimension_ten_takes_20630_rows():
    found = plan(max_error=0.1, vc_dim=10)
    assert (found.n_rows, found.method, found.power, found.n_first) == (20630, "vc", None, None)
    assert "20,630 training rows" in found.summary()
    assert plan(max_error=0.1, vc_dim=Quantity(10, "exact")).n_rows == 20630


@pytest.mark.parametrize(
    ("sizes", "bound"),
    [
        (
            {"weight_norm": 5, "radius": 2},
            lambda n: bounds.radius_margin(0.02, n, weight_norm=5, radius=2, delta=0.025),
        ),
        (
            {"lipschitz": 2, "lam": 0.1},
            lambda n: bounds.stability(0.02, n, beta=40 / n, delta=0.025),
        ),
    ],
)
def test_training_rows_are_the_least_that_show_the_target(sizes, bound):
    n = plan(max_error=0.1, expected_error=0.02, n_candidates=2, **sizes).n_rows
    assert bound(n) <= 0.1 < bound(n - 1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_error": 0}, "unreachable"),
        ({"min_sensitivity": 1}, "unreachable"),
        ({"max_error": 0.05, "expected_error": 0.05}, "unreachable"),
        ({"min_specificity": 0.9, "expected_specificity": 0.8}, "unreachable"),
        ({"max_error": 0.05, "expected_error": 0.05 - 1e-17 - 1e-16}, "unreachable in practice"),
        ({"max_error": 0.05, "expected_error": 0.04999}, "unreachable in practice"),
        ({"max_error": 5e-324}, "unreachable in practice"),
        ({"max_error": 0.1, "vc_dim": np.inf}, "unreachable in practice"),
        ({"min_sensitivity": 0.9, "prevalence": 1e-12}, "unreachable in practice"),
        ({}, "Give a target"),
        ({"max_error": 5}, "write 5% as 0.05"),
        ({"max_error": 1}, "every model"),
        ({"max_error": np.nan}, "between 0 and 1"),
        ({"max_error": [0.1]}, "one number"),
        ({"max_error": 0.1, "power": 1}, "strictly between"),
        ({"max_error": 0.1, "delta": 0}, "strictly between"),
        ({"max_error": 0.1, "n_candidates": 0}, "1 or more"),
        ({"max_error": 0.1, "expected_sensitivity": 0.9}, "give min_sensitivity"),
        ({"max_error": 0.1, "prevalence": 0.1}, "matters only"),
        ({"max_error": 0.1, "min_sensitivity": 0.9}, "Give prevalence"),
        ({"max_error": 0.1, "radius": 1}, "weight_norm with radius"),
        ({"max_error": 0.1, "vc_dim": -1}, "vc_dim must"),
        ({"min_sensitivity": 0.9, "vc_dim": 3}, "max_error alone"),
    ],
)
def test_what_cannot_be_planned_is_explained(settings, message):
    with pytest.raises(InputError, match=message):
        plan(**settings)
