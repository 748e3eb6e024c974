"""The growth bound for linear and polynomial classifiers."""

from typing import Any

from sklearn.base import BaseEstimator

from genbound.models.kinds import SVCS
from genbound.models.linear import is_linear, read_linear
from genbound.models.machines import check_polynomial, read_polynomial
from genbound.results.text import counted
from genbound.routes import absorbing
from genbound.routes.all_rows import Seen
from genbound.routes.reader import Reader
from genbound.routes.route import Evidence, FittedJob
from genbound.routes.vc import growth
from genbound.routes.vc.family import EXACT_SUMS, growth_route


def inputs_in_words(evidence: Evidence) -> str:
    """Say what the scores are functions of."""
    terms, degree = counted(growth.n_terms(evidence), "variable"), evidence.get("degree", 1)
    return terms if degree == 1 else f"the monomials of degree at most {degree} in {terms}"


def _check(model: BaseEstimator) -> None:
    if type(model) in SVCS:
        check_polynomial(model)


def _read(seen: Seen, job: FittedJob) -> dict[str, Any]:
    sizes = absorbing.sum_sizes(seen.front, seen.X.shape[1], job.evidence.X)
    n_classes = len(seen.last.classes_)
    if is_linear(seen.last) and (n_classes == 2 or type(seen.last) not in SVCS):
        errors = read_linear(seen.last, seen.X).errors(seen.X, seen.y)
    else:
        degree, decisions = read_polynomial(seen.last, seen.X)
        errors = decisions.errors(seen.y)
        if seen.last.kernel == "poly":
            sizes["degree"] = max(degree, 1) * sizes.get("degree", 1)
    by_pair = type(seen.last) in SVCS
    return {**seen.counts(errors), "n_classes": n_classes, "one_against_one": by_pair, **sizes}


ROUTE = growth_route(
    "vc-linear",
    covers="linear classifiers, and support vector classifiers with a polynomial kernel",
    recognises=lambda model: is_linear(model) or (type(model) in SVCS and model.kernel == "poly"),
    reader=Reader(reading="sums", check=_check, read=_read, assumptions=(EXACT_SUMS,)),
    sizes=lambda evidence: {},
    log_growth=growth.linear,
    members=lambda evidence: f"classifiers that are linear in {inputs_in_words(evidence)}",
)
