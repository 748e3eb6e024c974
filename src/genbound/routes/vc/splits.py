"""A tree's simple splits, which come from a small pool of cuts and so cost less than the others.

On fixed columns, a simple split is one at 0.5. After a one-hot encoder, it is one on a common
category. The arguments are in docs/proofs/counting.md.
"""

import math
from collections.abc import Iterator

import numpy as np

from genbound.models.preprocessing import learns, traced
from genbound.models.trees import Cells, Tree
from genbound.results.text import counted
from genbound.routes.all_rows import Seen
from genbound.routes.route import Evidence, size_weight

# Where scikit-learn splits a column of 0 and 1, whatever its type.
_HALF = 0.5


def options(tree: Tree, seen: Seen) -> Iterator[dict[str, int]]:
    """Yield each way to call some of the splits simple, beginning with none."""
    yield {"n_simple": 0}
    if not learns(seen.front):
        if n_halves := int(np.sum(tree.thresholds[tree.splits] == _HALF)):
            yield {"n_simple": n_halves, "n_columns": seen.X.shape[1]}
        return
    sizes = list(_category_sizes(tree, seen))
    for step in sorted({size.bit_length() - 1 for size in sizes if size}):
        yield {"n_simple": sum(size >= 2**step for size in sizes), "category_step": step}


def choices(evidence: Evidence) -> dict[str, float]:
    """Weigh the number of simple splits, and the rows that make a category common."""
    n_simple, n_splits = evidence["n_simple"], evidence["n_leaves"] - 1
    weights = {"the number of simple splits": 1 / (2 * n_splits) if n_simple else 1 / 2}
    if "category_step" in evidence:
        weights["the size of a common category"] = size_weight(evidence["category_step"])
    return weights


def log_cuts(evidence: Evidence, n: int, n_cuts: int) -> float:
    """Count the ways to give each split one of `n_cuts` cuts of `n` rows, or a simple cut."""
    n_splits, n_simple = evidence["n_leaves"] - 1, evidence.get("n_simple", 0)
    log = (n_splits - n_simple) * math.log(n_cuts)
    if n_simple:
        places = math.log(math.comb(n_splits, n_simple))
        log += places + n_simple * math.log(_n_simple_cuts(evidence, n))
    return float(log)


def in_words(evidence: Evidence) -> str:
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
    columns = traced(seen.front, seen.X.shape[1], "thresholds").columns
    cells, rows = Cells(seen.X), np.arange(len(seen.y))
    for feature, threshold, _ in map(tree.test, tree.splits):
        if columns[feature].is_equality:
            # A negative weight on the column would swap the two sides.
            n_left = int(np.sum(cells.at(rows, feature) <= threshold))
            yield min(n_left, len(rows) - n_left)
