"""Every method's bound for one model and one table, side by side."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal

from genbound.results.certificate import Certificate
from genbound.results.notebook import as_html
from genbound.results.text import bulleted, confidence, number_toward, tabulated, wrapped

CAUTION = (
    "Each method ran at the full delta, so picking the smallest bound afterwards is not a "
    "certificate. For one, use certify(method='auto'), which chooses without spending the "
    "evidence, or genbound certify --method auto."
)


@dataclass(frozen=True)
class Outcome:
    """What one method gave: a certificate, or the reason why it does not apply."""

    method: str
    certificate: Certificate | None
    # For a vacuous or very loose bound, a sentence on the rows that it would need.
    reason: str = ""
    rows_needed: int | None = None

    @property
    def status(self) -> Literal["ok", "vacuous", "not-applicable"]:
        if self.certificate is None:
            return "not-applicable"
        return "vacuous" if self.certificate.vacuous else "ok"

    def to_dict(self) -> dict[str, Any]:
        """The method's line, as values that `json` can write."""
        found = self.certificate
        return {
            "method": self.method,
            "bound": found and found.bound,
            "status": self.status,
            "observed": found and found.terms["observed"],
            "n_evidence": found and found.n_evidence,
            "terms": dict(found.terms) if found else {},
            "theorem": found and found.theorem,
            "rows_needed": self.rows_needed,
            "reason": self.reason,
        }


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """The outcome of each method, hold-out first. Index it by a method's name."""

    outcomes: tuple[Outcome, ...]
    delta: float
    risk: str
    n_rows: int
    model_name: str
    notes: tuple[str, ...] = ()

    def __getitem__(self, method: str) -> Outcome:
        return {outcome.method: outcome for outcome in self.outcomes}[method]

    def __iter__(self) -> Iterator[Outcome]:
        return iter(self.outcomes)

    def to_frame(self) -> Any:
        """Return a pandas data frame with a line for each method."""
        # This layer is loaded with the package, and so depends on nothing heavy.
        frame = (
            import_module("pandas")
            .DataFrame([outcome.to_dict() for outcome in self])
            .set_index("method")
        )
        whole = {"n_evidence": "Int64", "rows_needed": "Int64"}
        return frame.astype({"bound": float, "observed": float, **whole})

    def to_dict(self) -> dict[str, Any]:
        """Everything but the certificates, as values that `json` can write."""
        return {
            "delta": self.delta,
            "risk": self.risk,
            "n_rows": self.n_rows,
            "model_name": self.model_name,
            "methods": [outcome.to_dict() for outcome in self],
            "notes": [*self.notes, CAUTION],
        }

    def summary(self, *, brief: bool = False) -> str:
        """The table and, unless `brief`, the terms and the reasons, as text for a terminal."""
        title = (
            f"Bounds on the {self.risk} of {self.model_name}, from {self.n_rows:,} rows, each at "
            f"{confidence(self.delta)} confidence"
        )
        rows = [("method", "bound", "observed", "evidence rows"), *map(_cells, self)]
        table = tabulated(rows, "lrrr", "  ", least_widths=(15, 14, 9))
        terms = [f"{o.method}: {_terms(o.certificate)}" for o in self if o.certificate]
        reasons = [f"{outcome.method}: {outcome.reason}" for outcome in self if outcome.reason]
        sections = {} if brief else {"Terms": terms, "Reasons": reasons}
        sections["Notes"] = [*self.notes, CAUTION]
        return "\n\n".join([wrapped(title), table, *bulleted(sections)])

    def __str__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return as_html(self)


def _cells(outcome: Outcome) -> tuple[str, str, str, str]:
    if (found := outcome.certificate) is None:
        return outcome.method, "not applicable", "", ""
    bound = "vacuous" if found.vacuous else found.loss.written(found.bound)
    observed = found.loss.observed(found.terms["observed"])
    return outcome.method, bound, observed, f"{found.n_evidence:,}"


def _terms(certificate: Certificate) -> str:
    sizes = (f"{name} {number_toward(value, 0, 4)}" for name, value in certificate.terms.items())
    return f"{', '.join(sizes)}; by {certificate.theorem}."
