"""Test-set bounds: a fixed model's losses on rows that it has not seen.

A *score* is the part of the evidence that supports one claim. Its losses lie in [0, 1]. The
arguments are in docs/proofs/test-sets.md.
"""

import copy
import zlib
from collections.abc import Sequence
from typing import Any, NotRequired, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genbound import bounds
from genbound.metrics.asking import is_of_a_class
from genbound.metrics.classes import class_by_class
from genbound.models.fitting import train
from genbound.models.parts import unless_opaque
from genbound.results.assumption import Assumption
from genbound.results.claim import plain
from genbound.results.errors import InputError
from genbound.results.metric import Loss, Metric
from genbound.results.text import counted, listed, percent, quoted
from genbound.results.types import Floats
from genbound.routes.route import (
    Counted,
    Finding,
    FittedJob,
    Job,
    Nothing,
    Route,
    Scoring,
    Trained,
    any_loss,
    as_planned,
    predict,
)

# The inequalities: what each keeps of the losses, and its bound.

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


class Score(Counted):
    """What one inequality keeps of some losses."""

    inequality: str
    n_errors: NotRequired[int]
    mean_loss: NotRequired[float]
    variance: NotRequired[float]
    losses: NotRequired[Sequence[float] | Floats]
    # The losses are sorted, as the order in which they came may not have been random.
    any_order: NotRequired[bool]
    # A further metric's score names it, and its class if it is about one.
    measure: NotRequired[str]
    label: NotRequired[Any]
    is_sensitivity: NotRequired[bool]
    # The risk's score is the whole evidence, and holds the others.
    classes: NotRequired[list["Score"]]
    metrics: NotRequired[list["Score"]]


_S = TypeVar("_S", bound=Score)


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
) -> Score:
    """Summarise runs of losses, each given by its length, its sum and its sum of squares.

    For a sequential inequality every run is one loss. Under repeated looks their order stays.
    """
    n, total, inequality = int(n_rows.sum()), float(totals.sum()), scoring.inequality
    if inequality == "auto":
        one_by_one = n == len(n_rows) <= _MOST_BETS
        inequality = "binomial" if binary else "betting" if one_by_one else "bernstein"
    found: Score = {"inequality": inequality, "n_evidence": n}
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


def observed(score: Score) -> float:
    """Return the mean of a score's losses."""
    return float(score.get("mean_loss", score.get("n_errors", 0) / max(score["n_evidence"], 1)))


def upper(score: Score, *, delta: float) -> float:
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


def resized(score: _S, n: int) -> _S:
    """Forecast the score on `n` rows. The losses repeat, or else Bernstein stands in for them."""
    grown = copy.copy(score)
    grown["n_evidence"] = n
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


# From predictions to the scores of the risk and of each further metric.

_SUMS = ["n", "total", "squares"]


def tally(
    y: NDArray[Any], predicted: NDArray[Any], groups: Any, loss: Loss, scoring: Scoring
) -> pd.DataFrame:
    """Return a line for each row, with its loss and whatever else the claims need of it."""
    losses = loss.losses(y, predicted)
    columns: dict[str, Any] = {"n": 1, "total": losses, "squares": losses**2}
    if groups is not None:
        columns["group"] = groups
    if scoring.metrics:
        columns.update(truth=y, predicted=predicted)
    return pd.DataFrame(columns)


def condensed(lines: pd.DataFrame) -> pd.DataFrame:
    """Merge the lines that differ in their loss only, so that memory does not grow with rows."""
    if keys := [name for name in lines.columns if name not in _SUMS]:
        return lines.groupby(keys, sort=False, dropna=False, as_index=False).sum()
    return lines.sum().to_frame().T


def tallied_evidence(lines: pd.DataFrame, loss: Loss, scoring: Scoring, seed: int) -> Score:
    """Return the score of all the rows, with a score for each further claim."""
    evidence = _score(lines, scoring, loss.is_rate, seed)
    if not scoring.metrics:
        return evidence
    y, predicted = lines["truth"].to_numpy(), lines["predicted"].to_numpy()

    def scored(metric: Metric) -> Score:
        losses, cases = _applied(metric, y, predicted)
        part = lines.assign(total=lines["n"] * losses, squares=lines["n"] * losses**2)[cases]
        return _score(part, scoring, metric.is_rate, seed)

    of_classes = class_by_class([*filter(is_of_a_class, scoring.metrics)], y, predicted)
    classes: list[Score] = [
        {"measure": m.name, "label": plain(m.label), **scored(m)} for m in of_classes
    ]
    _mark_sensitivity(classes)
    others: list[Score] = [
        {"measure": m._key, **scored(m)} for m in scoring.metrics if not is_of_a_class(m)
    ]
    if classes:
        evidence["classes"] = classes
    if others:
        evidence["metrics"] = others
    return evidence


def _mark_sensitivity(scores: list[Score]) -> None:
    """Mark the recall that is the sensitivity under another name, and so needs no share."""
    recalls = [score for score in scores if score["measure"] == "recall"]
    first = next((score for score in scores if score["measure"] == "sensitivity"), None)
    # A lone recall keeps its share, so that the other claims' shares do not depend on the labels.
    if first is not None and len(recalls) > 1:
        for score in recalls:
            if score["label"] == first["label"] and score["n_evidence"] == first["n_evidence"]:
                score["is_sensitivity"] = True


def _applied(
    metric: Metric, y: NDArray[Any], predicted: NDArray[Any]
) -> tuple[Floats, NDArray[np.bool_]]:
    """Return each row's loss and the marks of the cases, or refuse a faulty metric."""
    losses = np.asarray(metric.losses(y, predicted))
    cases, name = np.asarray(metric.cases(y, predicted)), quoted(metric.name)
    are_numbers = losses.dtype.kind in "biuf"
    if not (are_numbers and losses.shape == cases.shape == y.shape and cases.dtype == bool):
        raise InputError(
            f"The metric {name} must give each row one loss, and one True or False for its cases."
        )
    losses = np.where(pd.isna(predicted) | np.isnan(losses), 1.0, losses.astype(np.float64))
    allowed = np.isin(losses, (0, 1)) if metric.is_rate else (losses >= 0) & (losses <= 1)
    if len(wrong := losses[cases & ~allowed]):
        what = "0 or 1, as it is a rate" if metric.is_rate else "between 0 and 1"
        raise InputError(f"The metric {name} gave a loss of {wrong[0]:g}. Each must be {what}.")
    return losses, cases


def _score(lines: pd.DataFrame, scoring: Scoring, is_rate: bool, seed: int) -> Score:
    grouped = "group" in lines
    if grouped:
        sums = lines.groupby("group", sort=False)[["n", "total"]].sum()
        means = (sums["total"] / sums["n"]).clip(upper=1)
        lines = pd.DataFrame({"n": 1, "total": means, "squares": means**2})
    binary = is_rate and not grouped
    n, totals, squares = (lines[name].to_numpy() for name in _SUMS)
    return score(n, totals, squares, scoring, binary, seed)


# The route: train on the design rows, and score the model on the others.

DESIGN_SHARE = 0.62

_UNSEEN = Assumption(
    "unseen-evidence",
    "enforced",
    "No evidence row was passed to the training of the model that was scored on the evidence, or "
    "of its preprocessing.",
)


def _train(job: Job) -> Trained[Nothing]:
    job.progress("Training", 0, 2)
    model = train(job.estimator, job.split.design(job.design_share or DESIGN_SHARE))
    job.progress("Counting errors", 1, 2)
    return Trained(model=model, plan={}, assumptions=(unless_opaque(_UNSEEN, job.estimator),))


def tested(job: FittedJob) -> Finding:
    """Return what unseen rows show about a model that was trained elsewhere."""
    return ROUTE.finding(job, Trained(model=job.model, plan={}))


def measure(job: FittedJob, _: Nothing) -> Score:
    """Return the evidence that unseen rows give about a model."""
    rows = job.evidence
    predicted, y = (job.scoring.decode(v) for v in (job.once(predict), rows.y))
    lines = tally(y, predicted, rows.groups, job.loss, job.scoring)
    return tallied_evidence(lines, job.loss, job.scoring, job.seed)


def explain(evidence: Score) -> tuple[str, ...]:
    """Say how the model did on the evidence."""
    n, mean = evidence["n_evidence"], percent(observed(evidence))
    if "n_errors" in evidence:
        k = evidence["n_errors"]
        return (f"The model was wrong on {k:,} of {counted(n, 'evidence row')} ({mean}).",)
    return (f"The mean of the {n:,} losses in the evidence was {mean} of the largest possible.",)


def terms(evidence: Score) -> dict[str, float]:
    """Name the numbers that make up the bound."""
    spread = {"variance": evidence["variance"]} if "variance" in evidence else {}
    return {"observed": observed(evidence), **spread}


ROUTE: Route[Nothing, Nothing, Score] = Route(
    name="holdout",
    method="holdout",
    theorem=THEOREMS["binomial"],
    covers="any model",
    recognises=lambda model: True,
    train=_train,
    choose=as_planned,
    measure=measure,
    bound=upper,
    predicted=predict,
    trained_on=lambda job, evidence: job.design,
    explain=explain,
    terms=terms,
    resized=resized,
    serves=any_loss,
    breaks_down=True,
)
