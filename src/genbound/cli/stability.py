"""`genbound stability`. Heavy libraries load only once it runs."""

import ast
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from genbound.cli.figure_file import check_path, write_figure
from genbound.cli.reading import READING, File, Reading
from genbound.cli.terminal import show, show_text, working
from genbound.results.arguments import check_delta
from genbound.results.errors import InputError
from genbound.results.text import quoted

_WORDS = {"none": None, "true": True, "false": False}


def stability(
    file: File,
    /,
    *,
    target: str,
    model: str = "stable",
    settings: Annotated[list[str] | None, Parameter(name="--set")] = None,
    sweep: str | None = None,
    loss: str = "auto",
    preprocessing: str = "auto",
    n_changes: int | None = None,
    delta: float = 0.05,
    seed: int = 0,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    out: Path | None = None,
    force: bool = False,
    json: bool = False,
    reading: Reading = READING,
) -> None:
    """Measure how far one row can move a model, and find the rows that move it most.

    Parameters
    ----------
    file
        A table, or - for standard input.
    target
        The column to predict: its name, or its number counting from 1.
    model
        Any model that certify names. stable and stable-sgd have a proven beta.
    settings
        Change a setting of the model, as in lam=0.1. May be repeated.
    sweep
        Measure at several values of a setting, as in lambda=0.001,0.1,10 or degree=1,2,3.
    loss
        brier, ramp or zero-one; for regression, squared or absolute. For a stable model, auto is
        its training loss.
    preprocessing
        refit it with each model, or freeze it on separate rows. auto freezes it for stable models.
    n_changes
        How many random rows to remove and replace: 100, or 10,000 where no refit is needed.
    delta
        The chance that an interval misses.
    seed
        Seeds the split, the changes and the model.
    n_jobs
        The number of processes that refit, or -1 for one on each core.
    scheduler
        Refit on the Dask cluster at this address, such as tcp://127.0.0.1:8786.
    out
        Write a figure to this .png, .svg or .pdf file.
    force
        Replace that file if it exists.
    json
        Print one JSON object.
    """
    check_delta(delta)
    fixed = {name: _value(text) for name, text in (_pair("--set", s) for s in settings or ())}
    swept = None if sweep is None else _pair("--sweep", sweep)
    if out is not None:
        check_path(out, force=force)
    with working() as progress, _no_logs():
        progress("Reading the table", 0, 1)
        from genbound import lab
        from genbound.models.presets import only_regresses

        model = "stable" if model == "auto" else model
        if only_regresses(model) or loss in ("squared", "absolute"):
            reading = replace(reading, task=reading.task or "regression")
        table = reading.table(file, target)
        options: dict[str, Any] = {
            "loss": loss,
            "settings": fixed,
            "preprocessing": preprocessing,
            "n_changes": n_changes,
            "task": table.task,
            "delta": delta,
            "random_state": seed,
            "n_jobs": n_jobs,
            "scheduler": scheduler,
            "progress": progress,
        }

        def in_file(found: lab.Stability) -> lab.Stability:
            rows = table.row_numbers[found.rows]
            return replace(found, rows=rows, row_name="data row", notes=table.notes + found.notes)

        result: lab.Stability | lab.Sweep
        if swept is None:
            result = in_file(lab.measure_stability(model, table.X, table.y, **options))
        else:
            options |= {"parameter": swept[0], "values": map(_value, swept[1].split(","))}
            result = lab.sweep_stability(model, table.X, table.y, **options)
            result = replace(result, results=tuple(map(in_file, result.results)))
    show(result, as_json=json)
    if out is not None:
        write_figure(result.plot(), out, force=force)
        if not json:
            show_text(f"\nThe figure is in {quoted(out, 200)}.")


@contextmanager
def _no_logs() -> Iterator[None]:
    """Dask logs tracebacks for a lost connection, which the command reports in one line."""
    logging.disable(logging.ERROR)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


def _pair(flag: str, text: str) -> tuple[str, str]:
    name, _, value = (part.strip() for part in text.partition("="))
    if not name or not value.strip(", "):
        raise InputError(f"{flag} takes NAME=VALUE, as in lam=0.1; got {quoted(text)}.")
    return name, value.strip(", ")


def _value(text: str) -> Any:
    """Read a number, a tuple, none, true or false. Anything else is a word."""
    text = text.strip()
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        return _WORDS.get(text.lower(), text)
