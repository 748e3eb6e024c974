"""The result of verifying a run."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, TypeAlias

from genbound.results.text import bulleted, wrapped

Status: TypeAlias = Literal["passed", "failed", "not-checked"]


@dataclass(frozen=True)
class Check:
    """One thing that was compared, how it went, and a sentence that says so."""

    name: str
    status: Status
    detail: str


@dataclass(frozen=True)
class Verification:
    """What `verify` found. It is true if no check failed.

    Attributes
    ----------
    claim : str
        The claim as it is saved.
    checks : tuple of Check
        Each has a `name`, a `status` ("passed", "failed" or "not-checked") and a `detail`.
    notes : tuple of str
        What else a reader should know, such as library versions that differ.
    """

    claim: str
    checks: tuple[Check, ...]
    notes: tuple[str, ...] = ()

    @property
    def failed(self) -> tuple[str, ...]:
        """The names of the checks that failed."""
        return self._named("failed")

    @property
    def not_checked(self) -> tuple[str, ...]:
        """The names of the checks that could not be made."""
        return self._named("not-checked")

    @property
    def ok(self) -> bool:
        """Whether no check failed."""
        return not self.failed

    def _named(self, status: Status) -> tuple[str, ...]:
        return tuple(check.name for check in self.checks if check.status == status)

    @property
    def verdict(self) -> str:
        """The outcome in a line."""
        if self.failed:
            return f"The run does not verify. Failed: {', '.join(self.failed)}."
        if self.not_checked:
            return f"No check failed. Not checked: {', '.join(self.not_checked)}."
        return "Every check passed."

    def summary(self) -> str:
        """The verdict, then each check, as text for a terminal."""
        sections = {"Claim": [self.claim] if self.ok else []}
        for status in ("failed", "not-checked", "passed"):
            lines = [f"{c.name}: {c.detail}" for c in self.checks if c.status == status]
            sections[status.replace("-", " ").capitalize()] = lines
        return "\n\n".join([wrapped(self.verdict), *bulleted({**sections, "Notes": self.notes})])

    def to_dict(self) -> dict[str, Any]:
        """Everything, as values that `json` can write."""
        checks = [asdict(check) for check in self.checks]
        return {"ok": self.ok, "claim": self.claim, "checks": checks, "notes": list(self.notes)}

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return self.summary()
