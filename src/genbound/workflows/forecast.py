"""What a certificate's bound would be with other numbers of rows, or at another delta.

These are forecasts for planning and plots. They certify nothing.
"""

import math

from genbound.results.certificate import Certificate
from genbound.results.text import number_toward
from genbound.routes.registry import ROUTES
from genbound.workflows.settlement import settle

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
