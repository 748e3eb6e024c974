"""Verifying a run: its files, its arithmetic and, given the data, its evidence."""

import os
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from genbound.data.labels import as_labels
from genbound.data.sample import as_features
from genbound.results.errors import InputError, NotApplicableError
from genbound.results.text import listed
from genbound.routes.route import Evidence
from genbound.runs import fingerprints
from genbound.runs.checks import Check, Verification, compared
from genbound.runs.loading import Run
from genbound.runs.model_file import cause
from genbound.runs.origin import is_given
from genbound.runs.recount import recount, recount_predictions
from genbound.tables.options import Form
from genbound.tables.predictions import opened_predictions
from genbound.tables.schema import Dense, as_schema
from genbound.tables.table import read_again
from genbound.workflows.batches import Batch

# Sums over many rows, and solvers that are run again, differ a little between platforms.
_RECOUNTED_DIGITS = 1e-6
_NO_DATA = [
    Check("data", "not-checked", "It was not given."),
    Check(
        "evidence",
        "not-checked",
        "Without the data, the counts are taken on trust. The other checks detect accidents, but "
        "not someone who rewrites the counts and the checksum together.",
    ),
]
_VOUCHED = "No check can confirm the assumptions that the certificate lists as vouched for."


def verify(
    path: str | os.PathLike[str],
    X: Any = None,
    y: Any = None,
    *,
    y_pred: Any = None,
    groups: Any = None,
) -> Verification:
    """Recompute a saved run's bound from its evidence and, given the data, its evidence too.

    Parameters
    ----------
    path : str or path
        The run's folder.
    X, y, y_pred, groups : optional
        The data that was certified, as for `save`. Without it, the checks detect accidents but
        not a forger.

    Returns
    -------
    Verification
        True if no check failed. Print it to see what differs, and what was not checked.

    Raises
    ------
    InputError
        The folder holds no certificate that this release can read.

    Examples
    --------
    >>> import genbound, tempfile
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     genbound.save(genbound.certify("tree", X, y), folder, X, y)
    ...     verify(folder, X, y).ok, verify(folder, X, y[::-1]).failed
    (True, ('data', 'evidence'))
    """
    run = Run.read(path)
    if not is_given(run.record.blank(), X, y, y_pred, groups):
        return _verified(run, lambda model: _NO_DATA)
    if X is None:
        return _verified(run, lambda model: _against_predictions(run, [(y, y_pred, groups)]))
    X = as_features(X, len(as_labels(y)), least_rows=1)
    return _verified(run, lambda model: _against_table(run, model, X, y, groups))


def verify_file(path: Path, file: Path, form: Form) -> Verification:
    """Verify a run against a file, which is read as the run's own was unless `form` is set."""
    run = Run.read(path)
    source, as_before = run.record.source, asdict(form) == asdict(Form())
    if (saved := source.predictions) is not None:
        reading = {**asdict(saved), "form": saved.form if as_before else form}
        with opened_predictions(file, **reading) as batches:
            return _verified(run, lambda model: _against_predictions(run, batches))
    if source.kind != "table":
        raise InputError(
            "This run was not made from a file, so genbound cannot tell how to read one for it. "
            "Leave the file out, or in Python call genbound.verify(folder, X, y)."
        )
    schema = as_schema(source.schema).model_dump()
    table = read_again(
        file, {**schema, "options": schema["options"] | ({} if as_before else asdict(form))}
    )
    return _verified(run, lambda model: _against_table(run, model, table.X, table.y, table.groups))


def _verified(run: Run, against_data: Callable[[Any], list[Check]]) -> Verification:
    model, of_model = run.checked_model()
    checks = (*run.certificate_checks(), *of_model, run.report_check(), *against_data(model))
    checks += tuple(run.folder_checks())
    return Verification(run.record.claim, checks, (*run.notes, _VOUCHED))


def _against_table(run: Run, model: Any, X: Any, y: Any, groups: Any) -> list[Check]:
    layout = run.record.source.schema and as_schema(run.record.source.schema).columns
    if isinstance(X, pd.DataFrame) and isinstance(layout, Dense) and layout.has_header:
        names = [column.name for column in layout.features]
        # As for predicting, a name may differ in case.
        lacking = {name.casefold(): name for name in names if name not in X.columns}
        X = X.rename(columns=lambda it: it if it in names else lacking.pop(str(it).casefold(), it))
        if absent := [name for name in names if name not in X.columns]:
            detail = f"It lacks features of the certified table: {listed(absent)}."
            skipped = Check("evidence", "not-checked", "The model cannot read this data.")
            return [Check("data", "failed", detail), skipped]
        X = X[names]
    data = _data_check(run, fingerprints.of_table(X, y, groups))
    if data.status == "failed":
        earlier = _data_check(run, fingerprints.of_table(X, y, groups, as_held=True))
        data = earlier if earlier.status == "passed" else data
    if model is None:
        return [data, Check("evidence", "not-checked", "There is no certified model to run.")]
    certificate = replace(run.record.blank(), model=model)

    return [data, _evidence_check(run, lambda: recount(certificate, X, y, groups), "model")]


def _against_predictions(run: Run, batches: Iterable[Batch]) -> list[Check]:
    watched, certificate = fingerprints.WatchedBatches(batches), run.record.blank()
    evidence = _evidence_check(
        run, lambda: recount_predictions(certificate, watched), "predictions"
    )
    found = watched.fingerprints()
    if found != run.record.fingerprints.data and isinstance(batches, list):
        found = fingerprints.WatchedBatches(batches, as_held=True).fingerprints()
    return [_data_check(run, found), evidence]


def _data_check(run: Run, found: dict[str, str]) -> Check:
    if (saved := run.record.fingerprints.data) is None:
        return Check("data", "not-checked", "The run was saved without its fingerprints.")
    if parts := [name for name in {**saved, **found} if saved.get(name) != found.get(name)]:
        detail = f"Its {' and '.join(parts)} differ from those certified, in value or in order."
        return Check("data", "failed", detail)
    return Check("data", "passed", "It holds the certified values, in the same order.")


def _evidence_check(run: Run, count: Callable[[], Evidence], basis: str) -> Check:
    try:
        again = count()
    except NotApplicableError as refusal:
        if "transfer" in run.record.evidence or run.record.loss == "custom":
            return Check("evidence", "not-checked", str(refusal))
        # The route took this model once, so either it or the rows are no longer the same.
        return Check("evidence", "failed", f"The method refuses this model and data. {refusal}")
    except InputError as error:
        return Check("evidence", "failed", str(error))
    # Edited evidence, or a model from another version of its library, can fail in any way.
    except Exception as error:
        return Check("evidence", "failed", f"It cannot be counted again ({cause(error)}).")
    agreed = f"Counted again from the {basis} and the data, it comes out the same."
    if taken := [key for key in run.record.evidence if key not in again]:
        agreed += f" These entries were taken as saved: {', '.join(taken)}."
    return compared("evidence", run.record.evidence, again, agreed, _RECOUNTED_DIGITS)
