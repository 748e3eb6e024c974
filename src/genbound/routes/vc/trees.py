"""The growth bound for a decision tree.

A *simple* split comes from a small pool of cuts, and so costs less than the others. On fixed
columns, it is one at 0.5. After a one-hot encoder, it is one on a common category.
"""

import math
from collections.abc import Iterator
from typing import NotRequired, TypedDict

import numpy as np

from genbound.models.kinds import TREES, require_exactly
from genbound.models.preprocessing import learns, traced
from genbound.models.trees import Cells, Tree, read_tree
from genbound.results.text import counted
from genbound.routes import fitted_preprocessing
from genbound.routes.all_rows import Seen, Trainer
from genbound.routes.route import FittedJob, size_weight
from genbound.routes.vc.family import Member, growth_route, n_points

# Where scikit-learn splits a column of 0 and 1, whatever its type.
_HALF = 0.5


class Leaves(TypedDict):
    """The size of a tree, or of the largest among several."""

    n_leaves: int


class Simple(TypedDict):
    """The splits that are called simple, and the size of their pool if there are any."""

    n_simple: int
    n_columns: NotRequired[int]
    category_step: NotRequired[int]


class OfTrees(Member, Leaves, fitted_preprocessing.ThresholdSizes):
    """The evidence about a model that is made of trees."""


class Evidence(OfTrees, Simple):
    """The evidence about one tree."""


def log_growth(evidence: Evidence, n: int) -> float:
    """Count trees of at most this many leaves: a shape, the splits' cuts and the leaves' labels."""
    n_leaves, log_labels = evidence["n_leaves"], math.log(evidence["n_classes"])
    n_shapes = math.comb(2 * (n_leaves - 1), n_leaves - 1) // n_leaves
    log_cuts = _log_cuts(evidence, n, n_cuts(evidence, n))
    return float(min(n * log_labels, math.log(n_shapes) + log_cuts + n_leaves * log_labels))


def n_cuts(evidence: fitted_preprocessing.ThresholdSizes, n: int) -> int:
    """Bound the ways in which one split can cut `n` rows."""
    n_unordered = fitted_preprocessing.n_unordered_cuts(evidence, n)
    return max(1, int(evidence["n_ordered"] * (2 * n - 1) + n_unordered))


def leaves_paid(evidence: Leaves) -> dict[str, float]:
    """Weigh the number of leaves."""
    return {"the number of leaves": size_weight(evidence["n_leaves"], least=1)}


def leaves_in_words(evidence: Leaves) -> str:
    """Write the number of leaves with its noun."""
    return "1 leaf" if evidence["n_leaves"] == 1 else f"{evidence['n_leaves']:,} leaves"


def _read(seen: Seen, job: FittedJob) -> Evidence:
    tree, decisions = read_tree(seen.last, seen.X)
    used = tree.features[tree.splits]
    shared: OfTrees = {
        **seen.counts(decisions.errors(seen.y)),
        "n_classes": len(seen.last.classes_),
        "n_leaves": tree.n_leaves,
        **fitted_preprocessing.threshold_sizes(
            seen.preprocessing, seen.X.shape[1], used, seen.n_flags
        ),
    }
    # The tree and the rows determine the cheapest option, so it is measured and not chosen.
    options: list[Evidence] = [{**shared, **simple} for simple in _split_options(tree, seen)]
    return min(options, key=_cost)


def _cost(evidence: Evidence) -> float:
    """Return what the splits take from the bound, which sees only the ratio of growth to delta."""
    log = log_growth(evidence, n_points(evidence["n_evidence"]))
    return log - math.log(math.prod(_split_choices(evidence).values()))


def _split_options(tree: Tree, seen: Seen) -> Iterator[Simple]:
    """Yield each way to call some of the splits simple, beginning with none."""
    yield {"n_simple": 0}
    if not learns(seen.preprocessing):
        if n_halves := int(np.sum(tree.thresholds[tree.splits] == _HALF)):
            yield {"n_simple": n_halves, "n_columns": seen.X.shape[1]}
        return
    sizes = list(_category_sizes(tree, seen))
    for step in sorted({size.bit_length() - 1 for size in sizes if size}):
        yield {"n_simple": sum(size >= 2**step for size in sizes), "category_step": step}


def _split_choices(evidence: Evidence) -> dict[str, float]:
    """Weigh the number of simple splits, and the rows that make a category common."""
    n_simple, n_splits = evidence["n_simple"], evidence["n_leaves"] - 1
    weights = {"the number of simple splits": 1 / (2 * n_splits) if n_simple else 1 / 2}
    if "category_step" in evidence:
        weights["the size of a common category"] = size_weight(evidence["category_step"])
    return weights


def _log_cuts(evidence: Evidence, n: int, n_any: int) -> float:
    """Count the ways to give each split one of `n_any` cuts of `n` rows, or a simple cut."""
    n_splits, n_simple = evidence["n_leaves"] - 1, evidence.get("n_simple", 0)
    log = (n_splits - n_simple) * math.log(n_any)
    if n_simple:
        places = math.log(math.comb(n_splits, n_simple))
        log += places + n_simple * math.log(_n_simple_cuts(evidence, n))
    return float(log)


def _split_in_words(evidence: Evidence) -> str:
    """Say what is asked of the simple splits, as the end of a phrase about trees."""
    if not evidence["n_simple"]:
        return ""
    splits = counted(evidence["n_simple"], "split")
    if "n_columns" in evidence:
        return f", with {splits} at {_HALF}"
    rows = counted(2 ** evidence["category_step"], "row")
    return f", with {splits} on a category that holds at least {rows}"


def _n_simple_cuts(evidence: Evidence, n: int) -> int:
    if "n_columns" in evidence:
        # Missing values go either way.
        return int(2 * evidence["n_columns"])
    return max(1, int(evidence["n_encoded"] * (n // 2 ** evidence["category_step"])))


def _category_sizes(tree: Tree, seen: Seen) -> Iterator[int]:
    """Yield the least number of evidence rows in the category, for each split on a single one."""
    columns = traced(seen.preprocessing, seen.X.shape[1], "thresholds").columns
    cells, rows = Cells(seen.X), np.arange(len(seen.y))
    for feature, threshold, _ in map(tree.test, tree.splits):
        if columns[feature].is_equality:
            # A negative weight on the column would swap the two sides.
            n_left = int(np.sum(cells.at(rows, feature) <= threshold))
            yield min(n_left, len(rows) - n_left)


ROUTE = growth_route(
    "vc-tree",
    covers="decision trees",
    recognises=lambda model: type(model) in TREES,
    trainer=Trainer(reading="thresholds", check=lambda last: require_exactly(last, TREES)),
    read=_read,
    sizes=lambda evidence: {**leaves_paid(evidence), **_split_choices(evidence)},
    log_growth=log_growth,
    members=lambda e: f"trees of at most {leaves_in_words(e)}{_split_in_words(e)}",
)
