"""The growth bound for linear and polynomial classifiers."""

import math

from sklearn.base import BaseEstimator

from genbound.complexity import Halfspaces
from genbound.models.kinds import SVCS
from genbound.models.linear import is_linear, read_linear
from genbound.models.machines import check_polynomial, read_polynomial
from genbound.results.text import counted
from genbound.routes import fitted_preprocessing
from genbound.routes.all_rows import Seen, Trainer
from genbound.routes.route import FittedJob
from genbound.routes.vc.family import EXACT_SUMS, Member, growth_route


class Evidence(Member):
    """Whether pairs of classes vote, or the largest score wins."""

    one_against_one: bool


def log_growth(evidence: Evidence, n: int) -> float:
    """Count the largest of linear scores, or votes among pairs of classes."""
    width, n_classes = n_inputs(evidence, n), evidence["n_classes"]
    n_pairs = math.comb(n_classes, 2)
    by_pair = n_pairs * float(Halfspaces(width).log_growth(n))
    if n_classes == 2 or evidence["one_against_one"]:
        return by_pair
    # Taking one score from all of them changes no comparison, so that score can be 0.
    comparisons = Halfspaces((n_classes - 1) * (width + 1), intercept=False)
    return min(by_pair, float(comparisons.log_growth(n * n_pairs)))


def n_terms(evidence: Member) -> int:
    """Count the functions of the raw row that a linear model or a network reads."""
    return int(evidence.get("n_chosen", evidence["n_terms"]) + evidence.get("n_categories", 0))


def n_inputs(evidence: Member, n: int) -> int:
    """Count the monomials in the terms. On `n` points, no more than `n` of them are independent."""
    degree = evidence.get("degree", 1)
    return max(1, min(n, math.comb(n_terms(evidence) + degree, degree) - 1))


def inputs_in_words(evidence: Member) -> str:
    """Say what the scores are functions of."""
    terms, degree = counted(n_terms(evidence), "variable"), evidence.get("degree", 1)
    return terms if degree == 1 else f"the monomials of degree at most {degree} in {terms}"


def _check(model: BaseEstimator) -> None:
    if type(model) in SVCS:
        check_polynomial(model)


def _read(seen: Seen, job: FittedJob) -> Evidence:
    sizes = fitted_preprocessing.sum_sizes(seen.preprocessing, seen.X.shape[1], job.evidence.X)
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
    trainer=Trainer(reading="sums", check=_check, assumptions=(EXACT_SUMS,)),
    read=_read,
    sizes=lambda evidence: {},
    log_growth=log_growth,
    members=lambda evidence: f"classifiers that are linear in {inputs_in_words(evidence)}",
)
