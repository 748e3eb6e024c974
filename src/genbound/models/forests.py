"""Describing a bagged forest by its trees, and the rows that each of them never saw.

The bags are drawn again here, from the seeds alone, and each must reproduce its tree's leaves. So a
forest whose bags depended on the rows, or that was fitted on other rows, is refused.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.utils.random import sample_without_replacement

from genbound.models.decisions import known_layout, own_predictions
from genbound.models.kinds import TREES, is_exactly, refuse_unknown_settings, require_exactly
from genbound.models.trees import plain_nodes
from genbound.results.errors import NotApplicableError

_FORESTS = {BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier}
_N_VOTES_CHECKED = 256
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Member:
    """One tree, the columns that it reads, and a packed bit for each row outside its bag."""

    tree: BaseEstimator
    columns: Any
    packed: NDArray[np.uint8]

    def unseen(self, start: int, stop: int) -> NDArray[np.bool_]:
        """Mark the rows from `start` to `stop` that the tree was not trained on."""
        bits = np.unpackbits(self.packed[start // 8 : -(-stop // 8)])
        return bits[start % 8 :][: stop - start].astype(bool)

    def losses(self, X: Any, codes: NDArray[np.intp]) -> NDArray[np.float64]:
        """Return the probability that the tree withholds from each row's class."""
        if not len(codes):
            return np.empty(0)
        shares = self.tree.predict_proba(X[:, self.columns])
        return np.asarray((shares * (self.tree.classes_ != codes[:, None])).sum(axis=1))


@dataclass(frozen=True)
class Forest:
    """Trees whose probabilities are averaged, and their training rows with each class's index."""

    members: list[Member]
    X: Any
    codes: NDArray[np.intp]


def is_forest(model: BaseEstimator) -> bool:
    """Say whether a model is exactly one of scikit-learn's bagging classifiers."""
    return is_exactly(model, _FORESTS)


def check_forest(forest: BaseEstimator) -> None:
    """Refuse the settings under which no row is out of bag, or a tree sees more than its bag."""
    require_exactly(forest, _FORESTS)
    name, bagging = type(forest).__name__, type(forest) is BaggingClassifier
    grower = forest.estimator if bagging else forest
    if bagging and grower is not None and not is_exactly(grower, TREES):
        refuse_unknown_settings(grower)
        raise NotApplicableError(
            f"The bags of a {name} can be checked for trees only, not for "
            f"{type(grower).__name__}. Bag a DecisionTreeClassifier, or use method='holdout'."
        )
    takes_all = not isinstance(forest.max_samples, Integral) and forest.max_samples in (None, 1)
    if not forest.bootstrap and (not bagging or takes_all):
        raise NotApplicableError(
            f"Every tree of this {name} sees every row, so none is out of bag. Set bootstrap=True."
        )
    reasons = {
        "class_weight": "lets the labels of all the rows shape each tree",
        "monotonic_cst": "changes the leaves, so that the bags cannot be checked",
    }
    for setting, reason in reasons.items():
        if getattr(grower, setting, None) is not None:
            raise NotApplicableError(
                f"{setting} {reason}. Leave it as None in this {name}, or use method='holdout'."
            )


@known_layout()
def read_forest(forest: BaseEstimator, X: Any, y: NDArray[Any]) -> Forest:
    """Describe a fitted forest from all its training rows, in their order, or refuse it."""
    check_forest(forest)
    trees = forest.estimators_
    refuse_unknown_settings(*trees)
    plain = all(is_exactly(tree, TREES) and tree.n_outputs_ == 1 for tree in trees)
    if not plain or X.shape[1] != forest.n_features_in_ or not np.isin(y, forest.classes_).all():
        raise _not_its_rows(forest)
    X, codes = X.astype(np.float32), np.searchsorted(forest.classes_, y)
    members = []
    for tree, (columns, bag) in zip(trees, _bags(forest, len(y)), strict=True):
        draws = np.bincount(bag, minlength=len(y))
        seen = np.flatnonzero(draws)
        if not _fills_the_leaves(tree, X[seen][:, columns], codes[seen], draws[seen]):
            raise _not_its_rows(forest)
        members.append(Member(tree, columns, np.packbits(draws == 0)))

    # The bound rests on this: a wrong vote withholds half of the probability from the true class.
    some = slice(_N_VOTES_CHECKED)
    withheld = np.mean([member.losses(X[some], codes[some]) for member in members], axis=0)
    if (withheld[own_predictions(forest, X[some]) != y[some]] < 0.5 - _ROUNDING).any():
        raise _not_its_rows(forest)
    return Forest(members, X, codes)


def _bags(forest: BaseEstimator, n_rows: int) -> Iterator[tuple[Any, NDArray[Any]]]:
    """Draw each tree's columns and rows as scikit-learn does when no row has a weight."""
    bagging = type(forest) is BaggingClassifier
    trees, size = forest.estimators_, forest.max_samples
    seeds = getattr(forest, "_seeds", ()) if bagging else [tree.random_state for tree in trees]
    expected = size if isinstance(size, Integral) else n_rows * (size or 1)
    # Versions of scikit-learn round the size differently, so it is read from a tree.
    n_drawn = round(trees[0].tree_.weighted_n_node_samples[0])
    too_many = n_drawn > n_rows and not forest.bootstrap
    if len(seeds) != len(trees) or abs(n_drawn - expected) > 1 or too_many or _was_cut(forest):
        raise _not_its_rows(forest)
    for i, seed in enumerate(seeds):
        rng, columns = np.random.RandomState(seed), slice(None)
        if bagging:
            columns = forest.estimators_features_[i]
            # Bagging draws the columns first, from the same stream.
            _draw(
                rng,
                forest.n_features_in_,
                len(forest.estimators_features_[i]),
                forest.bootstrap_features,
            )
        yield columns, _draw(rng, n_rows, n_drawn, forest.bootstrap)


def _was_cut(forest: BaseEstimator) -> bool:
    """Say whether the trees are plainly not those that were grown, as when the best are kept."""
    if len(forest.estimators_) != forest.n_estimators:
        return True
    if type(forest) is BaggingClassifier or not isinstance(forest.random_state, Integral):
        return False
    rng, most = np.random.RandomState(int(forest.random_state)), np.iinfo(np.int32).max
    return any(tree.random_state != rng.randint(most) for tree in forest.estimators_)


def _draw(rng: np.random.RandomState, n: int, size: int, replace: bool) -> NDArray[Any]:
    if replace:
        return rng.randint(0, n, size)
    return np.asarray(sample_without_replacement(n, size, random_state=rng))


def _fills_the_leaves(
    tree: BaseEstimator, X: Any, codes: NDArray[np.intp], draws: NDArray[np.intp]
) -> bool:
    """Say whether these draws give every leaf its weight in every class."""
    nodes = plain_nodes(tree)
    if not np.isin(codes, tree.classes_).all():
        return False
    found = np.zeros((nodes.node_count, len(tree.classes_)))
    np.add.at(found, (tree.apply(X), np.searchsorted(tree.classes_, codes)), draws)
    stored = nodes.value[:, 0] * nodes.weighted_n_node_samples[:, None]
    leaves = nodes.children_left < 0
    return bool(np.allclose(found[leaves], stored[leaves], rtol=_ROUNDING, atol=0))


def _not_its_rows(forest: BaseEstimator) -> NotApplicableError:
    return NotApplicableError(
        f"These rows do not reproduce the trees of this {type(forest).__name__}, so its "
        "out-of-bag rows are unknown. It must have been fitted once, without sample weights, on "
        "exactly these rows in this order, and not changed since. Or pass it to certify, which "
        "trains a copy."
    )
