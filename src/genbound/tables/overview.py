"""Everything that was decided about a file, as plain data and as text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from genbound.results.text import counted, listed, printable, quoted
from genbound.tables.table import Table

_N_EXAMPLES = 3
_MOST_LISTED = 50


def overview(table: Table) -> dict[str, Any]:
    """Describe a table. Features are counted before encoding."""
    kinds = [column["kind"] for column in table.schema["columns"].get("features", ())]
    features = [
        _feature(name, kind, table.X[name])
        for name, kind in zip(getattr(table.X, "columns", ()), kinds, strict=True)
    ]
    regression = table.task == "regression"
    classes, counts = np.unique([] if regression else table.y, return_counts=True)
    return {
        **table.facts,
        "n_rows": len(table.y),
        "n_unlabeled": table.n_unlabeled,
        "n_features": table.X.shape[1],
        "n_missing": sum(feature["n_missing"] for feature in features)
        if features
        else int(np.isnan(table.X.data).sum()),
        "n_groups": None if table.groups is None else len(pd.unique(table.groups)),
        "task": table.task,
        "class_counts": dict(zip(map(str, classes.tolist()), counts.tolist(), strict=True)),
        "target_range": [float(table.y.min()), float(table.y.max())] if regression else None,
        "features": features,
        "left_out": table.left_out,
        "notes": list(table.notes),
    }


def overview_text(table: Table) -> str:
    """Describe a table for a person."""
    found = overview(table)
    counts = [f"{quoted(label)} {n:,}" for label, n in found["class_counts"].items()]
    words = {True: "yes", False: "no"}
    facts = {
        **{name: words.get(fact, fact) for name, fact in table.facts.items()},
        "rows": f"{found['n_rows']:,}",
        "groups": found["n_groups"] and f"{found['n_groups']:,}",
        "features": f"{found['n_features']:,}, with {counted(found['n_missing'], 'missing cell')}",
        "task": table.task,
        "classes": ", ".join(_shortened(counts)),
        "range": found["target_range"] and _range(found["target_range"]),
    }
    sections = [_aligned([(name, str(fact)) for name, fact in facts.items() if fact])]
    columns = [
        (quoted(f["name"], 40), f["kind"], f"{f['n_missing']:,}", _values(f))
        for f in found["features"]
    ]
    if columns:
        sections.append(_shortened(_aligned([("feature", "kind", "missing", "values"), *columns])))
    if others := [(quoted(name, 40), reason) for name, reason in table.left_out.items()]:
        sections.append(_shortened(_aligned([("other column", "role"), *others])))
    if table.notes:
        sections.append([f"Note: {note}" for note in table.notes])
    return "\n\n".join("\n".join(map(printable, lines)) for lines in sections)


def _feature(name: str, kind: str, column: "pd.Series[Any]") -> dict[str, Any]:
    filled = column.dropna()
    found: dict[str, Any] = {"name": name, "kind": kind, "n_missing": len(column) - len(filled)}
    if kind == "text":
        counts = filled.value_counts()
        return found | {"n_categories": len(counts), "commonest": list(counts.index[:_N_EXAMPLES])}
    return found | {"range": [float(filled.min()), float(filled.max())] if len(filled) else None}


def _values(feature: dict[str, Any]) -> str:
    if feature["kind"] == "text":
        examples = listed(word[:30] for word in feature["commonest"])
        return f"{feature['n_categories']:,} different, such as {examples}" if examples else ""
    if feature["kind"] == "date" and feature["range"]:
        return " to ".join(str(np.datetime64(int(day // 1), "D")) for day in feature["range"])
    return _range(feature["range"]) if feature["range"] else ""


def _range(ends: list[float]) -> str:
    return " to ".join(f"{end:.8g}" for end in ends)


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _shortened(lines: list[str]) -> list[str]:
    n_more = len(lines) - _MOST_LISTED
    return lines if n_more <= 1 else [*lines[:_MOST_LISTED], f"and {n_more:,} more (see --json)"]
