"""What many tests share: small problems for the lab's coverage harness, and a quick learner."""

import numpy as np
from scipy import stats
from sklearn.base import BaseEstimator, ClassifierMixin

from genbound.lab.coverage.problems import noisy_labels, noisy_targets

# The methods that take any estimator.
CLOSED_BOX = ("holdout", "pick-to-learn")


def lottery(n_tickets, noise, n_classes=2):
    """The one feature is a ticket drawn uniformly from a few; its label is noisy.

    Tickets repeat, so samples are full of ties and of copies with either label.
    """
    tickets = np.arange(n_tickets)
    return noisy_labels(tickets[:, None], tickets % n_classes, noise)


def normal_errors(means):
    """The one feature is one of the means. The target adds one of 10,000 normal quantiles to it."""
    means, errors = np.array(means), stats.norm.ppf((np.arange(10_000) + 0.5) / 10_000)
    return noisy_targets(means[:, None], means, errors)


class Memoriser(ClassifierMixin, BaseEstimator):
    """Repeats the last label seen for each ticket. Its training error says nothing."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.memory_ = dict(zip(X[:, 0].tolist(), y.tolist(), strict=True))
        return self

    def predict(self, X):
        return np.array([self.memory_.get(x, self.classes_[0]) for x in X[:, 0].tolist()])
