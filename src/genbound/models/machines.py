"""A plain description of a fitted linear or kernel machine: its scores, and what they decide."""

import copy
from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace
from itertools import combinations
from math import comb
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.svm import SVR, LinearSVR
from sklearn.utils import gen_batches

from genbound.models.arrays import EPSILON, dense, refuse_split_cells
from genbound.models.decisions import (
    Decisions,
    known_layout,
    not_reproduced,
    own_predictions,
    single_labels,
)
from genbound.models.kernels import Kernel, Score, summed
from genbound.models.kinds import SVCS, is_exactly, require_exactly
from genbound.models.linear import is_linear, read_linear
from genbound.results.errors import NotApplicableError
from genbound.results.types import Floats

_N_CONFIRMED_ROWS = 256
_MOST_KERNEL_ENTRIES = 4_000_000


@dataclass(frozen=True)
class Machine:
    """The scores of a classifier, or the one score of a regressor, whose `classes` are empty.

    With `by_pairs` there is a score for each of `pairs`, and a positive one is a vote for the
    second class. Otherwise there is one for each class, and the largest wins. In both cases a
    class that wins all its duels is the prediction.
    """

    classes: NDArray[Any]
    scores: tuple[Score, ...]
    by_pairs: bool

    @property
    def kernel(self) -> Kernel:
        return self.scores[0].kernel

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.classes)), 2))

    def duels(self) -> Iterator[Score]:
        """Yield for each of `pairs` the score that is positive where the second class wins."""
        if self.by_pairs:
            yield from self.scores
            return
        for i, j in self.pairs:
            first, second = self.scores[i], self.scores[j]
            yield replace(
                first,
                centres=second.centres - first.centres,
                intercept=second.intercept - first.intercept,
                weight_error=first.weight_error + second.weight_error,
                intercept_error=first.intercept_error + second.intercept_error,
            )


def is_machine(model: BaseEstimator) -> bool:
    """Say whether a model, fitted or not, is a linear or kernel classifier that can be read."""
    return is_linear(model) or is_exactly(model, SVCS)


def uses_libsvm(model: BaseEstimator) -> bool:
    """Say whether a model is a weighted sum of kernel values, one for each support vector."""
    return is_exactly(model, {*SVCS, SVR})


def check_kernel(model: BaseEstimator) -> None:
    """Refuse a kernel that is not known to be an inner product."""
    if not uses_libsvm(model):
        return
    if callable(model.kernel) or model.kernel in {"precomputed", "sigmoid"}:
        kernel = "A kernel function" if callable(model.kernel) else f"The {model.kernel} kernel"
        remedy = "kernel='rbf', 'poly' or 'linear'"
    elif model.kernel == "poly" and isinstance(model.coef0, Real) and model.coef0 < 0:
        kernel, remedy = "A polynomial kernel with a negative coef0", "a coef0 of 0 or more"
    else:
        return
    raise NotApplicableError(
        f"{kernel} need not be positive semi-definite, so the model may have no norm and no "
        f"margin. Use {remedy}, or method='holdout'."
    )


def reads_gamma(model: BaseEstimator) -> bool:
    """Say whether a model computes its kernel's width from the rows that it is trained on."""
    return uses_libsvm(model) and model.kernel != "linear" and model.gamma == "scale"


def check_fitted_kernel(model: BaseEstimator) -> None:
    """Do as `check_kernel`, and refuse a kernel that was computed from the training rows."""
    check_kernel(model)
    if reads_gamma(model):
        raise NotApplicableError(
            "With gamma='scale' the kernel depends on the rows that would serve as evidence. "
            "Train with a number that was not taken from these rows, or pass the unfitted "
            "estimator to certify, which takes it from separate design rows."
        )


def scale_gamma(X: Any) -> float:
    """Return the number that `gamma='scale'` stands for on these rows."""
    variance = X.multiply(X).mean() - X.mean() ** 2 if sparse.issparse(X) else X.var()
    return float(1 / (X.shape[1] * variance)) if variance > 0 else 1.0


@known_layout()
def read_machine(model: BaseEstimator, X: Any) -> Machine:
    """Describe a fitted machine, and confirm the description on rows of `X`.

    >>> from sklearn.svm import SVC
    >>> X = np.array([[0.0], [1.0], [2.0]])
    >>> machine = read_machine(SVC(gamma=2).fit(X, ["a", "b", "c"]), X)
    >>> machine.kernel.gamma, machine.pairs
    (2.0, [(0, 1), (0, 2), (1, 2)])
    """
    refuse_split_cells(X)
    if uses_libsvm(model):
        scores = _libsvm_scores(model)
    elif is_exactly(model, {LinearSVR}):
        weights = dense(model.coef_)[None]
        scores = [summed(Kernel(), weights, np.ones(1), dense(model.intercept_).item())]
    else:
        linear = read_linear(model, X)
        errors = zip(
            np.linalg.norm(linear.weight_errors, axis=1), linear.intercept_errors, strict=True
        )
        scores = [
            Score(Kernel(), weights[None], np.ones(1), intercept, *error)
            for weights, intercept, error in zip(
                linear.weights, linear.intercepts, errors, strict=True
            )
        ]
        return Machine(linear.classes, tuple(scores), by_pairs=len(scores) == 1)
    _confirm(model, scores, X[:_N_CONFIRMED_ROWS])
    return Machine(np.asarray(getattr(model, "classes_", [])), tuple(scores), by_pairs=True)


def libsvm_terms(model: BaseEstimator) -> Iterator[tuple[NDArray[np.intp], Floats, float]]:
    """Yield for each score the numbers of its support vectors, their duals, and its intercept."""
    if hasattr(model, "classes_") and len(model.intercept_) != comb(len(model.classes_), 2):
        raise NotApplicableError(
            f"This {type(model).__name__} has no scores for some class, as happens when all its "
            "rows have a sample weight of 0. Train it again with a positive weight for each class."
        )
    duals = dense(model.dual_coef_)
    if len(model.intercept_) == 1:
        yield np.arange(duals.size), duals.ravel(), float(model.intercept_[0])
        return
    own = np.split(np.arange(duals.shape[1]), np.cumsum(model.n_support_)[:-1])
    for (i, j), intercept in zip(combinations(range(len(own)), 2), model.intercept_, strict=True):
        # With several classes, libsvm's scores are positive for the first of a pair.
        signed = -np.concatenate([duals[j - 1, own[i]], duals[i, own[j]]])
        yield np.concatenate([own[i], own[j]])[signed != 0], signed[signed != 0], -float(intercept)


def _libsvm_scores(model: BaseEstimator) -> list[Score]:
    check_fitted_kernel(model)
    vectors = model.support_vectors_
    vectors = sparse.csr_matrix(vectors) if sparse.issparse(vectors) else vectors
    refuse_split_cells(vectors)
    kernel = Kernel()
    if model.kernel != "linear":
        gamma = 1 / vectors.shape[1] if model.gamma == "auto" else float(model.gamma)
        powers = (float(model.coef0), int(model.degree)) if model.kernel == "poly" else ()
        kernel = Kernel(model.kernel, gamma, *powers)
    return [summed(kernel, vectors[i], duals, b) for i, duals, b in libsvm_terms(model)]


def _confirm(model: BaseEstimator, scores: list[Score], X: Any) -> None:
    """Compare the scores with those from which the model predicts."""
    if not X.shape[0]:
        return
    if hasattr(model, "classes_"):
        by_pairs = copy.copy(model).set_params(decision_function_shape="ovo")
        own = own_predictions(by_pairs, X, "decision_function") * (1 if len(scores) == 1 else -1)
    else:
        own = own_predictions(model, X)
    own, lengths = own.reshape(X.shape[0], -1), scores[0].kernel.lengths(X)
    for score, values in zip(scores, own.T, strict=True):
        allowed = score.rounding(X) + score.model_rounding(lengths)
        if not (np.abs(score.products(X) + score.intercept - values) <= allowed).all():
            raise not_reproduced(model)
    if hasattr(model, "classes_"):
        # Breaking ties in another way never unseats a class that wins all its duels.
        by_vote = copy.copy(model).set_params(break_ties=False)
        Decisions.of_duels(own, 0, model.classes_).confirmed(by_vote, X)


def check_polynomial(model: BaseEstimator) -> None:
    """Refuse a machine, fitted or not, that is not a plain vote among polynomials' signs."""
    require_exactly(model, SVCS)
    if model.kernel not in ("linear", "poly"):
        raise NotApplicableError(
            "Only the linear and polynomial kernels give a class of finite VC dimension that "
            "genbound knows. Use one of them, or method='compression' or 'pac-bayes'."
        )
    if model.break_ties:
        raise NotApplicableError(
            "With break_ties=True the sizes of the scores matter, not only their signs. Use "
            "break_ties=False, or method='holdout'."
        )


@known_layout()
def read_polynomial(model: BaseEstimator, X: Any) -> tuple[int, Decisions]:
    """Return the kernel's degree, and confirm the support vectors on the rows `X`."""
    check_polynomial(model)
    classes = single_labels(model)
    linear = model.kernel == "linear"
    degree, gamma, offset = (1, 1, 0) if linear else (model.degree, model._gamma, model.coef0)
    vectors, (duals, intercepts) = model.support_vectors_, _by_pair(model)
    relative = (degree * (vectors.shape[1] + 4) + len(duals) + 2) * EPSILON
    blocks = []
    for block in gen_batches(X.shape[0], max(1, _MOST_KERNEL_ENTRIES // len(duals))):
        scores = (gamma * dense(X[block] @ vectors.T) + offset) ** degree @ duals + intercepts
        sizes = (gamma * dense(abs(X[block]) @ abs(vectors).T) + abs(offset)) ** degree
        rounding = relative * (sizes @ np.abs(duals) + np.abs(intercepts))
        blocks.append(astuple(Decisions.of_duels(scores, rounding, classes)))
    decisions = Decisions(*map(np.concatenate, zip(*blocks, strict=True)))
    return int(degree), decisions.confirmed(model, X)


def _by_pair(model: BaseEstimator) -> tuple[Floats, Floats]:
    """Return a column of duals and an intercept for each pair. Positive means its second class."""
    terms = list(libsvm_terms(model))
    duals = np.zeros((model.support_vectors_.shape[0], len(terms)))
    for pair, (vectors, values, _) in enumerate(terms):
        duals[vectors, pair] = values
    return duals, np.array([intercept for _, _, intercept in terms])
