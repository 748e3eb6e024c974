"""What the growth routes share: the hypergeometric bound, and a route for each kind of model."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from sklearn.base import BaseEstimator

from genbound.bounds import hypergeometric_growth
from genbound.results.assumption import Assumption
from genbound.results.text import number_toward
from genbound.routes import fitted_preprocessing
from genbound.routes.all_rows import (
    Errors,
    Frozen,
    Seen,
    Trainer,
    confirmed,
    errors_in_words,
    resized,
)
from genbound.routes.route import FittedJob, Route, as_planned

THEOREM = "the hypergeometric growth bound (Leboeuf, LeBlanc and Marchand)"
# The proof's second sample. This size is near the best whether errors are rare or common.
GHOSTS_PER_ROW = 8
# Covers the rounding of a sum of a few logarithms.
OUTWARD = 1 + 1e-12

EXACT_SUMS = Assumption(
    "exact-sums",
    "assumed",
    "The class is counted in exact arithmetic. Evidence rows within the last step's rounding of a "
    "boundary count as errors, and that rounding decides no larger share of new cases. Rounding "
    "in the preprocessing changes no prediction.",
)


class Member(Errors, fitted_preprocessing.Sizes):
    """The errors of a model, and what places it in a class that is counted."""

    n_classes: int


_M = TypeVar("_M", bound=Member)


def n_points(n_evidence: int) -> int:
    """Return the number of points at which a growth function is needed."""
    return (1 + GHOSTS_PER_ROW) * n_evidence


def growth_bound(evidence: Errors, log_growth: float, delta: float) -> float:
    """Bound the error rate of any member of a class with this growth at `n_points`."""
    k, n = evidence["n_errors"], evidence["n_evidence"]
    n_ghost = GHOSTS_PER_ROW * n
    return float(hypergeometric_growth(k, n, log_growth=log_growth, delta=delta, n_ghost=n_ghost))


def growth_terms(evidence: Errors, log_growth: float) -> dict[str, float]:
    """Name the numbers that make up `growth_bound`."""
    return {"observed": evidence["n_errors"] / evidence["n_evidence"], "log_growth": log_growth}


def growth_in_words(evidence: Errors, what: str, log_growth: float) -> tuple[str, ...]:
    """Put the evidence about a member of the class `what` into sentences."""
    return (
        errors_in_words(evidence),
        f"The bound holds at once for all {what}. They label any "
        f"{n_points(evidence['n_evidence']):,} rows (the evidence and the proof's second sample) "
        f"in at most exp({number_toward(log_growth, 1, digits=4)}) ways.",
    )


def growth_route(
    name: str,
    *,
    covers: str,
    recognises: Callable[[BaseEstimator], bool],
    trainer: Trainer,
    read: Callable[[Seen, FittedJob], _M],
    sizes: Callable[[_M], Mapping[str, float]],
    log_growth: Callable[[_M, int], float],
    members: Callable[[_M], str],
) -> Route[Frozen, Frozen, _M]:
    """Return the route for a class, from weights for its `sizes` and words for its `members`."""

    def measure(job: FittedJob, plan: Frozen) -> Mapping[str, object]:
        return {**read(trainer.seen(job, plan), job), **confirmed(job, plan)}

    def counted(evidence: _M) -> float:
        n = n_points(evidence["n_evidence"])
        log_preprocessings = fitted_preprocessing.log_preprocessings(evidence, n)
        return (log_growth(evidence, n) + log_preprocessings) * OUTWARD

    def explain(evidence: _M) -> tuple[str, ...]:
        words = growth_in_words(evidence, members(evidence), counted(evidence))
        return (*words, *fitted_preprocessing.in_words(evidence))

    return Route(
        name=name,
        method="vc",
        theorem=THEOREM,
        covers=covers,
        recognises=recognises,
        train=trainer.train,
        accept=trainer.accept,
        choose=as_planned,
        measure=measure,
        bound=lambda evidence, *, delta: growth_bound(evidence, counted(evidence), delta),
        check_fitted=trainer.check_fitted,
        choices=lambda evidence: {**sizes(evidence), **fitted_preprocessing.choices(evidence)},
        explain=explain,
        terms=lambda evidence: growth_terms(evidence, counted(evidence)),
        resized=resized,
    )
