"""Uniform stability of regularised learning with a convex loss."""

from functools import partial

from genbound.bounds import stability
from genbound.models.kinds import is_exactly
from genbound.models.stable import PENALISED, REGULARIZED
from genbound.routes.route import Evidence, Route
from genbound.routes.stability import procedure
from genbound.routes.stability.evidence import choices, explain, resized, risk, terms


def bound(evidence: Evidence, *, delta: float) -> float:
    n, beta = evidence["n_evidence"], evidence["beta"]
    return float(stability(risk(evidence), n, beta=beta, delta=delta))


ROUTE = Route(
    name="stability",
    method="stability",
    theorem="the uniform stability of regularised learning (Bousquet and Elisseeff)",
    covers=(
        "RegularizedClassifier and RegularizedRegressor from genbound.learners, and linear models "
        "with the same objective after a Normalizer"
    ),
    recognises=lambda model: is_exactly(model, {*REGULARIZED, *PENALISED}),
    run=procedure.run,
    run_fitted=partial(procedure.run_fitted, bound=bound),
    check_fitted=procedure.check_fitted,
    recount=procedure.recount,
    choices=choices,
    bound=bound,
    explain=explain,
    terms=terms,
    resized=resized,
    serves=lambda loss: loss.is_rate or loss.lipschitz is not None,
)
