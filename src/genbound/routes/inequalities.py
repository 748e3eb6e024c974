"""The inequalities for a fixed model on unseen rows: what each keeps of the losses, and its bound.

A *score* is the part of the evidence that supports one claim. Its losses lie in [0, 1].
"""

import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from genbound import bounds
from genbound.results.errors import InputError
from genbound.results.text import listed, quoted
from genbound.routes.route import Evidence, Scoring

THEOREMS = {
    "binomial": "the exact binomial (Clopper-Pearson) bound",
    "chernoff": "the Chernoff bound",
    "bernstein": "the empirical Bernstein bound (Maurer and Pontil)",
    "betting": "the betting bound (Waudby-Smith and Ramdas)",
    "anytime": "the anytime-valid betting bound (Waudby-Smith and Ramdas)",
}
# These read the losses one by one, so a certificate has to keep them all.
SEQUENTIAL = ("betting", "anytime")

# Beyond this, betting gains too little over Bernstein to be worth keeping every loss.
_MOST_BETS = 20_000
_STEPS_PER_UNIT = 10**6
_ROUNDING = 1e-12


def check_inequality(inequality: Any) -> str:
    """Return the name of an inequality, or refuse it."""
    if not isinstance(inequality, str) or inequality not in ("auto", *THEOREMS):
        raise InputError(
            f"There is no inequality called {quoted(inequality)}. "
            f"Choose from {listed(['auto', *THEOREMS])}."
        )
    return inequality


def score(
    n_rows: NDArray[Any],
    totals: NDArray[Any],
    squares: NDArray[Any],
    scoring: Scoring,
    binary: bool,
    seed: int,
) -> dict[str, Any]:
    """Summarise runs of losses, each given by its length, its sum and its sum of squares.

    For a sequential inequality every run is one loss. Under repeated looks their order stays.
    """
    n, total, inequality = int(n_rows.sum()), float(totals.sum()), scoring.inequality
    if inequality == "auto":
        one_by_one = n == len(n_rows) <= _MOST_BETS
        inequality = "binomial" if binary else "betting" if one_by_one else "bernstein"
    found: dict[str, Any] = {"inequality": inequality, "n_evidence": n}
    if binary:
        found["n_errors"] = round(total)
    if inequality == "binomial" or not n:
        return found
    found["mean_loss"] = min(1.0, total / n * (1 + _ROUNDING))
    found["variance"] = max(0.0, float(squares.sum()) - total**2 / n) / max(n - 1, 1) + _ROUNDING
    if inequality == "betting" and not scoring.shuffled:
        found["any_order"], totals = True, np.sort(totals)
    elif inequality == "betting":
        # A random order stays one under this, and saved runs hold their losses as it leaves them.
        digest = zlib.crc32(np.rint(totals * 1000).astype("<i2").tobytes())
        totals = totals[np.random.default_rng([seed, digest]).permutation(n)]
    if inequality in SEQUENTIAL:
        found["losses"] = (np.ceil(totals * _STEPS_PER_UNIT) / _STEPS_PER_UNIT).tolist()
    return found


def observed(score: Evidence) -> float:
    """Return the mean of a score's losses."""
    return float(score.get("mean_loss", score.get("n_errors", 0) / max(score["n_evidence"], 1)))


def upper(score: Evidence, *, delta: float) -> float:
    """Bound the mean loss on new cases."""
    n, inequality = score["n_evidence"], score["inequality"]
    if not n:
        return 1.0
    if inequality == "binomial":
        return float(bounds.binomial_upper(score["n_errors"], n, delta=delta))
    if inequality == "chernoff":
        return float(bounds.chernoff(score["mean_loss"], n, delta=delta))
    if inequality == "bernstein":
        mean, variance = score["mean_loss"], score["variance"]
        return float(bounds.empirical_bernstein(mean, n, variance=variance, delta=delta))
    if score.get("any_order"):
        return float(bounds.mixture_betting(score["losses"], delta=delta))
    return float(bounds.betting(score["losses"], delta=delta, anytime=inequality == "anytime"))


def resized(score: Evidence, n: int) -> Evidence:
    """Forecast the score on `n` rows. The losses repeat, or else Bernstein stands in for them."""
    grown = {**score, "n_evidence": n}
    if "n_errors" in score:
        grown["n_errors"] = round(observed(score) * n)
    if "losses" in score and n <= max(_MOST_BETS, score["n_evidence"]):
        grown["losses"] = np.resize(score["losses"], n)
        if score.get("any_order"):
            # These are sorted, so the first few would not be typical.
            ranks = (np.arange(n) + 0.5) * score["n_evidence"] / n
            grown["losses"] = np.take(score["losses"], ranks.astype(np.intp))
    elif "losses" in score:
        grown["inequality"] = "bernstein"
    return grown
