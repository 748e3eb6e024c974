"""The growth bound for a ReLU network."""

import math
from typing import Any

from sklearn.neural_network import MLPClassifier

from genbound.models.networks import check_network, read_network
from genbound.routes import absorbing
from genbound.routes.all_rows import Seen
from genbound.routes.reader import Reader
from genbound.routes.route import Evidence, FittedJob, size_weight
from genbound.routes.vc import growth
from genbound.routes.vc.family import EXACT_SUMS, growth_route
from genbound.routes.vc.linear import inputs_in_words


def _read(seen: Seen, job: FittedJob) -> dict[str, Any]:
    widths, decisions = read_network(seen.last, seen.X)
    return {
        **seen.counts(decisions.errors(seen.y)),
        "n_classes": len(seen.last.classes_),
        "widths": widths,
        **absorbing.sum_sizes(seen.front, seen.X.shape[1], job.evidence.X),
    }


def _sizes(evidence: Evidence) -> dict[str, float]:
    widths = evidence["widths"]
    each = math.prod(size_weight(width, least=1) for width in widths)
    return {"the layers' widths": size_weight(len(widths)) * each}


ROUTE = growth_route(
    "vc-network",
    covers="MLPClassifier with ReLU units",
    recognises=lambda model: type(model) is MLPClassifier,
    reader=Reader(reading="sums", check=check_network, read=_read, assumptions=(EXACT_SUMS,)),
    sizes=_sizes,
    log_growth=growth.network,
    members=lambda evidence: (
        f"ReLU networks with hidden widths {evidence['widths']} on {inputs_in_words(evidence)}"
    ),
)
