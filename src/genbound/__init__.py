"""Proven bounds on how wrong a model can be on data it has not seen."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from genbound.results.assumption import Assumption
from genbound.results.certificate import Certificate
from genbound.results.comparison import Comparison
from genbound.results.errors import InputError, NotApplicableError
from genbound.results.quantity import Quantity

if TYPE_CHECKING:
    from genbound import bounds, complexity, lab, learners, report
    from genbound.planning.plans import Plan, plan
    from genbound.runs.loading import load
    from genbound.runs.saving import save
    from genbound.runs.verification import Verification
    from genbound.runs.verifying import verify
    from genbound.workflows.certify import certify
    from genbound.workflows.compare import compare
    from genbound.workflows.estimators import CertifiedClassifier, CertifiedRegressor
    from genbound.workflows.fitted import certify_fitted
    from genbound.workflows.heldout import certify_heldout
    from genbound.workflows.predictions import certify_predictions
    from genbound.workflows.srm import minimize_bound

__version__ = "0.1.0"
__all__ = [
    "Assumption",
    "Certificate",
    "CertifiedClassifier",
    "CertifiedRegressor",
    "Comparison",
    "InputError",
    "NotApplicableError",
    "Plan",
    "Quantity",
    "Verification",
    "bounds",
    "certify",
    "certify_fitted",
    "certify_heldout",
    "certify_predictions",
    "compare",
    "complexity",
    "lab",
    "learners",
    "load",
    "minimize_bound",
    "plan",
    "report",
    "save",
    "verify",
]

# These load SciPy, scikit-learn and pandas, so they wait until they are asked for.
_PACKAGES = ("bounds", "complexity", "lab", "learners", "report")
_HOMES = {
    "CertifiedClassifier": "genbound.workflows.estimators",
    "CertifiedRegressor": "genbound.workflows.estimators",
    "Plan": "genbound.planning.plans",
    "Verification": "genbound.runs.verification",
    "certify": "genbound.workflows.certify",
    "certify_fitted": "genbound.workflows.fitted",
    "certify_heldout": "genbound.workflows.heldout",
    "certify_predictions": "genbound.workflows.predictions",
    "compare": "genbound.workflows.compare",
    "load": "genbound.runs.loading",
    "minimize_bound": "genbound.workflows.srm",
    "plan": "genbound.planning.plans",
    "save": "genbound.runs.saving",
    "verify": "genbound.runs.verifying",
}


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"genbound.{name}")
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'genbound' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
