"""Putting a route's finding into a certificate."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from genbound.data.doubts import with_doubts
from genbound.data.sample import Sample
from genbound.data.split import Rows
from genbound.results.assumption import Assumption
from genbound.results.certificate import Call, Certificate
from genbound.results.loss import Loss
from genbound.routes.inequalities import THEOREMS
from genbound.routes.route import Finding, Route
from genbound.routes.scoring import n_clipped, unit_losses
from genbound.workflows import caveats, forecast
from genbound.workflows.request import Request
from genbound.workflows.settlement import settle


def issue(
    route: Route,
    finding: Finding,
    request: Request,
    loss: Loss,
    *,
    call: Call,
    n_rows: int,
    n_evidence: int,
    n_trained: int | None = None,
    model_name: str,
    labels: NDArray[Any] | None,
    findings: Sequence[str],
    assumptions: Sequence[Assumption],
) -> Certificate:
    """Settle the evidence, and add what the workflow has to say to what the route says."""
    evidence = finding.evidence
    settled = settle(route, evidence, loss, delta=request.delta, n_candidates=request.n_candidates)
    terms = {name: float(value) for name, value in route.terms(evidence).items()}
    terms["observed"] *= loss.loss_max
    notes = [*finding.notes]
    if labels is not None and loss.name == "zero-one":
        notes += caveats.class_notes(finding.model, labels, settled.bound, loss)
    certificate = Certificate(
        bound=settled.bound,
        loss=loss,
        class_claims=settled.class_claims,
        call=call,
        method=route.method,
        route=route.name,
        theorem=THEOREMS.get(evidence.get("inequality", ""), route.theorem),
        n_rows=n_rows,
        n_evidence=n_evidence,
        n_trained=n_trained,
        evidence=evidence,
        terms=terms,
        findings=(*findings, *route.explain(evidence)),
        assumptions=(*caveats.shared_assumptions(request), *assumptions, *finding.assumptions),
        ledger=settled.ledger,
        n_candidates=request.n_candidates,
        notes=tuple(notes),
        seed=request.seed,
        model_name=model_name,
        model=finding.model,
    )
    if certificate.vacuous:
        advice = forecast.advice(certificate, forecast.rows_needed(certificate))
        return replace(certificate, notes=(*notes, advice))
    return certificate


def checked(
    certificate: Certificate,
    sample: Sample,
    tested: Rows,
    predicted: NDArray[Any],
    loss: Loss,
    trained: Rows | None = None,
) -> Certificate:
    """Add what the predictions for the evidence rows show: clipped losses, and any doubts."""
    clipped = caveats.clipping_notes(loss, n_clipped(loss, tested.y, predicted), len(tested))
    return with_doubts(
        replace(certificate, notes=(*certificate.notes, *clipped)),
        sample,
        tested.positions,
        unit_losses(loss, tested.y, predicted),
        None if trained is None else trained.positions,
    )
