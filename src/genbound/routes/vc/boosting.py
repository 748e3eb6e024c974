"""The growth bound for AdaBoost and gradient boosting."""

from typing import Any

from genbound.models.boosting import BOOSTERS, check_booster, read_booster
from genbound.results.text import counted
from genbound.routes import absorbing
from genbound.routes.all_rows import Seen
from genbound.routes.reader import Reader
from genbound.routes.route import Evidence, FittedJob, size_weight
from genbound.routes.vc import growth
from genbound.routes.vc.family import EXACT_SUMS, growth_route
from genbound.routes.vc.trees import leaves_in_words, leaves_paid


def _read(seen: Seen, job: FittedJob) -> dict[str, Any]:
    ensemble, decisions = read_booster(seen.last, seen.X)
    return {
        **seen.counts(decisions.errors(seen.y)),
        "n_classes": len(ensemble.classes),
        "votes": ensemble.votes,
        "n_rounds": ensemble.n_rounds,
        "n_leaves": max(tree.n_leaves for tree in ensemble.trees),
        **absorbing.threshold_sizes(seen.front, seen.X.shape[1], ensemble.features, seen.n_flags),
    }


def _sizes(evidence: Evidence) -> dict[str, float]:
    rounds = size_weight(evidence["n_rounds"], least=1)
    return {"the number of rounds": rounds, **leaves_paid(evidence)}


def _members(evidence: Evidence) -> str:
    kind = "weighted votes" if evidence["votes"] else "scores that are sums"
    trees = counted(evidence["n_rounds"], "tree")
    return f"{kind} of {trees} with at most {leaves_in_words(evidence)} each"


ROUTE = growth_route(
    "vc-boosting",
    covers="AdaBoost and gradient boosting over trees",
    recognises=lambda model: type(model) in BOOSTERS,
    reader=Reader(reading="thresholds", check=check_booster, read=_read, assumptions=(EXACT_SUMS,)),
    sizes=_sizes,
    log_growth=growth.ensemble,
    members=_members,
)
