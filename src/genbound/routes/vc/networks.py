"""The growth bound for a ReLU network."""

import math
from itertools import pairwise

from sklearn.neural_network import MLPClassifier

from genbound.complexity import ReLUNetworks
from genbound.models.networks import check_network, read_network
from genbound.routes import fitted_preprocessing
from genbound.routes.all_rows import Seen, Trainer
from genbound.routes.route import FittedJob, size_weight
from genbound.routes.vc.family import EXACT_SUMS, Member, growth_route
from genbound.routes.vc.linear import inputs_in_words, n_inputs


class Evidence(Member):
    """The widths of the hidden layers."""

    widths: list[int]


def log_growth(evidence: Evidence, n: int) -> float:
    """Count ReLU networks of these widths, with one output or one for each class."""
    widths, n_classes = [n_inputs(evidence, n), *evidence["widths"]], evidence["n_classes"]
    if n_classes == 2:
        return float(ReLUNetworks([*widths, 1]).log_growth(n))
    # Given the earlier signs, a unit's input, or the gap between two outputs, is a polynomial in
    # the weights so far. Its degree is the layer's depth.
    n_signs = [*evidence["widths"], math.comb(n_classes, 2)]
    log, n_weights = 0.0, 0
    for depth, (n_before, n_units) in enumerate(pairwise([*widths, n_classes]), 1):
        n_weights += (n_before + 1) * n_units
        n_polynomials = max(n * n_signs[depth - 1], n_weights)
        log += math.log(2) + n_weights * (1 + math.log(2 * depth * n_polynomials / n_weights))
    return log


def _read(seen: Seen, job: FittedJob) -> Evidence:
    widths, decisions = read_network(seen.last, seen.X)
    return {
        **seen.counts(decisions.errors(seen.y)),
        "n_classes": len(seen.last.classes_),
        "widths": widths,
        **fitted_preprocessing.sum_sizes(seen.preprocessing, seen.X.shape[1], job.evidence.X),
    }


def _sizes(evidence: Evidence) -> dict[str, float]:
    widths = evidence["widths"]
    each = math.prod(size_weight(width, least=1) for width in widths)
    return {"the layers' widths": size_weight(len(widths)) * each}


ROUTE = growth_route(
    "vc-network",
    covers="MLPClassifier with ReLU units",
    recognises=lambda model: type(model) is MLPClassifier,
    trainer=Trainer(reading="sums", check=check_network, assumptions=(EXACT_SUMS,)),
    read=_read,
    sizes=_sizes,
    log_growth=log_growth,
    members=lambda evidence: (
        f"ReLU networks with hidden widths {evidence['widths']} on {inputs_in_words(evidence)}"
    ),
)
