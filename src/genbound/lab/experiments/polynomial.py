"""Polynomial fits to a noisy sine, with one row replaced."""

from functools import partial
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev

from genbound.lab.experiments.experiment import Findings
from genbound.lab.figures import BLACK, BLUE, GREY, RED, label
from genbound.results.types import Floats

_N, _N_SAMPLES = 10, 200
_NOISE_VARIANCE = 0.05
_DEGREES, _DRAWN = range(_N), (1, 3, 9)
_GRID = np.linspace(0, 2 * np.pi, 400)


def _fits(x: Floats, y: Floats, degree: int) -> tuple[Chebyshev, Chebyshev]:
    """Fit the first ten rows, and the last ten, which differ in one row."""
    # Raw powers are so nearly dependent that a solver would drop some, and not interpolate.
    first, second = (
        Chebyshev.fit(x[kept], y[kept], degree, rcond=0) for kept in (slice(_N), slice(1, None))
    )
    return first, second


def _measures(x: Floats, y: Floats, degree: int) -> tuple[float, float, float]:
    first, second = _fits(x, y, degree)
    risk = np.mean((first(_GRID) - np.sin(_GRID)) ** 2) + _NOISE_VARIANCE
    move = np.abs(first(_GRID) - second(_GRID)).max()
    return np.mean((first(x[:_N]) - y[:_N]) ** 2), risk, move


def run_polynomial(rng: np.random.Generator) -> Findings:
    xs = rng.uniform(0, 2 * np.pi, (_N_SAMPLES, _N + 1))
    ys = np.sin(xs) + rng.normal(0, np.sqrt(_NOISE_VARIANCE), xs.shape)
    table = [[_measures(x, y, k) for k in _DEGREES] for x, y in zip(xs, ys, strict=True)]
    training, risk, move = np.median(table, axis=0).T
    return Findings(
        f"Least squares on {_N} rows with x uniform on [0, 2 pi] and y = sin x plus noise of "
        f"variance {_NOISE_VARIANCE}, which is the least possible risk. One row is then replaced. "
        f"Each number is a median over {_N_SAMPLES} samples.",
        {
            "degree": _DEGREES,
            "training error": training,
            "true risk": risk,
            "largest move of the curve": move,
        },
        "Training error falls with the degree, and degree 9 passes through all ten rows. But one "
        f"row then moves the curve by {move[-1]:,.0f}, against {move[3]:.2f} at degree 3, and the "
        "true risk explodes with it. The squared error has no limit, so this illustrates "
        "stability and proves no bound.",
        tuple(partial(_paint, xs[0], ys[0], degree) for degree in _DRAWN),
    )


def _paint(x: Floats, y: Floats, degree: int, ax: Any) -> None:
    first, second = _fits(x, y, degree)
    ax.plot(_GRID, np.sin(_GRID), ":", color=GREY, label="sin x")
    ax.plot(_GRID, first(_GRID), color=BLUE, label="fit before")
    ax.plot(_GRID, second(_GRID), "--", color=RED, label="fit after")
    ax.plot(x[1:_N], y[1:_N], "o", color=BLACK, markersize=4, label="shared rows")
    ax.plot(x[0], y[0], "s", color=BLUE, markersize=8, label="old row")
    ax.plot(x[_N], y[_N], "^", color=RED, markersize=9, label="new row")
    ax.set_ylim(-2.5, 2.5)
    label(ax, f"Degree {degree}", "x", "y", n_columns=3)
    if degree != _DRAWN[1]:
        ax.get_legend().remove()
