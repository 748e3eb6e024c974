"""The one-sided binomial test of whether a bound is wrong too often."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

# For a single simulation: the most chance that it fails a sound bound, and the least that it
# catches the miss rate that it names.
LEVEL, POWER = 1e-4, 0.9


def p_value(n_wrong: int, n_trials: int, rate: float) -> float:
    """Return the chance of at least `n_wrong`, were each trial wrong with probability `rate`."""
    return float(stats.binom.sf(n_wrong - 1, n_trials, rate))


def critical_count(n_trials: int, delta: float, level: float) -> int:
    """Return the fewest wrong trials whose p-value is at most `level`."""
    return int(stats.binom.isf(level, n_trials, delta)) + 1


def misses_too_often(missed: Sequence[bool], delta: float, *, detects: float = 0.5) -> bool:
    """Test the trials at `LEVEL`, so that a sound bound fails at most once in 10,000 seeds.

    It acquits only on enough trials to catch a bound that is wrong in the share `detects` of
    samples, with a chance of `POWER`. A conviction stands on any number.
    """
    return _convicts(missed, critical_count(len(missed), delta, LEVEL), detects)


def ever_misses(missed: Sequence[bool], *, detects: float) -> bool:
    """Allow no miss, which has power on few trials, as `misses_too_often` defines it.

    It is only for a bound so far above the risk that a sound route practically never misses.
    """
    return _convicts(missed, 1, detects)


def _convicts(missed: Sequence[bool], n_too_many: int, detects: float) -> bool:
    if np.sum(missed) >= n_too_many:
        return True
    if not (power := p_value(n_too_many, len(missed), detects)) >= POWER:
        raise ValueError(
            f"{len(missed)} trials catch a miss rate of {detects:g} with a chance of {power:.1%}, "
            f"and {POWER:.0%} is needed. Run more trials, or call this a smoke test."
        )
    return False
