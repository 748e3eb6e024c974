"""Rademacher complexity: exact values, sampled suprema, upper bounds and the calculus."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel

from exact import mp
from genbound import InputError, Quantity
from genbound import complexity as c
from genbound.complexity import calculus
from genbound.lab.coverage.judge import misses_too_often


def test_four_points_on_a_line():
    x = [0, 1, 2, 3]
    families = (
        c.Finite([[1, -1, 1, 1]]),
        c.Thresholds(),
        c.Thresholds(two_way=True),
        c.AllFunctions(),
    )
    answers = [family.rademacher(x) for family in families]
    assert [answer.value for answer in answers] == [0, 0.59375, 0.75, 1]
    assert {answer.kind for answer in answers} == {"exact"}


@pytest.mark.parametrize(
    "family",
    [
        c.Stumps(3),
        c.Thresholds(),
        c.Thresholds(two_way=True),
        c.Intervals(2),
        c.Intervals(two_way=True),
    ],
    ids=repr,
)
@pytest.mark.parametrize(("n", "n_levels"), [(17, 1), (32, 1000), (33, 4), (150, 2), (150, 20)])
def test_shortcuts_find_the_suprema_of_the_full_list(family, n, n_levels):
    X = np.random.default_rng(n).integers(0, n_levels, size=(n, family.n_features))
    quick = family.rademacher(X, n_draws=50, random_state=0)
    slow = c.Finite(family.labelings(X)).rademacher(n_draws=50, random_state=0)
    assert (quick.value, quick.interval, quick.kind) == (slow.value, slow.interval, "estimate")


def test_running_sums_of_stumps_do_not_overflow():
    x = np.r_[np.zeros(20_000), np.arange(20_000)][:, None]
    drawn = np.c_[np.ones(40_000), np.where(x > 500, 1, -1)].astype(np.int8)
    assert c.Stumps(1)._supremum(x, 2)(drawn).tolist() == [40_000, 40_000]


def mean_gap(n):
    """The mean absolute value of a sum of `n` fair signs."""
    return n * mp.binomial(n // 2 * 2, n // 2) / mp.mpf(4) ** (n // 2)


@pytest.mark.parametrize("n", [17, 10_000, 10_001, 10**5])
def test_constants_have_a_closed_form(n):
    heads = np.arange(n + 1)
    truth = stats.binom.pmf(heads, n, 0.5) @ abs(2 * heads - n) / n
    assert c.Constants().rademacher(np.zeros(n)).value == pytest.approx(truth, rel=1e-10)


def test_the_closed_form_is_rounded_up_at_every_size():
    assert c.Constants().rademacher(np.zeros(19_413)).value >= 0.005726632676453011
    for n in np.geomspace(9_000, 300_000, 100).astype(int).tolist():
        truth = mean_gap(n) / n
        assert truth <= c.Constants().rademacher(np.zeros(n)).value <= truth * (1 + 1e-14)
    two_points = np.repeat([0, 1], [19_413, 12_000])
    truth = (mean_gap(19_413) + mean_gap(12_000)) / len(two_points)
    assert truth <= c.AllFunctions().rademacher(two_points).value <= truth * (1 + 1e-14)


def test_sampled_upper_bounds_fail_no_more_often_than_delta():
    """With few draws the estimate is often low, so the added term is needed."""
    family, n = c.Finite([[0] * 40, [1] * 40]), 40
    truth = c.Constants().rademacher(range(n)).value
    uppers = [family.rademacher(n_draws=4, random_state=seed, delta=0.3) for seed in range(200)]
    estimates = [family.rademacher(n_draws=4, random_state=seed) for seed in range(200)]
    assert {(each.kind, each.delta) for each in uppers} == {("upper", 0.3)}
    assert not misses_too_often([each.value < truth for each in uppers], 0.3, detects=0.48)
    assert misses_too_often([each.value < truth for each in estimates], 0.3)


def test_the_added_term_scales_with_the_outputs():
    family = c.Finite(5 * np.random.default_rng(0).uniform(-1, 1, (30, 50)).round(), scores=True)
    gap = (
        family.rademacher(n_draws=80, random_state=0, delta=0.01).value
        - family.rademacher(n_draws=80, random_state=0).value
    )
    assert gap == pytest.approx(5 * math.sqrt(2 * math.log(100) / (50 * 80)))


@pytest.mark.parametrize(
    ("ball", "kernel"),
    [
        (c.LinearBall(2, weight_norm=3), lambda X: X @ X.T),
        (c.LinearBall(2, weight_norm=3, intercept=True), lambda X: X @ X.T + 1),
        (c.KernelBall(2, "linear", weight_norm=3), lambda X: X @ X.T + 1),
        (
            c.KernelBall(2, "poly", weight_norm=3, gamma=0.5),
            lambda X: polynomial_kernel(X, degree=2, gamma=0.5),
        ),
        (c.KernelBall(2, "rbf", weight_norm=3, gamma=2), lambda X: rbf_kernel(X, gamma=2)),
        (c.KernelBall(2, rbf_kernel, weight_norm=3), rbf_kernel),
    ],
)
def test_balls(ball, kernel):
    X = np.random.default_rng(0).normal(size=(7, 2))
    gram, vectors = kernel(X), np.array(list(itertools.product((-1, 1), repeat=7)))
    truth = np.mean([3 * math.sqrt(s @ gram @ s) / 7 for s in vectors])
    assert ball.rademacher(X).value == pytest.approx(truth)
    assert truth < ball.rademacher_bound(X).value == pytest.approx(3 * math.sqrt(gram.trace()) / 7)


def test_expected_complexity_from_a_sampler():
    def coins(rng, n):
        return rng.integers(0, 2, n)

    for family in (c.Thresholds(), c.AllFunctions()):
        samples = itertools.product((0, 1), repeat=5)
        truth = np.mean([family.rademacher(x).value for x in samples])
        estimate = family.expected_rademacher(coins, 5, n_draws=500, random_state=0)
        upper = family.expected_rademacher(coins, 5, n_draws=500, random_state=0, delta=0.01)
        assert estimate.value == pytest.approx(truth, abs=0.05)
        assert (estimate.kind, upper.kind, upper.delta) == ("estimate", "upper", 0.01)
        assert truth < upper.value < truth + 0.12


def measured(rows):
    return c.Finite(rows, scores=True).rademacher()


def test_the_calculus_agrees_with_the_classes_it_describes():
    rng = np.random.default_rng(0)
    rows, others = rng.normal(size=(2, 5, 6))
    base = measured(rows)
    pairs = [
        (calculus.scaled(base, -3), -3 * rows),
        (calculus.shifted(base), rows + others[0]),
        (calculus.convex_hull(base), np.r_[rows, rng.dirichlet(np.ones(5), 30) @ rows]),
        (calculus.summed(base, measured(others)), (rows[:, None] + others).reshape(-1, 6)),
    ]
    for derived, built in pairs:
        assert derived.kind == "exact"
        assert derived.value == pytest.approx(measured(built).value)
    squashed = calculus.composed(base, lipschitz=2)
    assert squashed.kind == "upper"
    assert measured(np.tanh(2 * rows)).value <= squashed.value


def test_the_calculus_keeps_kinds_and_deltas_honest():
    upper, lower = Quantity(0.2, "upper", delta=0.01), Quantity(0.1, "lower")
    guess = Quantity(0.1, "estimate")
    assert calculus.summed(upper, upper).delta == 0.02
    assert calculus.composed(calculus.scaled(upper, 2), 3).delta == 0.01
    assert calculus.summed(upper, guess).kind == calculus.composed(guess, 1).kind == "estimate"
    assert calculus.scaled(lower, -1).kind == "lower"
    with pytest.raises(InputError, match="from above only"):
        calculus.composed(lower, 1)
    with pytest.raises(InputError, match="lower bound can be added only"):
        calculus.summed(upper, lower)
    with pytest.raises(InputError, match="must be a Quantity"):
        calculus.scaled(0.2, 2)
