"""What kind of claim each pure bound's number is, and how the calculator words it."""

import math
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from genbound.results.text import confidence, number_toward

_CAUTIONS = {
    "high-probability": "This holds if the theorem's conditions do. Nothing here checked them.",
    "expectation": "This holds only on average. It certifies no single trained model.",
    "upper": "No chance is involved. The number is an ingredient of a bound on a risk.",
    "setting": "This is a setting, and not a bound.",
}


class Claim(NamedTuple):
    """What a number is about, its kind, and the value or argument from which it says nothing."""

    subject: str
    kind: Literal["high-probability", "expectation", "upper", "setting"]
    top: float | str = math.inf


_ERROR_RATE = Claim("the error rate", "high-probability", 1)
_RISK = Claim("the risk", "high-probability", 1)
_SEED_AVERAGED = "the replace-one stability, averaged over seeds,"

# Each group is a heading in the help.
GROUPS: dict[str, dict[str, Claim]] = {
    "Unseen rows": {
        "binomial_upper": _ERROR_RATE,
        "hoeffding": _RISK,
        "chernoff": _RISK,
        "empirical_bernstein": _RISK,
        "betting": _RISK,
        "mixture_betting": _RISK,
        "progressive": _RISK._replace(subject="the average risk of the snapshots"),
        "disagreement_transfer": _RISK._replace(
            subject="if the first bound holds, the second classifier's error rate"
        ),
        "kl_upper": Claim("any rate within this divergence", "upper", 1),
    },
    "Complexity": {
        "finite_class": _RISK,
        "occam": _ERROR_RATE,
        "growth": _ERROR_RATE,
        "vc": _ERROR_RATE,
        "hypergeometric_growth": _ERROR_RATE,
        "hypergeometric_vc": _ERROR_RATE,
        "rademacher": _RISK,
        "radius_margin": _ERROR_RATE,
        "radius_margin_grid": _ERROR_RATE,
        "log_sauer": Claim("the logarithm of the growth function", "upper"),
        "massart": Claim("the Rademacher complexity", "upper", "radius"),
        "covering_rademacher": Claim("the Rademacher complexity", "upper", 1),
    },
    "Stability": {
        "stability": _RISK,
        "sgd_single_run": _RISK,
        "regularized_beta": Claim("the uniform stability", "upper"),
        "sgd_convex_beta": Claim(_SEED_AVERAGED, "expectation"),
        "sgd_nonconvex_beta": Claim(_SEED_AVERAGED, "expectation", 1),
        "stable_erm_excess": Claim("the excess risk", "expectation"),
        "oracle_excess": Claim("the excess risk", "expectation"),
        "best_lambda": Claim("the best penalty", "setting"),
    },
    "Compression": {
        "sample_compression": _ERROR_RATE,
        "compression_hoeffding": _RISK,
        "compression_realizable": _RISK,
        "compression_kl": _RISK,
        "stable_compression": _ERROR_RATE,
        "preferent_compression": _RISK._replace(subject="the failure rate"),
        "capped_compression": _RISK._replace(subject="the failure rate"),
    },
    "PAC-Bayes": {
        "pac_bayes_kl": _RISK._replace(subject="the risk of the randomised predictor"),
        "pac_bayes_margin": _ERROR_RATE,
        "tandem": _RISK._replace(subject="the error rate of the vote"),
    },
}


def stated(claim: Claim, value: float, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Say what a value means: its kind, whether it is vacuous, a sentence and a caution."""
    delta, log_delta = arguments.get("delta"), arguments.get("log_delta")
    kind = claim.kind if delta is None else "high-probability"
    top = arguments.get(claim.top if isinstance(claim.top, str) else "loss_max", claim.top)
    vacuous = value >= top
    number = number_toward(value, int(kind != "setting"))
    sentence = f"{claim.subject} is {'about' if kind == 'setting' else 'at most'} {number}."
    if kind == "high-probability":
        level = f"1 - exp({log_delta:.12g})" if delta is None else confidence(delta)
        sentence = f"with {level} confidence, {sentence}"
    elif kind == "expectation":
        sentence = f"in expectation, {sentence}"
    return {
        "bound": value,
        "kind": kind,
        "vacuous": vacuous,
        "delta": delta,
        "claim": sentence[0].upper() + sentence[1:],
        "caution": "This is vacuous: it would hold in any case." if vacuous else _CAUTIONS[kind],
    }
