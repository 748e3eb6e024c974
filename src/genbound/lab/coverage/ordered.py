"""Samples in the orders that real files have, certified with every argument at its default.

The seed is then the same in every trial. The controls leave the digest of the
sample out of the shuffle, or bet on the losses in the order which that seed gives.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier

from genbound.lab.coverage.cell import Cell, Way
from genbound.lab.coverage.problems import problem
from genbound.lab.coverage.truth import Check, checked
from genbound.results.certificate import Certificate
from genbound.results.request import Request
from genbound.results.types import Array
from genbound.workflows.certify import certify, certify_table
from genbound.workflows.predictions import certify_batches, certify_predictions
from genbound.workflows.request import as_request

DEFAULT_DELTA = 0.05
_N_COPIES = 8
_QUARTERS = np.array(["east", "north", "south", "west"])


def _with_gaps(x: Array, key: Array) -> Array:
    return np.column_stack([x, np.where(key > 0.999, np.nan, key)])


def _quarter(key: Array) -> Array:
    return np.take(_QUARTERS, (4 * key).astype(int))


# How a table shows the key that it is sorted by, beside the feature `x`.
_TABLES: dict[str, Callable[[Array, Array], Any]] = {
    "text": lambda x, key: pd.DataFrame({"x": x, "region": _quarter(key)}),
    "two-keys": lambda x, key: pd.DataFrame({"x": x, "region": _quarter(key), "rank": key % 0.25}),
    "date": lambda x, key: pd.DataFrame({"x": x, "day": (key * 1000).astype("datetime64[D]")}),
    "number": lambda x, key: np.c_[x, key],
    "number-with-gaps": _with_gaps,
    "sparse": lambda x, key: sparse.csr_matrix(np.c_[x, key]),
    "absent": lambda x, key: x[:, None],
}


def sorted_table(cell: Cell, rng: Generator) -> list[Check]:
    """`certify` on a table that is sorted by a key, along which the label noise changes."""
    points, y = cell.sample(rng)
    source, kind = problem(cell.problem), cell.options["key"]
    table, key = _TABLES[kind], points[:, 1]
    order = np.argsort(_quarter(key) if kind == "text" else key, kind="stable")
    certificate = _certified(cell, table(*points[order].T), y[order])
    return [checked(certificate, replace(source, points=table(*source.points.T)))]


def uneven_groups(cell: Cell, rng: Generator) -> list[Check]:
    """`certify` on groups in a random order of rows. The hard ones are large, so appear first."""
    source = problem(cell.problem)
    i, j = source.draw(cell.n_rows, rng)
    hard = source.chances[i, j] < source.chances[i].max(axis=1)
    groups = rng.permutation(np.repeat(np.arange(cell.n_rows), np.where(hard, _N_COPIES, 1)))
    X, y = source.points[i][groups], source.targets[i, j][groups]
    return [checked(_certified(cell, X, y, groups), source)]


def sorted_groups(cell: Cell, rng: Generator) -> list[Check]:
    """`certify` on groups of two equal rows, sorted by a key that is not among the features."""
    source, (points, y) = problem(cell.problem), cell.sample(rng)
    groups = np.repeat(np.argsort(points[:, 1]), 2)
    certificate = _certified(cell, points[groups, :1], y[groups], groups)
    return [checked(certificate, replace(source, points=source.points[:, :1]))]


def sorted_losses(cell: Cell, rng: Generator) -> list[Check]:
    """`certify_predictions` with the errors last, by betting or with one row in each group."""
    rate, n = cell.options["rate"], cell.n_rows
    y, predicted = np.zeros(n, dtype=int), np.sort(rng.random(n) < rate).astype(int)
    groups = np.arange(n) if cell.options["by"] == "groups" else None
    inequality = "betting" if groups is None else "auto"
    if cell.route == "holdout":
        certificate = certify_predictions(y, predicted, groups=groups, inequality=inequality)
    else:
        request = _defaults(groups=groups, inequality=inequality)
        in_order = replace(request, first_release=True)
        certificate = certify_batches([(y, predicted, groups)], in_order)
    return [Check(certificate.bound, rate)]


def _certified(cell: Cell, X: Any, y: Array, groups: Array | None = None) -> Certificate:
    if cell.route == "holdout":
        return certify(cell.estimator, X, y, groups=groups)
    request = replace(_defaults(groups=groups), shuffle_key=0)
    # The campaign expects a certificate to name the cell's route.
    return replace(certify_table(cell.estimator, X, y, groups, request), route=cell.route)


def ordered_cells(route: str) -> list[Cell]:
    """Return a cell for each order, at a size for which the seed alone picks flattering ranks."""

    def cell(way: Way, estimator: Any, n_rows: int, **options: Any) -> Cell:
        return Cell(route, way, estimator, "uneven", n_rows, options, delta=DEFAULT_DELTA)

    stump = DecisionTreeClassifier(max_depth=1)
    return [
        *(cell(sorted_table, "logistic", 4900, key=key) for key in ("text", "two-keys", "date")),
        *(cell(sorted_table, stump, 4900, key=k) for k in ("number-with-gaps", "sparse", "absent")),
        cell(sorted_table, stump, 14_800, key="number"),
        cell(sorted_groups, stump, 1127),
        *(cell(sorted_losses, None, 190, by=by, rate=0.2) for by in ("betting", "groups")),
        # The seed alone is only a little too often wrong here, so no control could be caught.
        *([cell(uneven_groups, stump, 270)] if route == "holdout" else []),
    ]


def _defaults(**settings: Any) -> Request:
    return as_request(delta=DEFAULT_DELTA, random_state=0, n_candidates=1, **settings)
