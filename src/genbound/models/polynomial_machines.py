"""A plain description of a support vector classifier with a linear or polynomial kernel."""

from dataclasses import astuple
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import gen_batches

from genbound.models.arrays import EPSILON, dense
from genbound.models.kinds import SVCS, require_exactly
from genbound.models.machines import libsvm_terms
from genbound.models.verdicts import Verdicts, known_layout, single_labels
from genbound.results.errors import NotApplicableError
from genbound.results.types import Floats

_MOST_KERNEL_ENTRIES = 4_000_000


def vet_polynomial(model: BaseEstimator) -> None:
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
def read_polynomial(model: BaseEstimator, X: Any) -> tuple[int, Verdicts]:
    """Return the kernel's degree, and confirm the support vectors on the rows `X`."""
    vet_polynomial(model)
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
        blocks.append(astuple(Verdicts.of_duels(scores, rounding, classes)))
    verdicts = Verdicts(*map(np.concatenate, zip(*blocks, strict=True)))
    return int(degree), verdicts.confirmed(model, X)


def _by_pair(model: BaseEstimator) -> tuple[Floats, Floats]:
    """Return a column of duals and an intercept for each pair. Positive means its second class."""
    terms = list(libsvm_terms(model))
    duals = np.zeros((model.support_vectors_.shape[0], len(terms)))
    for pair, (vectors, values, _) in enumerate(terms):
        duals[vectors, pair] = values
    return duals, np.array([intercept for _, _, intercept in terms])
