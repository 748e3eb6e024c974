"""What a route is given and what it must provide."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from genbound.data.split import Rows, Split
from genbound.results.assumption import Assumption
from genbound.results.metric import Loss, Metric
from genbound.results.types import Progress

# Plain numbers, text, lists and dictionaries that JSON can hold, always with "n_evidence".
Evidence: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True)
class Scoring:
    """The further metrics that unseen rows should bound, and the inequality for them."""

    metrics: tuple[Metric, ...] = ()
    inequality: str = "auto"
    # The label behind each code, if the rows hold codes.
    labels: NDArray[Any] | None = None
    # Whether genbound put the rows in a random order, which an inequality may then rely on.
    shuffled: bool = False

    def decode(self, y: NDArray[Any]) -> NDArray[Any]:
        """Return the user's labels."""
        return y if self.labels is None else self.labels[np.asarray(y, dtype=np.intp)]


@dataclass(frozen=True, kw_only=True)
class Job:
    """An unfitted estimator, whose seeds are fixed, and the rows for it."""

    estimator: BaseEstimator
    split: Split
    loss: Loss
    # About the share that the bound will get. It serves to tune, never to compute the bound.
    delta: float
    # For any randomness of the route's own. It is independent of the rows and their shuffle.
    seed: int
    progress: Progress
    scoring: Scoring = Scoring()
    # A hold-out's share of design rows, if it was chosen for this table.
    design_share: float | None = None

    def fitted(self, model: BaseEstimator) -> "FittedJob":
        """Fix the split, and return it with a model that was trained for this job."""
        return FittedJob(
            model=model,
            design=self.split.design(),
            evidence=self.split.evidence(),
            loss=self.loss,
            delta=self.delta,
            seed=self.seed,
            scoring=self.scoring,
        )


@dataclass(frozen=True, kw_only=True)
class FittedJob:
    """A fitted model that takes raw rows, and the rows that it was trained on."""

    model: BaseEstimator
    # Empty for a model that was fitted elsewhere. The evidence is then in the user's order.
    design: Rows
    evidence: Rows
    loss: Loss
    delta: float
    seed: int
    scoring: Scoring = Scoring()
    hypothesis_class: Any = None


@dataclass(frozen=True, kw_only=True)
class Finding:
    """A fitted model that takes raw rows, and the evidence about it."""

    model: BaseEstimator
    evidence: dict[str, Any]
    assumptions: tuple[Assumption, ...]
    notes: tuple[str, ...] = ()
    # What was predicted for each evidence row, if that is at hand or cannot be repeated.
    predicted: NDArray[Any] | None = None


class BoundFunction(Protocol):
    def __call__(self, evidence: Evidence, /, *, delta: float) -> float: ...


def growing(*keys: str) -> Callable[[Evidence, int], Evidence]:
    """Return a `Route.resized` under which these entries grow in step with the rows.

    >>> growing("n_errors")({"n_evidence": 10, "n_errors": 1, "n_leaves": 4}, 50)
    {'n_evidence': 50, 'n_errors': 5, 'n_leaves': 4}
    """

    def resized(evidence: Evidence, n: int) -> Evidence:
        grown = {**evidence, "n_evidence": n}
        for key in keys:
            value = evidence[key] * n / evidence["n_evidence"]
            grown[key] = round(value) if isinstance(evidence[key], int) else value
        return grown

    return resized


def any_loss(loss: Loss) -> bool:
    """The theorem needs only a bounded loss."""
    return True


def zero_one_loss(loss: Loss) -> bool:
    """The theorem needs rows that either fail or do not."""
    return loss.is_rate


def classification_error(loss: Loss) -> bool:
    """The theorem is about wrong labels."""
    return loss.is_rate and loss.task == "classification"


def size_weight(size: int, least: int = 0) -> float:
    """Return the share of delta for one size. The shares of all sizes from `least` add up to 1.

    >>> size_weight(0), size_weight(3, least=1) == 1 / 12
    (0.5, True)
    """
    return 1 / ((size - least + 1) * (size - least + 2))


@dataclass(frozen=True, kw_only=True)
class Route:
    """One theorem applied to one kind of model.

    Attributes
    ----------
    name, method
        A key of its own, which saved certificates keep, and the method that it belongs to.
    theorem, covers
        Phrases for sentences: "by {theorem}" and "it covers {covers}".
    recognises
        Says whether a model's last step, fitted or not, is of the route's kind. It looks at types
        and settings only. A route that recognises a model may still refuse it with a reason.
    run
        Makes every choice on design rows, then trains and collects the evidence. It raises
        `NotApplicableError`, with the reason and what to do instead, for a model that the theorem
        does not cover. Any search in the estimator has been settled on design rows before.
    run_fitted
        Collects the evidence about a model that was trained elsewhere on all the rows, without
        changing it, or refuses in the same way. None if the theorem cannot serve that.
    check_fitted
        Refuses a whole fitted model that `run_fitted` would refuse on any rows. It looks at types
        and settings only, so a route that refuses here needs no share of `delta`.
    recount
        Computes again, from a certified model and its rows, every entry of the given evidence
        that they determine.
    trained_on
        Returns the rows that the training of the model was given.
    choices
        Names each size or norm that was read from the evidence, with the weight that the union
        bound gives to its value. The ledger multiplies them into the `delta` of `bound`.
    bound
        Bounds the risk, in units of `loss_max`, from the evidence and nothing else.
    explain
        Puts the evidence into sentences.
    terms
        Names the few numbers that make up the bound. The first is "observed", the mean loss or
        share of rows that the bound starts from, in units of `loss_max`.
    resized
        Forecasts the evidence that the same model would leave on another number of rows.
    serves
        Says whether a loss has the property that the theorem needs.
    breaks_down
        Whether it serves groups, claims about classes and the choice of an inequality.
    randomised
        Whether its model draws at random for each prediction.
    keeps_model
        Whether `run_fitted` certifies the user's model itself, and not an altered copy.
    """

    name: str
    method: str
    theorem: str
    covers: str
    recognises: Callable[[BaseEstimator], bool]
    run: Callable[[Job], Finding] | None
    run_fitted: Callable[[FittedJob], Finding] | None = None
    check_fitted: Callable[[BaseEstimator], None] = lambda model: None
    recount: Callable[[FittedJob, Evidence], Evidence]
    trained_on: Callable[[FittedJob, Evidence], Rows] = lambda job, _: job.design + job.evidence
    choices: Callable[[Evidence], Mapping[str, float]] = lambda evidence: {}
    bound: BoundFunction
    explain: Callable[[Evidence], tuple[str, ...]]
    terms: Callable[[Evidence], Mapping[str, float]]
    resized: Callable[[Evidence, int], Evidence]
    serves: Callable[[Loss], bool] = classification_error
    breaks_down: bool = False
    randomised: bool = False
    keeps_model: bool = True
