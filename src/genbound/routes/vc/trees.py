"""The growth bound for a decision tree."""

import math
from typing import Any

from genbound.models.kinds import TREES, require_exactly
from genbound.models.trees import read_tree
from genbound.routes import absorbing
from genbound.routes.all_rows import Seen
from genbound.routes.reader import Reader
from genbound.routes.route import Evidence, FittedJob, size_weight
from genbound.routes.vc import growth, splits
from genbound.routes.vc.family import growth_route, n_points


def leaves_paid(evidence: Evidence) -> dict[str, float]:
    """Weigh the number of leaves."""
    return {"the number of leaves": size_weight(evidence["n_leaves"], least=1)}


def leaves_in_words(evidence: Evidence) -> str:
    """Write the number of leaves with its noun."""
    return "1 leaf" if evidence["n_leaves"] == 1 else f"{evidence['n_leaves']:,} leaves"


def _read(seen: Seen, job: FittedJob) -> dict[str, Any]:
    tree, decisions = read_tree(seen.last, seen.X)
    used = tree.features[tree.splits]
    shared = {
        **seen.counts(decisions.errors(seen.y)),
        "n_classes": len(seen.last.classes_),
        "n_leaves": tree.n_leaves,
        **absorbing.threshold_sizes(seen.front, seen.X.shape[1], used, seen.n_flags),
    }
    return min(({**shared, **option} for option in splits.options(tree, seen)), key=_cost)


def _cost(evidence: Evidence) -> float:
    """Return what the splits take from the bound, which sees only the ratio of growth to delta."""
    log_growth = growth.tree(evidence, n_points(evidence["n_evidence"]))
    return log_growth - math.log(math.prod(splits.choices(evidence).values()))


ROUTE = growth_route(
    "vc-tree",
    covers="decision trees",
    recognises=lambda model: type(model) in TREES,
    reader=Reader(
        reading="thresholds", check=lambda last: require_exactly(last, TREES), read=_read
    ),
    sizes=lambda evidence: {**leaves_paid(evidence), **splits.choices(evidence)},
    log_growth=growth.tree,
    members=lambda e: f"trees of at most {leaves_in_words(e)}{splits.in_words(e)}",
)
