"""What a user asks to be certified, checked once for every workflow."""

from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import NDArray

from genbound.data.labels import as_numbers, check_positive, looks_continuous
from genbound.data.sample import Sample, as_seed
from genbound.data.split import Shuffle
from genbound.metrics.losses import as_loss
from genbound.results.arguments import check_delta, check_n_candidates
from genbound.results.errors import InputError
from genbound.results.metric import Loss
from genbound.results.text import listed, quoted
from genbound.results.types import Progress
from genbound.routes.inequalities import check_inequality
from genbound.routes.route import Breakdown

_TASKS = ("auto", "classification", "regression")


@dataclass(frozen=True, kw_only=True)
class Request:
    """The settings that all the workflows share."""

    delta: float
    seed: int
    # Whether genbound drew the seed, so that it is independent of the rows and their order.
    seed_is_drawn: bool
    n_candidates: int
    # None until the task, and any tolerance that the user left open, have been settled.
    loss: Loss | None
    per_group: bool
    breakdown: Breakdown
    task: str
    progress: Progress
    # Replaces the digest of the sample, to repeat the shuffle of a saved run.
    shuffle_key: int | None = None

    def is_regression(self, y: NDArray[Any], model_says: bool | None = None) -> bool:
        """Settle the task from the model, else from the settings, else from the targets."""
        asked = None if self.task == "auto" else self.task == "regression"
        if self.loss is not None and self.loss.function is None:
            asked = True
        if model_says is not None and asked is not None and model_says != asked:
            raise InputError(
                "The model is a regressor, so the task cannot be classification."
                if model_says
                else "The model is a classifier, but the task is regression: the target looks "
                "continuous, or a tolerance or a loss was named. Use a regressor, or choose a "
                "column of classes."
            )
        known = asked if model_says is None else model_says
        return looks_continuous(y) if known is None else known

    def targets(self, y: NDArray[Any], regression: bool) -> NDArray[Any]:
        """Return the targets in the task's form, once the claims asked for are seen to suit it."""
        if not regression:
            return y
        if self.breakdown.positive is not None or self.breakdown.per_class:
            raise InputError(
                "positive= and per_class= are about classes, but this is a regression. Leave "
                "them out, or pass task='classification' and a classifier."
            )
        return as_numbers(y, "The target")

    def with_loss(self, loss: Loss) -> Loss:
        """Return `loss` with this request's unit, if its inequality can take it."""
        if self.breakdown.inequality == "binomial" and (self.per_group or not loss.is_rate):
            raise InputError(
                "The binomial bound needs rows that either fail or do not, which rules out loss= "
                "and groups=. Use inequality='auto'."
            )
        return replace(loss, per_group=self.per_group)

    def shuffle(self, sample: Sample) -> Shuffle:
        """Return the order in which this request takes a sample's rows."""
        return Shuffle.of(
            sample, self.seed, drawn=self.seed_is_drawn, delta=self.delta, key=self.shuffle_key
        )

    def check_positive(self, *seen: NDArray[Any]) -> None:
        """Refuse a positive class that seems to be misspelt."""
        if self.breakdown.positive is not None:
            check_positive(self.breakdown.positive, *seen)


def as_request(
    *,
    delta: Any,
    random_state: Any,
    n_candidates: Any,
    tolerance: Any = None,
    loss: Any = None,
    loss_max: Any = None,
    groups: Any = None,
    positive: Any = None,
    per_class: bool = False,
    inequality: Any = "auto",
    task: Any = "auto",
    progress: Progress | None = None,
) -> Request:
    """Check the settings that need no data."""
    if task not in _TASKS:
        raise InputError(f"There is no task called {quoted(task)}. Choose from {listed(_TASKS)}.")
    asked = as_loss(tolerance, loss, loss_max)
    if asked is not None and asked.function is None and task == "classification":
        raise InputError("tolerance= and a named loss= are for regression, not classification.")
    if asked is not None and (positive is not None or per_class):
        raise InputError(
            "positive= and per_class= go with the error rate of a classifier. Leave out "
            "tolerance= and loss=."
        )
    if per_class and inequality == "anytime":
        raise InputError(
            "per_class= shares delta among the classes seen, which may change from look to look. "
            "With inequality='anytime', name one class with positive=."
        )
    if groups is not None and inequality == "anytime":
        raise InputError(
            "inequality='anytime' cannot serve groups=: large groups tend to arrive first, so "
            "their order is not random. Pass one row for each finished group, in an order that "
            "has nothing to do with its size or its loss."
        )
    return Request(
        delta=check_delta(delta),
        seed=as_seed(random_state),
        seed_is_drawn=random_state is None,
        n_candidates=check_n_candidates(n_candidates),
        loss=asked,
        per_group=groups is not None,
        breakdown=Breakdown(positive, bool(per_class), check_inequality(inequality)),
        task=task,
        progress=progress or (lambda stage, n_done, n_steps: None),
    )


def check_method(method: Any, methods: tuple[str, ...]) -> None:
    """Refuse an unknown method."""
    if method not in methods:
        raise InputError(
            f"There is no method called {quoted(method)}. Choose from {listed(methods, 20)}."
        )
