"""How a prediction is scored, and so which risk a certificate bounds."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from genbound.results.text import number_toward, percent, percent_up

LossName: TypeAlias = Literal["zero-one", "miss", "absolute", "squared", "custom"]

_RISKS = {"zero-one": "error rate", "miss": "miss rate"}
_CLIPPED = {"absolute": "absolute error", "squared": "squared error", "custom": "loss"}


@dataclass(frozen=True)
class Loss:
    """The loss whose mean on new cases is the risk.

    Attributes
    ----------
    name : {"zero-one", "miss", "absolute", "squared", "custom"}
        A wrong label; an error larger than `tolerance`; or a loss that is clipped at `loss_max`.
    tolerance : float or None
        The largest error that is not a miss.
    loss_max : float
        The top of the loss's range.
    per_group : bool
        Whether the loss is first averaged within each group, so that every group counts once.
    function : callable or None
        The user's own loss. It is not saved.
    """

    name: LossName = "zero-one"
    tolerance: float | None = None
    loss_max: float = 1.0
    per_group: bool = False
    function: Callable[[Any, Any], Any] | None = field(default=None, repr=False, compare=False)

    @property
    def is_rate(self) -> bool:
        """Whether each row either fails or does not."""
        return self.name in _RISKS

    @property
    def risk(self) -> str:
        """The name of the risk."""
        risk = _RISKS.get(self.name, "clipped loss")
        return f"mean {risk} per group" if self.per_group else risk

    @property
    def described(self) -> str:
        """The name of the risk, with its tolerance or its clipping."""
        if self.tolerance is not None:
            return f"{self.risk} (errors above {number_toward(self.tolerance, 1, digits=15)})"
        return self.risk if self.is_rate else f"{self.risk} ({self._clipped.rstrip(',')})"

    def written(self, risk: float) -> str:
        """Write a bound on the risk, rounded up."""
        return percent_up(risk) if self.is_rate else number_toward(risk, 1, digits=4)

    def observed(self, mean: float) -> str:
        """Write a mean loss that was observed, to the nearest."""
        return percent(mean) if self.is_rate else number_toward(mean, 0, digits=4)

    def promise(self, bound: float) -> str:
        """Say that the risk is at most `bound`."""
        most = f"at most {self.written(bound)}"
        if not self.is_rate:
            cases = "in a new group" if self.per_group else "on new cases"
            mean = f"this model's mean {self._clipped} {cases} from the same source is {most}"
            return mean + (", on average over groups" if self.per_group else "")
        if self.per_group:
            cases = "the cases in a new group from the same source, on average over groups"
        else:
            cases = "new cases from the same source"
        return f"this model {self._fails} on {most} of {cases}"

    @property
    def question(self) -> str:
        """What a bound on the risk would tell."""
        if self.is_rate:
            return f"how often this model {self._fails} on new cases"
        return f"this model's mean {self._clipped} on new cases"

    @property
    def _fails(self) -> str:
        if self.tolerance is None:
            return "is wrong"
        return f"is off by more than {number_toward(self.tolerance, 1, digits=15)}"

    @property
    def _clipped(self) -> str:
        return f"{_CLIPPED[self.name]}, clipped at {number_toward(self.loss_max, -1, digits=15)},"
