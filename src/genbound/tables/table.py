"""A file as features and labels, with a note on each decision that was made."""

from collections.abc import Container
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from genbound.data.cells.numbers import as_numbers
from genbound.data.cells.text import NO_LABEL, composed, read_categories
from genbound.results.errors import InputError
from genbound.results.text import quoted
from genbound.tables.cells.labels import read_labels
from genbound.tables.choose import Choice
from genbound.tables.collect import collect, only
from genbound.tables.formats import opened
from genbound.tables.formats.blocks import RowNumbers
from genbound.tables.formats.grid import Grid
from genbound.tables.formats.libsvm import SparseRows
from genbound.tables.options import Options, Task
from genbound.tables.schema import Column, Dense, Schema, Sparse, as_schema
from genbound.tables.side import read_side, side_frame

_SPARSE_TARGETS = ("1", "label", "target", "class", "y")


@dataclass(frozen=True)
class Table:
    """Features, labels, and what a reader should know about how they were read.

    Attributes
    ----------
    X
        A data frame, or for a LIBSVM file a CSR matrix.
    y, groups
        The label of each row, and its group if a column of groups was named.
    schema
        Plain data for a saved run to keep. `read_again` and `read_new_rows` take it.
    row_numbers
        The data row of the file that each row comes from, counting from 1.
    facts
        What was decided about the file, such as its separator.
    left_out
        The columns that are no features, each with its reason.
    side
        For the checks, row for row with `y`: the identifiers that were left out, and every column
        of dates.
    """

    X: Any
    y: NDArray[Any]
    groups: NDArray[Any] | None
    task: Task
    notes: tuple[str, ...]
    schema: dict[str, Any]
    row_numbers: RowNumbers
    facts: dict[str, Any]
    left_out: dict[str, str] = field(default_factory=dict)
    n_unlabeled: int = 0
    side: pd.DataFrame = field(default_factory=pd.DataFrame)

    def label(self, text: str) -> Any:
        """Return the label that a user typed, as it stands in `y`. Others come back as typed."""
        typed = composed(pa.array([text.strip()]))
        classes = pd.unique(self.y).tolist()
        if self.y.dtype != object:
            number = as_numbers(typed, "," if "," in text else ".")[0][0]
            return next((label for label in classes if label == number), text)
        word = typed[0].as_py()
        alike = [label for label in classes if label.casefold() == word.casefold()]
        return alike[0] if len(alike) == 1 else word


def read_table(path: Path, target: str, *, groups: str | None = None, **flags: Any) -> Table:
    """Read a file of any format. `flags` are the fields of `Options`.

    A column is given by its name, or by its number counting from 1.
    """
    return _read(path, target, groups, Options(**flags), ())


def read_again(path: Path, schema: Any) -> Table:
    """Read a file as it was read for this schema. What was a feature then is one now."""
    saved = as_schema(schema)
    features = saved.columns.features if isinstance(saved.columns, Dense) else []
    names = {column.name.casefold() for column in features}
    return _read(path, saved.target, saved.groups, saved.options, names)


def _read(
    path: Path, target: str, groups: str | None, options: Options, features: Container[str]
) -> Table:
    with opened(path, options, [target, groups]) as content:
        if isinstance(content, SparseRows):
            return _sparse_table(content, target, options, groups)
        return _dense_table(content, target, options, groups, features)


def read_groups(name: str, cells: pa.Array, rows: RowNumbers) -> NDArray[Any]:
    """Return the group of each row, as text."""
    groups = read_categories(cells, NO_LABEL)
    if (missing := pd.isna(groups)).any():
        raise InputError(
            f"The group in column {quoted(name)} is missing in data row {rows[missing.argmax()]}. "
            "Fill it in, or remove the row."
        )
    return groups


def _dense_table(
    grid: Grid, target: str, options: Options, groups: str | None, features: Container[str]
) -> Table:
    label_at = grid.find(target)
    group_at = None if groups is None else grid.find(groups)
    dropped, kept, as_text = (
        set(map(grid.find, keys or ())) for keys in (options.drop, options.keep, options.text)
    )
    if label_at in dropped or label_at == group_at:
        flag = "--drop" if label_at in dropped else "--groups"
        raise InputError(f"{flag} names the target, {quoted(grid.names[label_at])}. Name another.")
    kept |= {i for i, name in enumerate(grid.names) if name.casefold() in features}
    choice = Choice(grid, as_text | grid.categorical, kept | as_text)
    others = [
        i for i in range(len(grid.names)) if i not in {label_at, group_at} and i not in dropped
    ]
    roles = [i for i in (label_at, group_at) if i is not None]
    texts = {*roles, *choice.as_text, *filter(choice.is_identifier, others)}
    rows, columns = collect(grid, [*roles, *others], texts)

    labels = read_labels(
        grid.names[label_at],
        columns.pop(label_at),
        rows,
        grid.decimal,
        task=options.task or ("classification" if label_at in grid.categorical else None),
        as_text=label_at in as_text,
    )
    rows = rows[labels.labelled]
    for i in others:
        choice.consider(i, columns.pop(i), labels.labelled, rows)
    X = choice.frame()

    described = [
        Column(name=grid.names[i], position=i, kind=feature.kind, date_layout=feature.date_layout)
        for i, feature in choice.features.items()
    ]
    n_columns = max(len(grid.names) - grid.n_spare, 1 + max(label_at, *choice.features))
    layout = Dense(
        features=described,
        has_header=grid.has_header,
        n_columns=n_columns,
        n_spare=len(grid.names) - n_columns,
        target_position=label_at,
        decimal_comma=grid.decimal == ",",
    )
    reasons = dict.fromkeys(dropped, "--drop") | dict.fromkeys(choice.identifiers, "identifier")
    reasons |= dict(zip(roles, ("target", "groups"), strict=False))
    units = None
    if group_at is not None:
        units = read_groups(grid.names[group_at], only(columns[group_at], labels.labelled), rows)
    side = choice.side() | read_side(grid, sorted(dropped - {group_at}), rows)
    return Table(
        X,
        labels.y,
        units,
        labels.task,
        tuple(dict.fromkeys([*grid.notes, *labels.notes, *choice.notes()])),
        Schema(target=target, groups=groups, options=options, columns=layout).model_dump(),
        rows,
        grid.facts,
        {grid.names[i]: reasons[i] for i in sorted(reasons)},
        int((~labels.labelled).sum()),
        side_frame(side, len(rows)),
    )


def _sparse_table(content: SparseRows, target: str, options: Options, groups: str | None) -> Table:
    X, y = content.X, content.y
    if y is None or target.strip().casefold() not in _SPARSE_TARGETS:
        raise InputError("A LIBSVM file needs its label first on each line. Pass --target 1.")
    if groups is not None or options.drop or options.text:
        raise InputError(
            "A LIBSVM file has no named columns, so --groups, --drop and --text do not apply. "
            "Leave them out, or save the table as CSV."
        )
    rows = np.arange(1, len(y) + 1)
    labels = read_labels("label", pa.array(y), rows, ".", task=options.task, as_text=False)
    X = X if (zero_based := 0 in X.indices) else X[:, 1:]
    layout = Sparse(n_features=X.shape[1], first_index=0 if zero_based else 1)
    schema = Schema(target=target, groups=None, options=options, columns=layout)
    notes = (*content.notes, *labels.notes)
    saved, side = schema.model_dump(), side_frame({}, len(labels.y))
    return Table(X, labels.y, None, labels.task, notes, saved, rows, content.facts, side=side)
