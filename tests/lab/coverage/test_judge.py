"""The binomial test that judges the campaign and the simulated coverage tests."""

import numpy as np
import pytest
from scipy import stats

from genbound.lab.coverage.judge import (
    LEVEL,
    POWER,
    critical_count,
    ever_misses,
    misses_too_often,
    p_value,
)


@pytest.mark.parametrize(("n", "delta", "detects"), [(30, 0.1, 0.5), (150, 0.05, 0.175)])
def test_the_level_and_the_power_are_as_stated(n, delta, detects):
    caught = [k for k in range(n + 1) if misses_too_often(np.arange(n) < k, delta, detects=detects)]
    assert stats.binom.pmf(caught, n, delta).sum() <= LEVEL
    assert stats.binom.pmf([caught[0] - 1, *caught], n, delta).sum() > LEVEL
    assert stats.binom.pmf(caught, n, detects).sum() >= POWER


def test_too_few_trials_can_convict_but_not_acquit():
    assert misses_too_often([True] * 8, 0.2)
    for missed in ([True] * 6 + [False] * 2, [False] * 8, []):
        with pytest.raises(ValueError, match="more trials"):
            misses_too_often(missed, 0.2)


def test_one_miss_convicts_a_bound_that_should_have_none():
    assert ever_misses([False] * 21 + [True], detects=0.1)
    assert not ever_misses([False] * 22, detects=0.1)
    with pytest.raises(ValueError, match=r"89\.1%"):
        ever_misses([False] * 21, detects=0.1)


@pytest.mark.parametrize(
    ("n", "delta", "level"), [(500, 0.1, 5e-5), (30, 0.05, LEVEL), (3, 0.1, LEVEL)]
)
def test_the_critical_count_is_where_the_p_value_reaches_the_level(n, delta, level):
    count = critical_count(n, delta, level)
    assert p_value(count, n, delta) <= level < p_value(count - 1, n, delta)
