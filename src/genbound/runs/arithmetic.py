"""Deriving a saved certificate's numbers and wording again from its evidence."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from importlib.metadata import version
from typing import Any

from genbound.results.certificate import Certificate
from genbound.results.text import quoted
from genbound.routes.registry import ROUTES
from genbound.runs.audit import resettle
from genbound.runs.model_file import cause
from genbound.runs.record import Record
from genbound.runs.verification import Check

# Special functions differ between platforms in their last digits.
_LAST_DIGITS = 1e-9
_MOST_NAMED = 5
# Each check's fields, and what it says if they agree.
_NUMBERS = {
    "bound": (
        ("bound", "vacuous", "terms", "method"),
        "It and its terms follow from the evidence.",
    ),
    "ledger": (("ledger",), "Its shares are those that the evidence and delta call for."),
    "class-claims": (
        ("class_claims", "sensitivity_lower", "specificity_lower"),
        "They follow from the evidence.",
    ),
}


def arithmetic_checks(record: Record, fields: Mapping[str, Any]) -> list[Check]:
    """Compare everything that is derived with what the evidence gives."""
    if record.route not in ROUTES:
        unknown = f"This release has no route {quoted(record.route)}. A later one may have."
        return [Check("bound", "failed", unknown)]
    try:
        derived = _derived(record)
    # Edited evidence can break a formula in any way.
    except Exception as error:
        return [Check("bound", "failed", f"The evidence gives no bound ({cause(error)}).")]
    again = derived.to_dict()
    checks = [
        compared(name, fields, {key: again[key] for key in keys}, agreed)
        for name, (keys, agreed) in _NUMBERS.items()
        if any(fields[key] or again[key] for key in keys)
    ]
    if math.isclose(record.bound, derived.bound, rel_tol=_LAST_DIGITS):
        # The last digit could tip the rounding of the printed bound.
        derived = replace(derived, bound=min(record.bound, record.loss_max))
    words = {"claim": derived.claim, "risk": derived.risk}
    wording = compared("claim", fields, words, "Its wording matches the numbers.")
    if wording.status == "failed" and record.versions.get("genbound") != version("genbound"):
        detail = f"Another release wrote it. This one would say: {derived.claim}"
        wording = Check("claim", "not-checked", detail)
    return [*checks, wording]


def _derived(record: Record) -> Certificate:
    route, blank = ROUTES[record.route], record.unsettled()
    settled = resettle(blank)
    terms = {name: float(value) for name, value in route.terms(record.evidence).items()}
    terms["observed"] *= record.loss_max
    return replace(
        blank,
        bound=settled.bound,
        ledger=settled.ledger,
        class_claims=settled.class_claims,
        terms=terms,
        method=route.method,
    )


def compared(
    name: str,
    saved: Mapping[str, Any],
    again: Mapping[str, Any],
    agreed: str,
    tolerance: float = _LAST_DIGITS,
) -> Check:
    """Check each entry of `again` against the saved one, and name those that differ."""
    plain = json.loads(json.dumps(again))
    found = [
        line for key in plain for line in _differing(key, saved.get(key), plain[key], tolerance)
    ]
    if not found:
        return Check(name, "passed", agreed)
    more = f"; and {len(found) - _MOST_NAMED:,} more" if len(found) > _MOST_NAMED else ""
    return Check(name, "failed", f"{'; '.join(found[:_MOST_NAMED])}{more}.")


def _differing(path: str, saved: Any, again: Any, tolerance: float) -> Iterator[str]:
    if isinstance(saved, dict) and isinstance(again, dict):
        for key in {**again, **saved}:
            yield from _differing(f"{path}.{key}", saved.get(key), again.get(key), tolerance)
    elif isinstance(saved, list) and isinstance(again, list):
        if len(saved) != len(again):
            yield f"{path} is saved with {len(saved):,} entries, but comes out with {len(again):,}"
            return
        for i, pair in enumerate(zip(saved, again, strict=True)):
            yield from _differing(f"{path}[{i}]", pair[0], pair[1], tolerance)
    elif saved != again and not _close(saved, again, tolerance):
        yield f"{path} is saved as {saved!r:.200}, but comes out as {again!r:.200}"


def _close(saved: Any, again: Any, tolerance: float) -> bool:
    """Counts must be equal, so only a float may be merely close."""
    if not (isinstance(again, float) and isinstance(saved, int | float) and abs(saved) < 1e308):
        return False
    return math.isclose(saved, again, rel_tol=tolerance, abs_tol=tolerance**2)
