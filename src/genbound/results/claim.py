"""A claim about one class, which holds jointly with a certificate's main bound."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from genbound.results.text import counted, percent_down, quoted

Measure: TypeAlias = Literal["sensitivity", "specificity", "recall", "precision"]

_CASES = {
    "sensitivity": "of class {}",
    "recall": "of class {}",
    "specificity": "outside class {}",
    "precision": "predicted as {}",
}


@dataclass(frozen=True)
class ClassClaim:
    """A lower bound on a model's sensitivity, specificity, recall or precision.

    Attributes
    ----------
    measure : {"sensitivity", "specificity", "recall", "precision"}
        What is bounded.
    label : str, int, float or bool
        The class. A label of another type is given as its text.
    lower : float
        The bound, rounded down. It is 0 if there is no evidence.
    n_evidence : int
        The evidence rows, or groups, that bear on it.
    per_group : bool
        Whether it is a mean over the groups that have such rows.
    """

    measure: Measure
    label: str | int | float | bool
    lower: float
    n_evidence: int
    per_group: bool = False

    def __str__(self) -> str:
        name = f"{self.measure.capitalize()} for {quoted(self.label)}"
        cases = _CASES[self.measure].format(quoted(self.label))
        if not self.n_evidence:
            return f"{name} has no evidence: there is no evidence row {cases}."
        if self.per_group:
            basis = f"on average over groups with cases {cases} ({self.n_evidence:,} seen)"
        else:
            basis = f"from {counted(self.n_evidence, 'row')} {cases}"
        return f"{name} is at least {percent_down(self.lower)}, {basis}."
