"""The masked-coordinates problem, in which an ERM has risk 1/2 and regularised ERM learns.

A row is a point `x` and a mask `a`, and the loss of `h` is `sum_i a_i (x_i - h_i)^2`. Both points
lie in the unit ball. Here `x` is always 0, and each entry of the mask is a fair coin.
"""

from typing import Any

import numpy as np

from genbound import bounds
from genbound.lab.experiments.experiment import Findings
from genbound.lab.figures import BLACK, BLUE, GREEN, ORANGE, RED, label, log_ticks
from genbound.results.types import Floats

_SIZES = (2, 4, 6, 8, 10, 12)
_N_SAMPLES = 100
_LIPSCHITZ = 4
_PICTURED = 4, 24


def _masks(rng: np.random.Generator, n: int, n_features: int) -> Any:
    return rng.integers(2, size=(n, n_features), dtype=bool)


def _unlucky_erm(seen: Floats) -> Floats:
    """Return a point of least training loss that moves along a coordinate never seen, if any."""
    h = np.zeros(len(seen))
    h[np.flatnonzero(seen == 0)[:1]] = 1
    return h


def _trial(rng: np.random.Generator, n: int, n_features: int) -> list[float]:
    """Return the training loss and the true risk of the unlucky ERM, then of regularised ERM."""
    x, seen = np.zeros(n_features), _masks(rng, n, n_features).mean(axis=0)
    regularised = seen * x / (seen + bounds.best_lambda(n, _LIPSCHITZ, weight_norm=1))
    squares = [(x - h) ** 2 for h in (_unlucky_erm(seen), regularised)]
    return [value for square in squares for value in (seen @ square, square.sum() / 2)]


def run_masked(rng: np.random.Generator) -> Findings:
    widths = [2 ** (n + 3) for n in _SIZES]
    trials = [
        [_trial(rng, n, d) for _ in range(_N_SAMPLES)] for n, d in zip(_SIZES, widths, strict=True)
    ]
    fitted, risk, _, regularised = np.mean(trials, axis=1).T
    while (picture := _masks(rng, *_PICTURED)).any(axis=0).all():
        pass

    def masks(ax: Any) -> None:
        rows, columns = np.indices(picture.shape) + 1
        unseen = np.broadcast_to(~picture.any(axis=0), picture.shape)
        for cells, style, name in (
            (picture, {"color": BLUE}, "counted in the loss"),
            (~picture & ~unseen, {"color": BLUE, "fillstyle": "none"}, "masked"),
            (unseen, {"color": RED, "marker": "x", "markeredgewidth": 2}, "masked in every row"),
        ):
            ax.plot(
                columns[cells], rows[cells], linestyle="", label=name, **{"marker": "s", **style}
            )
        ax.set(ylim=(_PICTURED[0] + 1, 0), yticks=rows[:, 0])
        label(ax, "Some coordinate is never seen", "coordinate", "row", n_columns=2)

    def risks(ax: Any) -> None:
        n = np.geomspace(2, 20_000, 200).round()
        ax.plot(n, np.full(len(n), 0.5), color=RED, label="unlucky ERM, if d is 2ⁿ⁺³ or more")
        ax.plot(_SIZES, risk, "x", color=RED, label="unlucky ERM, measured")
        chance = -np.expm1(widths[-1] * np.log1p(-(0.5**n)))
        ax.plot(n, chance / 2, ":", color=ORANGE, label=f"unlucky ERM, if d stays {widths[-1]:,}")
        guarantee = bounds.oracle_excess(n, _LIPSCHITZ, weight_norm=1)
        ax.plot(n, guarantee, "--", color=GREEN, label="regularised, proven for any d")
        ax.plot(_SIZES, regularised, "o", color=BLACK, label="regularised, measured")
        ax.set(xscale="log", ylim=(-0.04, 0.8))
        log_ticks(ax.xaxis, (10, 100, 1_000, 10_000))
        label(
            ax,
            "That ERM fails for as long as d keeps up",
            "rows, n",
            "expected true risk",
            n_columns=2,
        )

    return Findings(
        "The loss of a point h in the unit ball is the sum of its squared coordinates, over those "
        "that a row's random mask keeps. Each is kept with chance 1/2, and the dimension d is "
        f"2^(n+3). Each number is a mean over {_N_SAMPLES} samples.",
        {
            "n": _SIZES,
            "d": widths,
            "ERM: training loss": fitted,
            "ERM: true risk": risk,
            "regularised: true risk": regularised,
        },
        "In a high enough dimension some coordinate is masked in every row. The unit vector along "
        "it has no training loss and a true risk of 1/2, so uniform convergence fails. Only some "
        "ERMs fail: h = 0 is one too. The penalty picks it, and stability proves an expected risk "
        "of at most 8 / sqrt(n) in any dimension.",
        (masks, risks),
    )
