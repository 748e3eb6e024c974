"""Two-sided intervals for a mean."""

import math

import numpy as np
from scipy import special

from genbound import bounds
from genbound.results.types import Floats


def student_interval(values: Floats, delta: float) -> tuple[float, float]:
    """Return Student's interval, which is approximate. Values with no spread give no limits."""
    spread = float(values.std(ddof=1)) if len(values) > 1 else 0.0
    if not spread:
        return -math.inf, math.inf
    reach = -special.stdtrit(len(values) - 1, delta / 2) * spread / math.sqrt(len(values))
    return float(values.mean() - reach), float(values.mean() + reach)


def chernoff_interval(values: Floats, delta: float) -> tuple[float, float]:
    """Return an interval for values in [0, 1], drawn with or without replacement."""
    mean = float(values.mean())
    high, above_low = np.asarray(bounds.chernoff([mean, 1 - mean], len(values), delta=delta / 2))
    return float(1 - above_low), float(high)


def signed_chernoff_interval(values: Floats, delta: float) -> tuple[float, float]:
    """Do the same for values in [-1, 1]. Gains and losses, taken apart, are each near 0."""
    gains, losses = (chernoff_interval(np.maximum(v, 0), delta / 2) for v in (values, -values))
    return gains[0] - losses[1], gains[1] - losses[0]
