"""From evidence to the ledger and the bounds, for certifying, verifying and forecasting."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from fractions import Fraction

from genbound.results.certificate import Certificate
from genbound.results.claim import ClassClaim
from genbound.results.ledger import Ledger
from genbound.results.metric import Loss
from genbound.results.text import counted, number_toward, quoted
from genbound.routes import inequalities
from genbound.routes.registry import ROUTES
from genbound.routes.route import Evidence, Route

# From evidence to the ledger and the bounds. Issuing, verifying and forecasting all use this.

_ERROR_BOUND = "the error bound"
_DISAGREEMENT = "the disagreement with the refitted model"
# Entries of the evidence that count alternatives of which the best was kept.
_ALTERNATIVES = {
    "n_listed": "other listed candidate",
    "n_searched": "other searched setting",
    "n_routes": "other route",
}
# A bound above this share of the loss's range would be printed as all of it.
_NEARLY_ALL = 0.9999


@dataclass(frozen=True)
class Settlement:
    """The claims that hold together, and the shares of delta that pay for them."""

    ledger: Ledger
    bound: float
    class_claims: tuple[ClassClaim, ...]


def settle(
    route: Route, evidence: Evidence, loss: Loss, *, delta: float, n_candidates: int
) -> Settlement:
    """Share out `delta`, and compute every bound from the evidence alone."""
    ledger = Ledger.divide(delta, _weights(route, evidence, n_candidates))
    share = route.bound(evidence, delta=ledger[_ERROR_BOUND])
    if "transfer" in evidence:
        extra = inequalities.upper(evidence["transfer"], delta=ledger[_DISAGREEMENT])
        share = math.nextafter(share + extra, math.inf)
    if not share <= _NEARLY_ALL:
        bound = loss.loss_max
    else:
        bound = share if loss.loss_max == 1 else math.nextafter(share * loss.loss_max, math.inf)
    claims: list[ClassClaim] = []
    for purpose, score in _class_scores(evidence).items():
        if score.get("is_sensitivity"):
            # The positive class's recall is the first claim under another name.
            claims.append(replace(claims[0], measure="recall"))
            continue
        lower = max(0.0, math.nextafter(1 - inequalities.upper(score, delta=ledger[purpose]), -1))
        claims.append(
            ClassClaim(score["measure"], score["label"], lower, score["n_evidence"], loss.per_group)
        )
    return Settlement(ledger, bound, tuple(claims))


def _weights(route: Route, evidence: Evidence, n_candidates: int) -> dict[str, Fraction]:
    """Weigh each kind of claim equally, and each alternative as much as the one that was kept."""
    weights = {_ERROR_BOUND: Fraction(1)}
    scores = {k: s for k, s in _class_scores(evidence).items() if not s.get("is_sensitivity")}
    n_classes = Counter(score["measure"] for score in scores.values())
    weights |= {name: Fraction(1, n_classes[score["measure"]]) for name, score in scores.items()}
    if "transfer" in evidence:
        weights[_DISAGREEMENT] = Fraction(1)
    for choice, weight in route.choices(evidence).items():
        if weight < 1:
            weights[f"other values of {choice}"] = weights[_ERROR_BOUND] * (1 - Fraction(weight))
            weights[_ERROR_BOUND] *= Fraction(weight)
    counts = {noun: evidence.get(key, 1) for key, noun in _ALTERNATIVES.items()}
    for noun, count in {**counts, "other candidate": n_candidates}.items():
        if count > 1:
            weights[counted(count - 1, noun)] = sum(weights.values(), Fraction(0)) * (count - 1)
    return weights


def _class_scores(evidence: Evidence) -> dict[str, Evidence]:
    """Name each claim about a class. Two labels may be written alike, so a repeat is numbered."""
    named: dict[str, Evidence] = {}
    for score in evidence.get("classes", ()):
        name = f"{score['measure']} for {quoted(score['label'])}"
        named[f"{name} ({len(named)})" if name in named else name] = score
    return named


# What a certificate's bound would be with other numbers of rows, or at another delta.
#
# These are forecasts for planning and plots. They certify nothing.

_MOST_EVIDENCE = 10**9
_ROUGHLY = 1.03
# A bound is of use once it is within this share of the loss's range of what was observed.
_USEFUL_GAP = 0.1
# What these observe is not flattered by fitting. The others observe a loss on training rows.
_OUT_OF_SAMPLE = {
    *("holdout", "occam-candidates", "progressive", "pick-to-learn", "pac-bayes-forest"),
    *("compression-preferent", "compression-random-subset", "compression-svm"),
}


def bound_at(
    certificate: Certificate, *, n_rows: int | None = None, delta: float | None = None
) -> float:
    """Return the bound if the same model did as well on a table of `n_rows`."""
    route, evidence = ROUTES[certificate.route], certificate.evidence
    if n_rows is not None:
        n = round(evidence["n_evidence"] * n_rows / certificate.n_rows)
        evidence = route.resized(evidence, max(n, 1))
    level = certificate.delta if delta is None else delta
    n_candidates = certificate.n_candidates
    return settle(route, evidence, certificate.loss, delta=level, n_candidates=n_candidates).bound


def useful_bound(certificate: Certificate) -> float:
    """Return a bound that would be close enough to the observed risk to be of use."""
    return certificate.terms["observed"] + _USEFUL_GAP * certificate.loss.loss_max


def is_supported(certificate: Certificate) -> bool:
    """Say whether the observed risk may be expected on a larger table.

    A loss on training rows may be all memorising, unless the bound itself is near it.
    """
    near = certificate.bound <= useful_bound(certificate) and not certificate.vacuous
    return near or certificate.route in _OUT_OF_SAMPLE


def rows_needed(certificate: Certificate) -> int | None:
    """Return roughly the size of table that brings the bound down to `useful_bound`."""
    goal = useful_bound(certificate)
    most = _MOST_EVIDENCE * certificate.n_rows // certificate.evidence["n_evidence"]
    if goal >= certificate.loss.loss_max or bound_at(certificate, n_rows=most) > goal:
        return None
    few, enough = 1.0, float(most)
    while enough > few * _ROUGHLY:
        middle = math.sqrt(few * enough)
        reached = bound_at(certificate, n_rows=math.ceil(middle)) <= goal
        few, enough = (few, middle) if reached else (middle, enough)
    return int(number_toward(math.ceil(enough) * 1.0, 1, digits=2).replace(",", ""))


def advice(certificate: Certificate, n_rows: int | None) -> str:
    """Put the answer of `rows_needed` into words."""
    if n_rows is None:
        return "More rows alone would not make this bound useful for this model."
    if not is_supported(certificate):
        return (
            f"A model of this size needs roughly {n_rows:,} rows, or more, for a bound near its "
            "training loss. That loss may rise with more rows, so there is no forecast of the "
            "bound itself. A hold-out shows how well the model does."
        )
    goal = certificate.loss.written(useful_bound(certificate))
    return (
        f"If a model like this did as well on a larger table, the bound would fall to {goal} at "
        f"roughly {n_rows:,} rows."
    )
