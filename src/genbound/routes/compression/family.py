"""What the compression routes share: rebuilding a model, and the preferent bound's weights."""

import copy
from collections import Counter
from dataclasses import dataclass
from typing import Any, TypedDict, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from genbound.bounds import preferent_compression
from genbound.bounds._preferent import best_weight_position
from genbound.data.frames import indexable
from genbound.data.split import Rows
from genbound.learners._scheme import compressed, rebuild
from genbound.models.adapters.base import fresh
from genbound.models.adapters.scikit_learn import refuse_memory
from genbound.models.fitting import explained_refusals, transformed
from genbound.models.parts import already_fitted, describe, parts, preprocessing_and_last
from genbound.models.preprocessing import refuse_fitted_preprocessing
from genbound.models.schemes import same_state
from genbound.results.assumption import Assumption
from genbound.results.errors import NotApplicableError
from genbound.results.text import counted
from genbound.routes.route import Counted, FittedJob, scaled

# Compressing some rows, and rebuilding a scheme's model from the kept ones alone.

REBUILT = Assumption(
    "rebuilt-model",
    "enforced",
    "The model was rebuilt by a fresh copy of the scheme, which was given the kept rows only.",
)
REPRODUCED = Assumption(
    "rebuilt-model",
    "checked",
    "A clone of the scheme, given the kept rows only, rebuilt exactly this model.",
)


@dataclass(frozen=True)
class Rebuilt:
    """A fitted scheme, the rows that it was rebuilt from, and its message if it takes one."""

    model: BaseEstimator
    kept: NDArray[np.bool_]
    message: bytes | None


def rebuilt(scheme: BaseEstimator, rows: Rows) -> Rebuilt:
    """Let one copy of a scheme choose among the rows, and fit another from its choice."""
    # Copied first and in depth, so that nothing that `compress` changes can reach it.
    twin = fresh(scheme)
    with explained_refusals(scheme, f"compress {counted(len(rows), 'row')}"):
        positions, message = compressed(fresh(scheme), rows.X, rows.y)
    kept = np.zeros(len(rows), dtype=bool)
    kept[positions] = True
    return Rebuilt(fitted_from(twin, rows[kept], message), kept, message)


def fitted_from(twin: BaseEstimator, kept: Rows, message: bytes | None = None) -> BaseEstimator:
    """Have an unfitted scheme reconstruct its model."""
    with explained_refusals(twin, f"be rebuilt from {counted(len(kept), 'row')}"):
        rebuild(twin, kept.X, kept.y, message)
    return twin


def rebuilt_again(job: FittedJob) -> Rebuilt:
    """Compress and rebuild a fitted model's last step, on the design rows and then the evidence."""
    preprocessing, last = preprocessing_and_last(job.model)
    rows = job.design + job.evidence
    with explained_refusals(job.model, "read some of the rows"):
        X = indexable(transformed(preprocessing, rows.X))
    return rebuilt(last, Rows(X, rows.y, np.arange(len(rows))))


def reproduced(job: FittedJob) -> Rebuilt:
    """Rebuild a model that was fitted elsewhere, and refuse it unless the result is the same."""
    refuse_fitted_preprocessing(job.model)
    last = preprocessing_and_last(job.model)[1]
    for part in parts(last):
        # Cloning leaves such a part as it is, so it would be reproduced whatever it had seen.
        if (fitted := already_fitted(part)) is not None:
            raise NotApplicableError(
                f"A fitted {type(fitted).__name__} inside this {describe(last)} cannot be rebuilt "
                "from the kept rows, so it may have seen the others. Make it an ordinary step, or "
                "pass unseen rows to certify_heldout."
            )
    refuse_memory(last)
    again = rebuilt_again(job)
    if not same_state(last, again.model):
        raise NotApplicableError(
            f"Compressing these rows and rebuilding does not give this {describe(job.model)}. It "
            "must have been fitted on exactly these rows, in this order, with every random_state "
            "set to a number, and not changed since. Or pass it to certify, which trains a copy."
        )
    return again


# The weights of the preferent compression bound, placed by a guess made on design rows.

# Without uniform weight, a compression far from the guess would give a vacuous bound.
_UNIFORM_SHARE = 0.2


class Weights(TypedDict):
    """The bound's weights, as pairs of a position and its weight, and the share spread evenly."""

    weights: list[list[Any]]
    uniform_share: float


class Compression(Counted):
    """The number of evidence rows in a compression."""

    n_compression: int


class Weighted(Weights, Compression):
    """All that the preferent compression bound reads."""


_W = TypeVar("_W", bound=Weighted)


def guessed_weights(guess: int | None, n: int, delta: float) -> Weights:
    """Return weights that favour compressions of about the guessed size.

    Without a guess the weights are uniform.
    """
    if guess is None:
        return {"weights": [], "uniform_share": 1.0}
    sizes = (guess // 2, guess, 2 * guess + 1)
    votes = Counter(best_weight_position(size, n, delta=delta) for size in sizes)
    each = (1 - _UNIFORM_SHARE) / len(sizes)
    return {
        "weights": [[m, count * each] for m, count in sorted(votes.items())],
        "uniform_share": _UNIFORM_SHARE,
    }


def weighted_bound(evidence: Weighted, *, delta: float) -> float:
    """Bound the failure rate from the size of the compression and the weights."""
    return float(
        preferent_compression(
            evidence["n_compression"],
            evidence["n_evidence"],
            delta=delta,
            weights=dict(evidence["weights"]),
            uniform_share=evidence["uniform_share"],
        )
    )


def compression_terms(evidence: Weighted) -> dict[str, float]:
    """Name the numbers that make up `weighted_bound`."""
    k = evidence["n_compression"]
    return {"observed": k / evidence["n_evidence"], "n_compression": k}


def resized_compression(evidence: _W, n: int) -> _W:
    """Forecast a compression that keeps its share of the rows."""
    weights: dict[int, float] = {}
    for m, weight in evidence["weights"]:
        position = m * n // evidence["n_evidence"]
        weights[position] = weights.get(position, 0) + weight
    grown = copy.copy(evidence)
    grown["n_evidence"], grown["n_compression"] = n, scaled(evidence["n_compression"], evidence, n)
    grown["weights"] = [[position, weight] for position, weight in weights.items()]
    return grown
