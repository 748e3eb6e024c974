"""What it costs to bet without relying on the order of the losses.

Usage: python betting.py

A gap is a bound less the mean loss of its sample. Each cell is the mean gap of `mixture_betting`
over that of `betting`, and then over that of `empirical_bernstein`, which also ignores order.
"""

import numpy as np

from genbound import bounds

N_SAMPLES = 200
DELTA = 0.05
SIZES = (100, 1_000, 10_000)
SOURCES = {
    "uniform": lambda rng, n: rng.random(n),
    "beta(2, 10)": lambda rng, n: rng.beta(2, 10, n),
    "beta(0.1, 5)": lambda rng, n: rng.beta(0.1, 5, n),
    "0 or 1, with mean 0.2": lambda rng, n: 1.0 * (rng.random(n) < 0.2),
}


def gaps(losses):
    mean, variance = losses.mean(), losses.var(ddof=1)
    return [
        bounds.mixture_betting(losses, delta=DELTA) - mean,
        bounds.betting(losses, delta=DELTA) - mean,
        bounds.empirical_bernstein(mean, len(losses), variance=variance, delta=DELTA) - mean,
    ]


def cell(draw, n):
    rng = np.random.default_rng(0)
    mixture, *others = np.mean([gaps(draw(rng, n)) for _ in range(N_SAMPLES)], axis=0)
    return ", ".join(f"{mixture / other:.2f}" for other in others)


if __name__ == "__main__":
    print("| losses |", " | ".join(f"{n:,} rows" for n in SIZES), "|")
    print("|---|" + "--:|" * len(SIZES))
    for name, draw in SOURCES.items():
        print(f"| {name} |", " | ".join(cell(draw, n) for n in SIZES), "|", flush=True)
