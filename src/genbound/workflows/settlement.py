"""From evidence to the ledger and the bounds. Issuing, verifying and forecasting all use this."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from fractions import Fraction

from genbound.results.class_claim import ClassClaim
from genbound.results.ledger import Ledger
from genbound.results.loss import Loss
from genbound.results.text import counted, quoted
from genbound.routes import inequalities
from genbound.routes.route import Evidence, Route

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
