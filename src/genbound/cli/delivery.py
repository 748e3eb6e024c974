"""The flags that say what to certify and what to do with a certificate."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from cyclopts import Group, Parameter

from genbound.cli.terminal import show, show_json, show_note, working
from genbound.results.certificate import Certificate
from genbound.results.comparison import Comparison
from genbound.results.errors import InputError, NotApplicableError
from genbound.tables.options import Task

if TYPE_CHECKING:
    from genbound.runs.origin import Origin

# Runs the comparison for a report, given `progress=`.
Compare: TypeAlias = Callable[..., Comparison]
_OWN_TOLERANCE = (
    "Warning: --require is a weak gate here. The tolerance was chosen to suit this model, so a "
    "worse one would pass too. Pass --tolerance."
)


class CheckFailed(Exception):
    """The work was done, and its result falls short. The command exits with status 1."""


@Parameter(name="*", group=Group("The risk (a classifier's error rate unless given)", sort_key=0))
@dataclass(frozen=True, kw_only=True)
class Risk:
    """What to bound.

    Parameters
    ----------
    metric
        A further metric to bound, about the positive class, such as precision. Repeat it for more.
    positive
        The positive class. Adds bounds on sensitivity and specificity.
    groups
        The column that names each row's patient, site or other unit. Each then counts once.
    tolerance
        For regression: bound the rate of errors larger than this.
    loss
        For regression: bound the mean of the absolute or the squared error.
    loss_max
        Where to clip that loss.
    """

    metric: list[str] | None = None
    positive: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    groups: str | None = None
    tolerance: float | None = None
    loss: str | None = None
    loss_max: float | None = None

    def __post_init__(self) -> None:
        if (self.loss is None) != (self.loss_max is None):
            raise InputError("--loss and --loss-max go together: a bound needs a clipped loss.")

    @property
    def task(self) -> Task | None:
        """The task that these flags imply, if any."""
        if self.tolerance is not None or self.loss is not None:
            return "regression"
        return None if self.positive is None and not self.metric else "classification"


@Parameter(name="*", group=Group("The result", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class Delivery:
    """What to do with a certificate.

    Parameters
    ----------
    out
        A folder to save the certificate, the model and the report in.
    force
        Replace a run that is saved there.
    require
        Exit with status 1 unless the bound is at most this.
    json
        Print one JSON object.
    """

    out: Path | None = None
    force: bool = False
    require: float | None = None
    json: bool = False

    def check(self, risk: Risk) -> None:
        """Refuse, before any work is done, what would fail after it."""
        most = 1 if risk.loss_max is None else risk.loss_max
        if self.require is not None and not 0 <= self.require < most:
            raise InputError(
                f"--require must be at least 0 and below {most:g}; got {self.require:g}. "
                "For 5%, write 0.05."
            )
        if self.out is not None:
            from genbound.runs.folder import check_target

            check_target(self.out, force=self.force)

    def finish(
        self,
        certificate: Certificate,
        risk: Risk,
        origin: "Origin | None",
        X: Any = None,
        compare: Compare | None = None,
    ) -> None:
        """Save and print the certificate, and fail if it does not meet the requirement.

        `origin` describes the data, and is needed only to save. The saved model is tried on `X`.
        """
        saved = None
        try:
            if self.out is not None:
                assert origin is not None
                saved = self._save(self.out, certificate, origin, X, compare)
        finally:
            # Whatever happens to the folder, the work is not lost.
            if saved and self.json:
                show_json(saved)
            else:
                show(certificate, as_json=self.json)
        if self.require is None:
            return
        if certificate.tolerance is not None and risk.tolerance is None:
            show_note(_OWN_TOLERANCE)
        if certificate.bound > self.require:
            raise CheckFailed(
                f"The bound, {certificate.loss.written(certificate.bound)}, does not meet "
                f"--require {self.require:g}."
            )

    def _save(
        self,
        out: Path,
        certificate: Certificate,
        origin: "Origin",
        X: Any,
        compare: Compare | None,
    ) -> dict[str, Any]:
        from genbound.runs.saving import write_run

        comparison = None
        try:
            with working() as progress:
                comparison = compare(progress=progress) if compare else None
        except (InputError, NotApplicableError) as refusal:
            show_note(f"The report has no comparison. {refusal}")
        finally:
            # A user who tires of the comparison and interrupts it still gets the run.
            with working() as progress:
                progress("Saving the run", 0, 1)
                saved = write_run(
                    certificate, certificate.model, out, origin, X, comparison, force=self.force
                )
            show_saved(out)
        return saved


def show_saved(out: Path) -> None:
    """Say where the run is."""
    show_note(f"Saved the run. Its report is {out / 'report.html'}")


RISK = Risk()
DELIVERY = Delivery()
