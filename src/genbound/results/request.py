"""What a user asked to be certified. A certificate keeps it, so that verifying infers nothing."""

from dataclasses import dataclass, field

from genbound.results.metric import Loss, Metric
from genbound.results.types import Progress


def silent(stage: str, n_done: int, n_steps: int) -> None:
    """Show no progress."""


@dataclass(frozen=True, kw_only=True)
class Request:
    """The checked settings that every call shares.

    Attributes
    ----------
    method, delta, n_candidates, inequality
        As they were passed.
    seed, seed_is_drawn
        The seed, and whether genbound drew it, so that it is independent of the rows.
    loss : Loss or None
        None stands for the error rate, or in a regression for a tolerance from design rows.
    metrics : tuple of Metric
        The further metrics, including those that `positive=` and `per_class=` stand for.
    is_repeated : bool
        Whether it is run again to verify, so that a class may be written as a run saves it.
    implies_positive : bool
        Whether a metric was named without `positive=`, and so is about the class 1.
    per_group : bool
        Whether there are groups.
    task : {"auto", "classification", "regression"}
        On a certificate, it is the task that was settled.
    left_out : tuple of int
        On a certificate, the positions of the columns that the digest of the sample left out.
    first_release : bool
        Whether the run is one of format 1, whose shuffle and bets follow older rules.
    """

    method: str = "auto"
    delta: float = 0.05
    seed: int = 0
    seed_is_drawn: bool = False
    n_candidates: int = 1
    loss: Loss | None = None
    metrics: tuple[Metric, ...] = ()
    is_repeated: bool = False
    implies_positive: bool = False
    per_group: bool = False
    inequality: str = "auto"
    task: str = "auto"
    left_out: tuple[int, ...] = ()
    first_release: bool = False
    # Replaces the digest of the sample, to repeat a shuffle of the first release.
    shuffle_key: int | None = field(default=None, repr=False)
    progress: Progress = field(default=silent, repr=False, compare=False)
