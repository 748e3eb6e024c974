"""Betting: its value, and its coverage at one look and at many."""

import itertools
import math

import mpmath
import numpy as np
import pytest
from scipy import stats

import exact
from genbound import bounds
from genbound.lab.coverage.judge import misses_too_often


@pytest.mark.parametrize("anytime", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_the_bound_brackets_the_value_at_which_the_gambler_wins(seed, anytime):
    rng = np.random.default_rng(seed)
    losses = rng.beta(*10 ** rng.uniform(-1, 1, 2), size=300)
    delta, cap = 10 ** -rng.uniform(0.3, 8), rng.uniform(0.3, 0.99)
    u = bounds.betting(losses, delta=delta, cap=cap, anytime=anytime)
    assert exact.log_peak_wealth(losses, u, delta, cap, anytime) >= -math.log(delta)
    assert exact.log_peak_wealth(losses, u * (1 - 1e-6), delta, cap, anytime) < -math.log(delta)


def test_the_anytime_bound_never_rises():
    rng = np.random.default_rng(0)
    losses = np.r_[rng.beta(1, 5, 250), np.ones(50)]
    looks = [bounds.betting(losses[:n], delta=0.05, anytime=True) for n in range(1, 301)]
    assert (np.diff(looks) <= 0).all()
    assert looks[-1] < 0.25


def test_errors_may_be_given_as_booleans():
    wrong = np.arange(50) % 7 == 0
    assert bounds.betting(wrong, delta=0.1) == bounds.betting(wrong.astype(int), delta=0.1)


@pytest.mark.parametrize("anytime", [False, True])
def test_exact_coverage_over_all_sequences_of_errors(anytime):
    sequences = np.array(list(itertools.product([0, 1], repeat=9)))
    claims = np.array([bounds.betting(s, delta=0.2, anytime=anytime) for s in sequences])
    rates, k = np.nextafter(claims[claims < 1], 1)[:, None], sequences.sum(axis=1)
    chances = rates**k * (1 - rates) ** (9 - k)
    assert 0.15 < (chances * (claims < rates)).sum(axis=1).max() <= 0.2


def test_coverage_on_skewed_losses_where_sorting_them_fails():
    samples = np.random.default_rng(0).beta(0.3, 1.2, size=(400, 100))

    def misses(rows):
        return [bounds.betting(losses, delta=0.1) < 0.2 for losses in rows]

    assert not misses_too_often(misses(samples), 0.1)
    assert misses_too_often(misses(np.sort(samples)), 0.1)


@pytest.mark.parametrize("seed", range(5))
def test_the_mixture_brackets_the_value_at_which_its_gambler_wins(seed):
    rng = np.random.default_rng(seed)
    losses, delta = rng.beta(*10 ** rng.uniform(-1, 1, 2), size=120), 10 ** -rng.uniform(0.3, 8)

    @mpmath.workdps(40)
    def wealth(u):
        u, usual = mpmath.mpf(u), mpmath.sqrt(-2 * mpmath.log(delta) / 120) / 0.4
        bets = [min(usual * 2**k, 0.9 / (1 - u)) for k in range(8)]
        wins = [mpmath.fprod(1 + bet * (u - x) for x in losses.tolist()) for bet in bets]
        return sum(win / 2 ** (k + 1) for k, win in enumerate(wins))

    u = bounds.mixture_betting(losses, delta=delta)
    assert u == 1 or wealth(u) >= 1 / delta
    assert wealth(u * (1 - 1e-6)) < 1 / delta
    assert bounds.mixture_betting(np.sort(losses), delta=delta) == u


@pytest.mark.parametrize(("low", "high"), [(0, 1), (0.1, 0.3)])
@pytest.mark.parametrize("n", [1, 10, 190])
def test_the_mixture_covers_two_valued_losses_by_summation(n, low, high):
    def worst_miss(delta):
        counts = np.arange(n + 1)
        samples = [np.where(np.arange(n) < k, high, low) for k in counts]
        claims = np.array([bounds.mixture_betting(losses, delta=delta) for losses in samples])
        shares = (np.nextafter(claims[claims < high], 1) - low) / (high - low)
        return stats.binom.cdf(counts[claims < high], n, shares).max(initial=0)

    assert worst_miss(0.05) <= 0.05
    assert n < 190 or worst_miss(0.9) > 0.05


def test_only_the_anytime_bound_survives_repeated_looks():
    samples = np.random.default_rng(0).random((400, 4096)) < 0.5
    looks = 4 ** np.arange(1, 7)

    def misses(anytime):
        return [
            any(bounds.betting(losses[:n], delta=0.2, anytime=anytime) < 0.5 for n in looks)
            for losses in samples
        ]

    assert not misses_too_often(misses(anytime=True), 0.2)
    assert misses_too_often(misses(anytime=False), 0.2)
