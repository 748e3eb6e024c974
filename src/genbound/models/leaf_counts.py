"""How many training rows each leaf of a model's first trees held, and how many given rows reach it.

XGBoost and LightGBM are asked through their own methods, and never imported.
"""

import copy
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

_MOST_TREES = 20
_MOST_IN_SMALLEST_LEAF = 5_000
# XGBoost sums in single precision.
_NEARLY_WHOLE = 0.02


@dataclass(frozen=True)
class Leaves:
    """One tree's two counts for each leaf, and the number of rows from which its own were drawn."""

    trained: NDArray[Any]
    given: NDArray[Any]
    n_drawn: float


def leaf_counts(model: Any, X: Any) -> list[Leaves]:
    """Return the counts, or nothing for a model without trees. A strange one may raise an error."""
    packages = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    if "xgboost" in packages:
        return list(_of_xgboost(model, X))
    if "lightgbm" in packages:
        return list(_of_lightgbm(model, X))
    return list((_of_histograms if hasattr(model, "_predictors") else _of_trees)(model, X))


def _counted(leaves: Any, trained: Any, reached: Any, n_drawn: float | None = None) -> Leaves:
    given = np.bincount(np.asarray(reached, dtype=np.intp), minlength=max(leaves) + 1)
    trained = np.asarray(trained, dtype=np.intp)
    return Leaves(trained, given[list(leaves)], trained.sum() if n_drawn is None else n_drawn)


def _of_trees(model: Any, X: Any) -> Iterator[Leaves]:
    members = getattr(model, "estimators_", [model])
    members = list(getattr(members, "flat", members))[:_MOST_TREES]
    if not all(hasattr(member, "tree_") for member in members):
        return
    if getattr(model, "is_categorical_", None) is not None:
        X = model._preprocess_X(X, reset=False)
    Z = sparse.csr_matrix(X, dtype="f4") if sparse.issparse(X) else np.asarray(X, dtype="f4")
    if Z.shape[1] != model.n_features_in_:
        return
    for i, member in enumerate(members):
        tree, columns = member.tree_, getattr(model, "estimators_features_", None)
        leaves = np.flatnonzero(tree.children_left < 0)
        reached = tree.apply(Z if columns is None else Z[:, columns[i]])
        n_drawn = tree.weighted_n_node_samples[0]
        yield _counted(leaves, tree.n_node_samples[leaves], reached, n_drawn)


def _of_histograms(model: Any, X: Any) -> Iterator[Leaves]:
    Z = model._preprocess_X(X, reset=False)
    categories = model._bin_mapper.make_known_categories_bitsets()
    for tree in [tree for row in model._predictors for tree in row][:_MOST_TREES]:
        # This copy predicts the number of a row's leaf.
        numbered = copy.deepcopy(tree)
        numbered.nodes["value"] = np.arange(len(tree.nodes))
        leaves = np.flatnonzero(tree.nodes["is_leaf"])
        yield _counted(leaves, tree.nodes["count"][leaves], numbered.predict(Z, *categories, 1))


def _of_lightgbm(model: Any, X: Any) -> Iterator[Leaves]:
    booster = getattr(model, "booster_", model)
    n_rounds = -(-_MOST_TREES // booster.num_model_per_iteration())
    sizes = re.findall(r"^leaf_count=(.*)$", booster.model_to_string(n_rounds), re.MULTILINE)
    reached = model.predict(X, pred_leaf=True, num_iteration=n_rounds)
    for line, column in zip(sizes, np.reshape(reached, (-1, len(sizes))).T, strict=True):
        if trained := [int(size) for size in line.split()]:
            yield _counted(range(len(trained)), trained, column)


def _of_xgboost(model: Any, X: Any) -> Iterator[Leaves]:
    """Read the first round, in which all rows have one curvature. A leaf's cover is their sum."""
    trees = model.get_booster()[:1].get_dump(with_stats=True)
    reached = np.reshape(model.apply(X, iteration_range=(0, 1)), (-1, len(trees)))
    for tree, column in list(zip(trees, reached.T, strict=True))[:_MOST_TREES]:
        leaves, covers = np.array(re.findall(r"(\d+):leaf=.*cover=(\S+)", tree), dtype=float).T
        sizes = np.outer(np.arange(1, _MOST_IN_SMALLEST_LEAF), covers / covers.min())
        whole = (np.abs(sizes - sizes.round()) < _NEARLY_WHOLE).all(axis=1)
        if whole.any():
            yield _counted(leaves.astype(np.intp), sizes[whole.argmax()].round(), column)
