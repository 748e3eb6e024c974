"""From the arguments `positive=`, `per_class=` and `metrics=` to metrics."""

from collections.abc import Iterable
from typing import Any, TypeGuard

from genbound.metrics.classes import (
    BY_NAME,
    ClassMetric,
    Precision,
    Recall,
    Sensitivity,
    Specificity,
)
from genbound.metrics.losses import ZERO_ONE, AbsoluteError, ErrorRate, MissRate, SquaredError
from genbound.results.errors import InputError
from genbound.results.metric import Loss, Metric
from genbound.results.text import listed, quoted

# Every metric that a saved run can name, by the key of its claim.
BUILT_IN: dict[str, type[Metric]] = {
    "error": ErrorRate,
    "miss_rate": MissRate,
    "mae": AbsoluteError,
    "mse": SquaredError,
    **BY_NAME,
}
RESERVED = {*BUILT_IN, "loss"}


def as_metrics(metrics: Any, positive: Any, per_class: bool) -> tuple[Metric, ...]:
    """Return the metrics that are asked for beside the main risk, each once."""
    asked: list[Metric] = [] if positive is None else [Sensitivity(positive), Specificity(positive)]
    asked += [Recall(), Precision()] if per_class else []
    for given in listed_metrics(metrics):
        metric = _as_metric(given, positive)
        # The positive class's recall is its sensitivity.
        if metric not in asked and (positive is None or metric != Recall(positive)):
            asked.append(metric)
    own = [metric.name for metric in asked if not is_built_in(metric)]
    if taken := [name for name in own if own.count(name) > 1 or name in RESERVED]:
        raise InputError(f"The name {quoted(taken[0])} is taken. Give your metric one of its own.")
    return tuple(asked)


def listed_metrics(metrics: Any) -> list[Any]:
    """Return what was passed as `metrics=` as a list. One metric may stand alone."""
    if isinstance(metrics, Iterable) and not isinstance(metrics, str):
        return list(metrics)
    return [] if metrics is None else [metrics]


def is_built_in(metric: Metric) -> bool:
    """Say whether a metric is genbound's own, and so can be saved by its name and settings."""
    return type(metric) in BUILT_IN.values()


def is_of_a_class(metric: Metric) -> TypeGuard[ClassMetric]:
    """Say whether a metric is one of genbound's own about a class."""
    return type(metric) in BY_NAME.values()


def is_of_each_class(metric: Metric) -> bool:
    """Say whether a metric stands for one claim about each class that is seen."""
    return is_of_a_class(metric) and metric.label is None


def arguments_of(metrics: Iterable[Metric]) -> list[str]:
    """Name the arguments that ask for these metrics, for a message that refuses them."""

    def argument(metric: Metric) -> str:
        if type(metric) in (Sensitivity, Specificity):
            return "positive="
        return "per_class=" if is_of_each_class(metric) else "metrics="

    return list(dict.fromkeys(map(argument, metrics)))


def _as_metric(given: Any, positive: Any) -> Metric:
    if isinstance(given, Metric):
        if isinstance(given, Loss | ClassMetric) and not is_built_in(given):
            raise InputError(
                f"{type(given).__name__} would be reported as the built-in metric that it extends. "
                "Derive it from genbound.metrics.Metric itself."
            )
        if isinstance(given, Loss) and (given.per_group or given.function):
            raise InputError("A metric takes neither per_group nor function. Use groups= or loss=.")
        is_named = isinstance(getattr(given, "name", None), str)
        if not is_named or given.side not in ("upper", "lower"):
            raise InputError(
                f"{type(given).__name__} needs a name, and a side that is 'upper' or 'lower'."
            )
        return given
    if not isinstance(given, str):
        raise InputError(
            f"metrics= takes names and instances of genbound.metrics.Metric; got {given!r:.60}."
        )
    if given == "error":
        return ZERO_ONE
    if given not in BY_NAME:
        raise InputError(
            f"There is no metric called {quoted(given)}. Choose from {listed(['error', *BY_NAME])}."
        )
    return BY_NAME[given](1 if positive is None else positive)
