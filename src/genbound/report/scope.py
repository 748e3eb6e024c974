"""What a certificate does not say, for a reader who did not make it."""

from genbound.results.certificate import Certificate
from genbound.results.text import number_toward
from genbound.routes.registry import ROUTES

APART = (
    "Each method split the rows and trained a model of its own, so do not quote these bounds "
    "for the certified model."
)


def not_covered(certificate: Certificate) -> list[str]:
    """List the ways in which this claim is most easily over-read."""
    loss = certificate.loss
    unit = "group" if loss.per_group else "case"
    lines = [
        "Cases from another source: a later period, another site or device, or inputs chosen to "
        "fool the model.",
        f"Any single {unit} or subgroup. The bound is on an average, so a small subgroup, or a "
        f"short run of new {unit}s, can fare much worse.",
        "Any other model. Refitting this one, even on all the rows, or changing its "
        "threshold or preprocessing, voids the claim.",
        "Mistakes in the labels. The model is judged against the labels as they were recorded.",
    ]
    if loss.task == "classification":
        lines.append(
            "The model's scores or probabilities, or the cost of each kind of error."
            if certificate.class_claims
            else "Any one class. The model may miss most of a rare class and still meet the bound."
        )
    elif loss.tolerance is not None:
        lines.append("The size of a miss. An error beyond the tolerance may be of any size.")
    else:
        most = number_toward(loss.loss_max, -1, digits=15)
        lines.append(f"Losses above {most}. They count as {most}, so the full mean may be larger.")
    if loss.per_group:
        lines.append("The mean over cases. Each group counts once, however many cases it has.")
    if ROUTES[certificate.route].randomised:
        lines.append("One fixed answer for each case. The bound averages over the model's draws.")
    return lines
