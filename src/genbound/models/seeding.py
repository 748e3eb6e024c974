"""Making an estimator's randomness repeatable."""

import numpy as np
from sklearn.base import BaseEstimator

from genbound.models.cloning import fresh
from genbound.models.parts import parts

_SEEDS = 2**31 - 1


def seeded_clone(estimator: BaseEstimator, rng: np.random.Generator) -> BaseEstimator:
    """Return an unfitted copy in which every unset `random_state` has a value of its own."""
    twin: BaseEstimator = fresh(estimator)
    for part in list(parts(twin)):
        if isinstance(part, type):
            continue
        if hasattr(part, "get_params"):
            if part.get_params(deep=False).get("random_state", "absent") is None:
                part.set_params(random_state=int(rng.integers(_SEEDS)))
        elif hasattr(part, "get_n_splits") and getattr(part, "random_state", "absent") is None:
            part.random_state = int(rng.integers(_SEEDS))
    return twin
