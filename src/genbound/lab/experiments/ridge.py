"""Experiments on ridge regression, in a problem whose true risk is known exactly."""

from typing import Any

import numpy as np

from genbound.lab.experiments.experiment import Findings
from genbound.lab.figures import BLACK, BLUE, GREY, RED, label, log_ticks
from genbound.lab.intervals import student_interval
from genbound.lab.ridge import RidgeUpdates
from genbound.results.types import Floats

_NOISE_VARIANCE = 0.25
_WEIGHTS = np.full(5, np.sqrt(1 / 5))
_ZERO = np.zeros_like(_WEIGHTS)
_SETTING = (
    f"x is standard normal in {len(_WEIGHTS)} dimensions, and y is linear in x, with weights of "
    f"norm 1, plus noise of variance {_NOISE_VARIANCE}."
)

_GAP_SIZES = (10, 20, 40, 80, 160)
_N_GAP_SAMPLES, _N_DRAWN = 1_000, 300
_SCATTERED = 1
_CONSTANT_SIZES = (10, 20, 40, 80, 160, 320)
_N_CONSTANT_SAMPLES = 300


def _sample(rng: np.random.Generator, n: int) -> tuple[Floats, Floats]:
    """Draw `n` rows."""
    X = rng.normal(size=(n, len(_WEIGHTS)))
    return X, X @ _WEIGHTS + rng.normal(0, np.sqrt(_NOISE_VARIANCE), n)


def _risk(weights: Floats) -> float:
    """Return the expected squared error of these weights."""
    return float(np.sum((weights - _WEIGHTS) ** 2)) + _NOISE_VARIANCE


def _ridge_trial(rng: np.random.Generator, n: int) -> tuple[float, float, float]:
    """Return ridge's true risk, its training loss, and the mean rise on a replaced row."""
    X, y = _sample(rng, n)
    ridge = RidgeUpdates(X, y, fit_intercept=False)
    before = np.mean((X @ ridge.weights - y) ** 2)
    after = np.mean(((X * ridge.replaced(None, *_sample(rng, n))).sum(axis=1) - y) ** 2)
    return _risk(ridge.weights), float(before), float(after - before)


def run_gap(rng: np.random.Generator) -> Findings:
    """Show that the expected generalization gap equals the on-average stability."""
    trials = [[_ridge_trial(rng, n) for _ in range(_N_GAP_SAMPLES)] for n in _GAP_SIZES]
    risks, fitted, rises = np.moveaxis(np.array(trials), -1, 0)
    gaps = risks - fitted
    gap, rise = gaps.mean(axis=1), rises.mean(axis=1)
    low, high = np.transpose([student_interval(one, 0.05) for one in gaps - rises])

    def means(ax: Any) -> None:
        ax.loglog(
            _GAP_SIZES, gap, "o-", color=BLUE, markersize=9, label="true risk - training loss"
        )
        ax.plot(_GAP_SIZES, rise, "x--", color=RED, label="rise of the loss on a replaced row")
        log_ticks(ax.xaxis, _GAP_SIZES)
        log_ticks(ax.yaxis, (0.02, 0.05, 0.1, 0.2, 0.4))
        label(ax, "On average over samples they agree", "rows, n", "mean over samples")

    def singles(ax: Any) -> None:
        shown = rises[_SCATTERED, :_N_DRAWN], gaps[_SCATTERED, :_N_DRAWN]
        ax.plot(*shown, ".", color=GREY, label=f"one sample of {_GAP_SIZES[_SCATTERED]} rows")
        ax.axline((0, 0), slope=1, color=BLACK, linewidth=0.8, label="equality")
        ax.plot(rise[_SCATTERED], gap[_SCATTERED], "D", color=RED, label="their mean")
        label(ax, "On one sample they do not", "mean rise on a replaced row", "gap", n_columns=2)

    return Findings(
        f"Ridge regression at alpha = 1. {_SETTING} Each number is a mean over "
        f"{_N_GAP_SAMPLES:,} independent samples, in which every row is replaced in turn. The "
        "last two columns are an approximate 95% interval for the expected difference.",
        {
            "n": _GAP_SIZES,
            "gap": gap,
            "on-average stability": rise,
            "difference from": low,
            "difference to": high,
        },
        "Once a row is replaced it is an unseen row, so the expected rise of its loss is exactly "
        "the expected gap. The two columns differ by sampling error alone. The identity is about "
        "expectations: it says little of one sample, and certifies no model.",
        (means, singles),
    )


def _constant_trial(rng: np.random.Generator, n: int) -> tuple[float, float]:
    X, y = _sample(rng, n)
    return _risk(_ZERO), float(np.mean((X @ _ZERO - y) ** 2))


def run_constant(rng: np.random.Generator) -> Findings:
    """Show that the constant learner is perfectly stable, and does not learn."""
    constant, ridge = (
        np.mean(
            [[trial(rng, n) for _ in range(_N_CONSTANT_SAMPLES)] for n in _CONSTANT_SIZES], axis=1
        ).T
        for trial in (_constant_trial, _ridge_trial)
    )
    gaps, risks = (constant[0] - constant[1], ridge[0] - ridge[1]), (constant[0], ridge[0])
    least = _NOISE_VARIANCE

    def both(ax: Any, values: tuple[Any, Any]) -> None:
        ax.semilogx(_CONSTANT_SIZES, values[0], "s--", color=RED, label="constant learner")
        ax.plot(_CONSTANT_SIZES, values[1], "o-", color=BLUE, label="ridge")
        log_ticks(ax.xaxis, _CONSTANT_SIZES)

    def gap(ax: Any) -> None:
        both(ax, gaps)
        label(
            ax,
            "The constant learner has no gap",
            "rows, n",
            "true risk - training loss",
            n_columns=2,
        )

    def risk(ax: Any) -> None:
        both(ax, risks)
        ax.axhline(least, color=BLACK, linestyle=":", label="least possible")
        ax.set_ylim(bottom=0)
        label(ax, "But its risk never falls", "rows, n", "true risk", n_columns=3)

    return Findings(
        f"One learner always predicts 0, and the other is ridge regression. "
        f"{_SETTING} Each number is a mean over {_N_CONSTANT_SAMPLES} samples.",
        {
            "n": _CONSTANT_SIZES,
            "constant: gap": gaps[0],
            "constant: risk": risks[0],
            "ridge: gap": gaps[1],
            "ridge: risk": risks[1],
        },
        "No row can move the constant learner, so its beta is 0 and its gap is sampling error "
        f"alone. Yet its risk stays at {risks[0][-1]:.2f}, while ridge nears the least possible, "
        f"{least}. Stability prevents overfitting. To learn, a learner must also fit its rows.",
        (gap, risk),
    )
