"""What a certificate can bound. Pass any of these, or a `Metric` of your own, in `metrics=`."""

from genbound.metrics.classes import F1, Precision, Recall, Sensitivity, Specificity
from genbound.metrics.losses import AbsoluteError, MissRate, SquaredError
from genbound.results.metric import Metric

__all__ = [
    "F1",
    "AbsoluteError",
    "Metric",
    "MissRate",
    "Precision",
    "Recall",
    "Sensitivity",
    "Specificity",
    "SquaredError",
]
