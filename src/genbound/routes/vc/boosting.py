"""The growth bound for AdaBoost and gradient boosting."""

from genbound.complexity import Boosted, BoostedTrees, Trees
from genbound.models.boosting import BOOSTERS, check_booster, read_booster
from genbound.results.text import counted
from genbound.routes import fitted_preprocessing
from genbound.routes.all_rows import Seen, Trainer
from genbound.routes.route import FittedJob, size_weight
from genbound.routes.vc.family import EXACT_SUMS, growth_route
from genbound.routes.vc.trees import OfTrees, leaves_in_words, leaves_paid, n_cuts


class Evidence(OfTrees):
    """The number of rounds, and whether the trees vote or add up scores."""

    votes: bool
    n_rounds: int


def log_growth(evidence: Evidence, n: int) -> float:
    """Count weighted votes of trees, or sums of trees with free values in their leaves."""
    member, n_rounds = _trees(evidence, n), evidence["n_rounds"]
    if evidence["votes"]:
        return float(Boosted(member, n_rounds).log_growth(n))
    sums = BoostedTrees(
        member.n_features, member.n_leaves, n_rounds, member.n_classes, missing=True
    )
    return float(sums.log_growth(n))


def _trees(evidence: Evidence, n: int) -> Trees:
    # `Trees` allows each feature 2n - 1 cuts, and its count does not ask what kind they are.
    n_features = (n_cuts(evidence, n) + 2 * n - 2) // (2 * n - 1)
    return Trees(n_features, evidence["n_leaves"], evidence["n_classes"], missing=True)


def _read(seen: Seen, job: FittedJob) -> Evidence:
    ensemble, decisions = read_booster(seen.last, seen.X)
    return {
        **seen.counts(decisions.errors(seen.y)),
        "n_classes": len(ensemble.classes),
        "votes": ensemble.votes,
        "n_rounds": ensemble.n_rounds,
        "n_leaves": max(tree.n_leaves for tree in ensemble.trees),
        **fitted_preprocessing.threshold_sizes(
            seen.preprocessing, seen.X.shape[1], ensemble.features, seen.n_flags
        ),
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
    trainer=Trainer(reading="thresholds", check=check_booster, assumptions=(EXACT_SUMS,)),
    read=_read,
    sizes=_sizes,
    log_growth=log_growth,
    members=_members,
)
