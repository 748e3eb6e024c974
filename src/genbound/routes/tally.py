"""A fixed model's losses on unseen rows, as evidence about all cases and about each class."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genbound.data.labels import plain
from genbound.results.metric import Loss
from genbound.routes import inequalities
from genbound.routes.route import Breakdown

_SUMS = ["n", "total", "squares"]


def tally(
    y: NDArray[Any], predicted: NDArray[Any], groups: Any, loss: Loss, breakdown: Breakdown
) -> pd.DataFrame:
    """Return a line for each row, with its loss and whatever else the claims need of it."""
    losses = loss.losses(y, predicted)
    columns: dict[str, Any] = {"n": 1, "total": losses, "squares": losses**2}
    if groups is not None:
        columns["group"] = groups
    if breakdown.positive is not None or breakdown.per_class:
        columns.update(truth=y, predicted=predicted)
    return pd.DataFrame(columns)


def condensed(lines: pd.DataFrame) -> pd.DataFrame:
    """Merge the lines that differ in their loss only, so that memory does not grow with rows."""
    if keys := [name for name in lines.columns if name not in _SUMS]:
        return lines.groupby(keys, sort=False, dropna=False, as_index=False).sum()
    return lines.sum().to_frame().T


def tallied_evidence(
    lines: pd.DataFrame, loss: Loss, breakdown: Breakdown, seed: int
) -> dict[str, Any]:
    """Return the score of all the rows, with a score for each claim about a class."""

    def scored(part: pd.DataFrame) -> dict[str, Any]:
        return _score(part, breakdown, loss.is_rate, seed)

    claims = []
    for measure, label, among, failed in _claims(lines, breakdown):
        n_failed = lines["n"] * failed
        part = lines.assign(total=n_failed, squares=n_failed)[among]
        claims.append({"measure": measure, "label": plain(label), **scored(part)})
    recalls = [claim for claim in claims if claim["measure"] == "recall"]
    # A lone recall keeps its share, so that the other claims' shares do not depend on the labels.
    if breakdown.positive is not None and len(recalls) > 1:
        for claim in recalls:
            if (
                claim["label"] == claims[0]["label"]
                and claim["n_evidence"] == claims[0]["n_evidence"]
            ):
                claim["is_sensitivity"] = True
    return {**scored(lines), **({"classes": claims} if claims else {})}


def _claims(lines: pd.DataFrame, breakdown: Breakdown) -> Any:
    """Yield each claim's measure and class, the lines that it is about, and those that fail it."""

    def marks(label: Any) -> tuple[NDArray[np.bool_], ...]:
        sides = (
            pd.factorize(lines[side], use_na_sentinel=False) for side in ("truth", "predicted")
        )
        return tuple(
            np.array([v == label or plain(v) == label for v in seen], dtype=bool)[at]
            for at, seen in sides
        )

    if breakdown.positive is not None:
        actual, called = marks(breakdown.positive)
        yield "sensitivity", breakdown.positive, actual, ~called
        yield "specificity", breakdown.positive, ~actual, called | lines["predicted"].isna()
    if breakdown.per_class:
        for label in sorted(lines["truth"].unique(), key=str):
            actual, called = marks(label)
            yield "recall", label, actual, ~called
        for label in sorted(lines["predicted"].dropna().unique(), key=str):
            actual, called = marks(label)
            yield "precision", label, called, ~actual


def _score(lines: pd.DataFrame, breakdown: Breakdown, is_rate: bool, seed: int) -> dict[str, Any]:
    grouped = "group" in lines
    if grouped:
        sums = lines.groupby("group", sort=False)[["n", "total"]].sum()
        means = (sums["total"] / sums["n"]).clip(upper=1)
        lines = pd.DataFrame({"n": 1, "total": means, "squares": means**2})
    binary = is_rate and not grouped
    n, totals, squares = (lines[name].to_numpy() for name in _SUMS)
    return inequalities.score(n, totals, squares, breakdown, binary, seed)
