"""A fixed model's losses on unseen rows, as evidence about the risk and each further metric."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genbound.data.labels import plain
from genbound.metrics.asking import is_of_a_class
from genbound.results.errors import InputError
from genbound.results.metric import Loss, Metric
from genbound.results.text import quoted
from genbound.results.types import Floats
from genbound.routes import inequalities
from genbound.routes.route import Scoring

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


def tallied_evidence(
    lines: pd.DataFrame, loss: Loss, scoring: Scoring, seed: int
) -> dict[str, Any]:
    """Return the score of all the rows, with a score for each further claim."""
    evidence = _score(lines, scoring, loss.is_rate, seed)
    if not scoring.metrics:
        return evidence
    y, predicted = lines["truth"].to_numpy(), lines["predicted"].to_numpy()

    def scored(metric: Metric) -> dict[str, Any]:
        losses, cases = _applied(metric, y, predicted)
        part = lines.assign(total=lines["n"] * losses, squares=lines["n"] * losses**2)[cases]
        return _score(part, scoring, metric.is_rate, seed)

    of_classes = dict.fromkeys(
        each
        for metric in scoring.metrics
        if is_of_a_class(metric)
        for each in metric.for_classes(y, predicted)
    )
    classes = [{"measure": m.name, "label": plain(m.label), **scored(m)} for m in of_classes]
    _mark_sensitivity(classes)
    others = [{"measure": m._key, **scored(m)} for m in scoring.metrics if not is_of_a_class(m)]
    return evidence | {k: v for k, v in {"classes": classes, "metrics": others}.items() if v}


def _mark_sensitivity(scores: list[dict[str, Any]]) -> None:
    """Mark the recall that is the sensitivity under another name, and so needs no share."""
    recalls = [score for score in scores if score["measure"] == "recall"]
    first = next((score for score in scores if score["measure"] == "sensitivity"), None)
    # A lone recall keeps its share, so that the other claims' shares do not depend on the labels.
    if first is not None and len(recalls) > 1:
        for score in recalls:
            if all(score[key] == first[key] for key in ("label", "n_evidence")):
                score["is_sensitivity"] = True


def _applied(
    metric: Metric, y: NDArray[Any], predicted: NDArray[Any]
) -> tuple[Floats, NDArray[np.bool_]]:
    """Return each row's loss and the marks of the cases, or refuse a faulty metric."""
    losses = np.asarray(metric.losses(y, predicted), dtype=np.float64)
    cases, name = np.asarray(metric.cases(y, predicted)), quoted(metric.name)
    if losses.shape != y.shape or cases.shape != y.shape or cases.dtype != bool:
        raise InputError(
            f"The metric {name} must give each row one loss, and one True or False for its cases."
        )
    losses = np.where(pd.isna(predicted) | np.isnan(losses), 1, losses)
    allowed = np.isin(losses, (0, 1)) if metric.is_rate else (losses >= 0) & (losses <= 1)
    if len(wrong := losses[cases & ~allowed]):
        what = "0 or 1, as it is a rate" if metric.is_rate else "between 0 and 1"
        raise InputError(f"The metric {name} gave a loss of {wrong[0]:g}. Each must be {what}.")
    return losses, cases


def _score(lines: pd.DataFrame, scoring: Scoring, is_rate: bool, seed: int) -> dict[str, Any]:
    grouped = "group" in lines
    if grouped:
        sums = lines.groupby("group", sort=False)[["n", "total"]].sum()
        means = (sums["total"] / sums["n"]).clip(upper=1)
        lines = pd.DataFrame({"n": 1, "total": means, "squares": means**2})
    binary = is_rate and not grouped
    n, totals, squares = (lines[name].to_numpy() for name in _SUMS)
    return inequalities.score(n, totals, squares, scoring, binary, seed)
