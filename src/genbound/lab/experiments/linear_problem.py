"""A regression whose true risk is known exactly, for the experiments on ridge."""

import numpy as np

from genbound.lab.ridge import RidgeUpdates
from genbound.results.types import Floats

NOISE_VARIANCE = 0.25
WEIGHTS = np.full(5, np.sqrt(1 / 5))
SETTING = (
    f"x is standard normal in {len(WEIGHTS)} dimensions, and y is linear in x, with weights of "
    f"norm 1, plus noise of variance {NOISE_VARIANCE}."
)


def sample(rng: np.random.Generator, n: int) -> tuple[Floats, Floats]:
    """Draw `n` rows."""
    X = rng.normal(size=(n, len(WEIGHTS)))
    return X, X @ WEIGHTS + rng.normal(0, np.sqrt(NOISE_VARIANCE), n)


def risk(weights: Floats) -> float:
    """Return the expected squared error of these weights."""
    return float(np.sum((weights - WEIGHTS) ** 2)) + NOISE_VARIANCE


def ridge_trial(rng: np.random.Generator, n: int) -> tuple[float, float, float]:
    """Return ridge's true risk, its training loss, and the mean rise on a replaced row."""
    X, y = sample(rng, n)
    ridge = RidgeUpdates(X, y, fit_intercept=False)
    before = np.mean((X @ ridge.weights - y) ** 2)
    after = np.mean(((X * ridge.replaced(None, *sample(rng, n))).sum(axis=1) - y) ** 2)
    return risk(ridge.weights), float(before), float(after - before)
