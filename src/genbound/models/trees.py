"""A plain description of a fitted decision tree."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator

from genbound.models.decisions import Decisions, known_layout, not_reproduced, single_labels
from genbound.models.kinds import TREES, known_nodes, require_exactly
from genbound.results.types import Floats

Indices = NDArray[np.intp]

_LEAF = -1


class Cells:
    """The columns of a matrix, in the precision in which a tree compares them."""

    def __init__(self, X: Any, dtype: type = np.float32) -> None:
        self.n_rows: int = X.shape[0]
        self._X = X.tocsc().astype(dtype) if sparse.issparse(X) else np.asarray(X, dtype, order="F")

    def at(self, rows: Indices, feature: int) -> Floats:
        """Return cells of a column as doubles, so that no threshold is rounded to meet them."""
        X: Any = self._X
        column = X[:, [feature]].toarray()[:, 0] if sparse.issparse(X) else X[:, feature]
        return np.asarray(column[rows], dtype=np.float64)


@dataclass(frozen=True, kw_only=True)
class Tree:
    """Nodes by number, from the root at 0. A row goes left if its feature is at most the threshold.

    A leaf has no left child, and answers with its value.
    """

    left: Indices
    right: Indices
    features: Indices
    thresholds: Floats
    missing_go_left: NDArray[np.bool_]
    values: Floats

    @property
    def splits(self) -> list[int]:
        """The nodes that can be reached and are not leaves."""
        found, waiting = [], [0]
        while waiting:
            if self.left[node := waiting.pop()] != _LEAF:
                found.append(node)
                waiting += [int(self.left[node]), int(self.right[node])]
        return found

    @property
    def n_leaves(self) -> int:
        return len(self.splits) + 1

    def test(self, node: int) -> tuple[int, float, bool]:
        """Return all that decides which way a split sends a row."""
        side = bool(self.missing_go_left[node])
        return int(self.features[node]), float(self.thresholds[node]), side

    def merged(self) -> "Tree":
        """Return the same function without the splits whose leaves all give one answer."""
        left, values = self.left.copy(), self.values.copy()
        for node in reversed(self.splits):
            one, other = left[node], self.right[node]
            if left[one] == left[other] == _LEAF and values[one] == values[other]:
                left[node], values[node] = _LEAF, values[one]
        return replace(self, left=left, values=values)

    def visits(self, cells: Cells) -> Iterator[tuple[int, Indices]]:
        """Yield each node with the rows that reach it."""
        waiting = [(0, np.arange(cells.n_rows))]
        while waiting:
            node, rows = waiting.pop()
            yield node, rows
            if self.left[node] != _LEAF:
                feature, threshold, missing_go_left = self.test(node)
                x = cells.at(rows, feature)
                left = ~(x > threshold) if missing_go_left else x <= threshold
                waiting += [(self.left[node], rows[left]), (self.right[node], rows[~left])]

    def answers(self, cells: Cells) -> Floats:
        """Return the value of each row's leaf."""
        answers = np.empty(cells.n_rows)
        for node, rows in self.visits(cells):
            if self.left[node] == _LEAF:
                answers[rows] = self.values[node]
        return answers


def plain_nodes(model: BaseEstimator) -> Any:
    """Return the `tree_` of one of scikit-learn's trees, if every node is of a known kind."""
    if type(model.tree_).__module__ != "sklearn.tree._tree":
        raise not_reproduced(model)
    known_nodes(model.tree_.__getstate__()["nodes"], model)
    return model.tree_


def nodes_of(model: BaseEstimator) -> Tree:
    """Describe one of scikit-learn's trees. A classifier's values are the positions of classes."""
    nodes = plain_nodes(model)
    values = nodes.value[:, 0]
    return Tree(
        left=nodes.children_left,
        right=nodes.children_right,
        features=nodes.feature,
        thresholds=nodes.threshold.copy(),
        missing_go_left=nodes.missing_go_to_left.astype(bool),
        values=values.argmax(axis=1).astype(float) if type(model) in TREES else values[:, 0],
    ).merged()


@known_layout()
def read_tree(model: BaseEstimator, X: Any) -> tuple[Tree, Decisions]:
    """Describe a fitted tree classifier, and confirm the description on the rows `X`.

    >>> from sklearn.tree import DecisionTreeClassifier
    >>> X, y = np.arange(6.0)[:, None], [0, 0, 0, 1, 0, 1]
    >>> model = DecisionTreeClassifier(max_depth=2).fit(X, y)
    >>> tree, decisions = read_tree(model, X)
    >>> tree.n_leaves, int(decisions.errors(np.array(y)).sum())
    (3, 1)
    """
    require_exactly(model, TREES)
    classes, tree = single_labels(model), nodes_of(model)
    labels = classes[tree.answers(Cells(X)).astype(np.intp)]
    # A comparison is exact, so every verdict is sure.
    return tree, Decisions(labels, np.ones(len(labels), dtype=bool)).confirmed(model, X)


def move_thresholds(model: BaseEstimator, thresholds: dict[int, float]) -> None:
    """Change the thresholds of some nodes of a fitted tree, in place."""
    model.tree_.threshold[list(thresholds)] = list(thresholds.values())
