"""Learning problems whose true risk can be computed exactly, and a quick learner for them."""

from dataclasses import dataclass

import numpy as np
from scipy import stats
from sklearn.base import BaseEstimator, ClassifierMixin

# The methods that take any estimator.
CLOSED_BOX = ("holdout", "pick-to-learn")
# The most chance that a simulated coverage test fails a sound bound, and the least that it catches
# the miss rate that it names.
LEVEL, POWER = 1e-4, 0.9


@dataclass(frozen=True)
class Lottery:
    """The one feature is a ticket drawn uniformly from a few; its label is noisy.

    Tickets repeat, so samples are full of ties and of copies with either label.
    """

    n_tickets: int
    noise: float
    n_classes: int = 2

    def sample(self, n, rng):
        tickets = rng.integers(self.n_tickets, size=n)
        shift = (rng.random(n) < self.noise) * rng.integers(1, self.n_classes, size=n)
        return tickets[:, None], (tickets + shift) % self.n_classes

    def risk(self, model):
        tickets = np.arange(self.n_tickets)
        usual = model.predict(tickets[:, None]) == tickets % self.n_classes
        return np.where(usual, self.noise, 1 - self.noise / (self.n_classes - 1)).mean()


class Memoriser(ClassifierMixin, BaseEstimator):
    """Repeats the last label seen for each ticket. Its training error says nothing."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.memory_ = dict(zip(X[:, 0].tolist(), y.tolist(), strict=True))
        return self

    def predict(self, X):
        return np.array([self.memory_.get(x, self.classes_[0]) for x in X[:, 0].tolist()])


def misses_too_often(missed, delta, *, detects=0.5):
    """A one-sided binomial test, which a sound bound fails at most once in 10,000 seeds.

    It acquits only on enough trials to catch a bound that is wrong in the share `detects` of
    samples, with a chance of `POWER`. A conviction stands on any number.
    """
    n = len(missed)
    return _convicts(missed, stats.binom.isf(LEVEL, n, delta) + 1, detects)


def ever_misses(missed, *, detects):
    """A test that allows no miss, and so has power on few trials, as `misses_too_often` defines it.

    It is only for a bound so far above the risk that a sound route practically never misses.
    """
    return _convicts(missed, 1, detects)


def _convicts(missed, n_too_many, detects):
    if np.sum(missed) >= n_too_many:
        return True
    if not (power := stats.binom.sf(n_too_many - 1, len(missed), detects)) >= POWER:
        raise ValueError(
            f"{len(missed)} trials catch a miss rate of {detects:g} with a chance of {power:.1%}, "
            f"and {POWER:.0%} is needed. Run more trials, or call this a smoke test."
        )
    return False
