"""A plain description of a fitted boosted ensemble of trees."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import (
    AdaBoostClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
)
from sklearn.tree import DecisionTreeRegressor

from genbound.models.arrays import EPSILON
from genbound.models.decisions import Decisions, known_layout, not_reproduced, single_labels
from genbound.models.kinds import (
    TREES,
    is_exactly,
    known_nodes,
    refuse_unknown_settings,
    require_exactly,
)
from genbound.models.trees import Cells, Tree, nodes_of
from genbound.results.errors import NotApplicableError
from genbound.results.types import Floats

BOOSTERS = {AdaBoostClassifier, GradientBoostingClassifier, HistGradientBoostingClassifier}


@dataclass(frozen=True, kw_only=True)
class Ensemble:
    """Scores that are constants plus what each of some trees adds.

    With two classes there is one score, and a positive one means the second class. Otherwise
    there is one for each class, and the largest wins.

    Attributes
    ----------
    trees, additions
        A tree's leaf holds a position in its `additions`, whose row is added to the scores.
    votes
        Whether each tree names a class and has one weight, or gives each leaf a free value.
    """

    trees: list[Tree]
    additions: list[Floats]
    constants: Floats
    classes: NDArray[Any]
    votes: bool
    precision: type = np.float32

    @property
    def n_rounds(self) -> int:
        """The trees that vote, or else the trees behind each score."""
        return len(self.trees) // (1 if self.votes else len(self.constants))

    @property
    def features(self) -> set[int]:
        """The columns that any tree splits on."""
        return {int(tree.features[node]) for tree in self.trees for node in tree.splits}

    @property
    def rounding(self) -> float:
        """Twice the classic bound on a sum's rounding: once for the model, once for `scores`."""
        size = np.abs(self.constants).max() + sum(np.abs(a).max() for a in self.additions)
        return float(4 * (len(self.trees) + 4) * EPSILON * size)

    def scores(self, X: Any) -> Floats:
        """Return one row of scores for each row of `X`."""
        cells = Cells(X, self.precision)
        scores = np.tile(self.constants, (cells.n_rows, 1))
        for tree, additions in zip(self.trees, self.additions, strict=True):
            scores += additions[tree.answers(cells).astype(np.intp)]
        return scores


@known_layout()
def check_booster(model: BaseEstimator) -> None:
    """Refuse a booster, fitted or not, whose score is not a plain sum over trees."""
    require_exactly(model, BOOSTERS)
    if type(model) is AdaBoostClassifier and model.estimator is not None:
        require_exactly(model.estimator, TREES)
    start = getattr(model, "init_", getattr(model, "init", None))
    if not (start in (None, "zero") or _gives_priors(start)):
        refuse_unknown_settings(start)
        raise NotApplicableError(
            f"This booster starts from a {type(start).__name__}, whose own complexity is not "
            "counted. Use init=None or init='zero', or method='holdout'."
        )
    by_histogram = type(model) is HistGradientBoostingClassifier
    if by_histogram and hasattr(model, "classes_") and np.any(model.is_categorical_):
        raise NotApplicableError(
            "This booster splits on sets of categories, which are not counted. Put a "
            "OneHotEncoder in front of it, or use method='holdout'."
        )


@known_layout()
def read_booster(model: BaseEstimator, X: Any) -> tuple[Ensemble, Decisions]:
    """Describe a fitted booster, and confirm the description on the rows `X`.

    Only the trees that were kept are read, so early stopping needs no care.
    """
    check_booster(model)
    classes = single_labels(model)
    n_scores = 1 if len(classes) == 2 else len(classes)
    if type(model) is AdaBoostClassifier:
        ensemble = _votes(model, classes)
    elif type(model) is GradientBoostingClassifier:
        for member in model.estimators_.flat:
            require_exactly(member, {DecisionTreeRegressor})
        trees = [nodes_of(member) for member in model.estimators_.flat]
        constants = model._raw_predict_init(np.zeros((1, model.n_features_in_), np.float32))[0]
        ensemble = _sums(trees, model.learning_rate, constants, classes)
    else:
        members = [member for row in model._predictors for member in row]
        trees = [_histogram_tree(known_nodes(member.nodes, model)) for member in members]
        ensemble = _sums(trees, 1, model._baseline_prediction.ravel(), classes)
        ensemble = replace(ensemble, precision=np.float64)
    if len(ensemble.constants) != n_scores:
        raise not_reproduced(model)
    decisions = Decisions.of_scores(ensemble.scores(X), ensemble.rounding, classes)
    return ensemble, decisions.confirmed(model, X)


def is_over_stumps(model: BaseEstimator) -> bool:
    """Say whether a model, fitted or not, is a booster whose settings allow one split a tree."""
    if type(model) not in BOOSTERS:
        return False
    member = model.estimator if type(model) is AdaBoostClassifier else model
    limits = getattr(member, "max_depth", None), getattr(member, "max_leaf_nodes", None)
    return member is None or limits[0] == 1 or limits[1] == 2


def stump_weight(ensemble: Ensemble) -> float:
    """Write the one score as a sum of multiples of stumps with values -1 and 1, and size it.

    The constant is such a stump too. Equal splits are joined first, since they may cancel.
    """
    constant, slopes = float(ensemble.constants[0]), defaultdict[Any, float](float)
    for tree, additions in zip(ensemble.trees, ensemble.additions, strict=True):
        if tree.n_leaves > 2:
            raise NotApplicableError(
                "This booster holds a tree with more than one split. Use method='vc'."
            )
        leaves = [tree.left[0], tree.right[0]] if tree.splits else [0, 0]
        left, right = additions[tree.values[leaves].astype(np.intp), 0]
        constant += (left + right) / 2
        slopes[tree.test(0)] += (right - left) / 2
    return abs(constant) + sum(map(abs, slopes.values()))


def _gives_priors(start: Any) -> bool:
    return is_exactly(start, {DummyClassifier}) and start.strategy == "prior"


def _votes(model: BaseEstimator, classes: NDArray[Any]) -> Ensemble:
    """Read AdaBoost. A tree that was chosen in several rounds is one voter."""
    ballots = np.array([[-1.0], [1.0]]) if len(classes) == 2 else np.eye(len(classes))
    trees, weights = {}, defaultdict[Any, float](float)
    for member, weight in zip(model.estimators_, model.estimator_weights_, strict=False):
        require_exactly(member, TREES)
        if not np.array_equal(member.classes_, classes):
            raise not_reproduced(model)
        tree = nodes_of(member)
        key = tuple(part.tobytes() for part in vars(tree).values())
        trees[key] = tree
        weights[key] += weight
    return Ensemble(
        trees=list(trees.values()),
        additions=[weight * ballots for weight in weights.values()],
        constants=np.zeros(ballots.shape[1]),
        classes=classes,
        votes=True,
    )


def _sums(trees: list[Tree], rate: float, constants: Floats, classes: NDArray[Any]) -> Ensemble:
    """Read gradient boosting, whose trees serve the scores in turn."""
    scores = np.eye(len(constants))
    return Ensemble(
        trees=[replace(tree, values=np.arange(len(tree.values), dtype=float)) for tree in trees],
        additions=[np.outer(rate * t.values, scores[i % len(scores)]) for i, t in enumerate(trees)],
        constants=np.asarray(constants, dtype=np.float64),
        classes=classes,
        votes=False,
    )


def _histogram_tree(nodes: NDArray[Any]) -> Tree:
    return Tree(
        left=np.where(nodes["is_leaf"], -1, nodes["left"].astype(np.intp)),
        right=nodes["right"].astype(np.intp),
        features=nodes["feature_idx"],
        thresholds=nodes["num_threshold"],
        missing_go_left=nodes["missing_go_to_left"].astype(bool),
        values=nodes["value"],
    )
