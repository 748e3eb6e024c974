"""Finding the route that serves a method, a model and a request, or saying why none does."""

from sklearn.base import BaseEstimator

from genbound.models.kinds import refuse_unknown_settings
from genbound.models.pipelines import last_step
from genbound.results.errors import NotApplicableError
from genbound.results.loss import Loss
from genbound.results.text import quoted
from genbound.routes.occam.candidates import Candidates
from genbound.routes.registry import ROUTES
from genbound.routes.route import Breakdown, Route

_WAY_OUT = "Use method='holdout', which serves every model and every risk."
_FITTED_WAY_OUT = "Pass the unfitted estimator to certify, or unseen rows to certify_heldout."


def routes_of(method: str) -> list[Route]:
    """Return a method's routes."""
    return [route for route in ROUTES.values() if route.method == method]


def takes_anything(method: str) -> bool:
    """Say whether a method treats the model as a closed box."""
    return any(route.recognises(BaseEstimator()) for route in routes_of(method))


def find_route(
    method: str, model: BaseEstimator, loss: Loss, breakdown: Breakdown, *, fitted: bool = False
) -> Route:
    """Return the first of a method's routes that serves this model and this risk."""
    way_out = _FITTED_WAY_OUT if fitted else _WAY_OUT
    routes = [r for r in routes_of(method) if (r.run_fitted if fitted else r.run)]
    if not routes:
        raise NotApplicableError(
            f"The method {quoted(method)} has to train the model itself. {way_out}"
        )
    if type(model) is Candidates and method != "occam":
        raise NotApplicableError("A list of candidates is certified by method='occam' or 'auto'.")
    last = last_step(model)
    if not (recognising := [route for route in routes if route.recognises(last)]):
        refuse_unknown_settings(last)
        covered = "; ".join(dict.fromkeys(route.covers for route in routes))
        raise NotApplicableError(
            f"The method {quoted(method)} does not cover {type(last).__name__}. It covers these, "
            f"and no subclass of them: {covered}. {way_out}"
        )
    for route in recognising:
        if not (lack := unserved(route, loss, breakdown)):
            return route
    raise NotApplicableError(
        f"The method {quoted(method)} cannot serve {lack} for {type(last).__name__}. {way_out}"
    )


def unserved(route: Route, loss: Loss, breakdown: Breakdown) -> str | None:
    """Name a part of the request that a route cannot serve."""
    if loss.name not in route.losses:
        if loss.name == "miss":
            return "the miss rate of a regression (tolerance=)"
        return "an error rate" if loss.is_rate else f"a clipped {loss.name} loss (loss=)"
    asked = {
        "groups=": loss.per_group,
        "positive=": breakdown.positive is not None,
        "per_class=": breakdown.per_class,
        "inequality=": breakdown.inequality != "auto",
    }
    return None if route.breaks_down else " or ".join(n for n, on in asked.items() if on) or None
