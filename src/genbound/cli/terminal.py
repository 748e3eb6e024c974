"""Results to standard output; progress, notes and errors to standard error."""

import io
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext, redirect_stdout
from typing import Any, Protocol

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from genbound.results.errors import InputError
from genbound.results.text import printable
from genbound.runs.json_text import json_text


class Result(Protocol):
    """Something that a command can print in both ways."""

    def summary(self) -> str: ...

    def to_dict(self) -> dict[str, Any]: ...


def show(result: Result, *, as_json: bool) -> None:
    """Print a result for a person, or as one JSON object."""
    if as_json:
        show_json(result.to_dict())
    else:
        show_text(result.summary())


def show_json(fields: Mapping[str, Any]) -> None:
    """Print one JSON object. Its notes also go to standard error, where a person will see them."""
    print(json_text(fields))
    for note in fields.get("notes", ()):
        show_note(note)


def show_text(text: str) -> None:
    """Print text, spelling out what the terminal's encoding lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding))


def show_note(note: str) -> None:
    """Print one line to standard error."""
    print(printable(note), file=sys.stderr)


@contextmanager
def checked_output() -> Iterator[None]:
    """Raise an OSError unless all that is printed reaches standard output."""
    if (stream := sys.stdout) is None:
        raise InputError("Standard output is closed. Redirect it to a file or to /dev/null.")
    with ExitStack() as stack:
        if isinstance(getattr(stream, "buffer", None), io.FileIO):
            # Unbuffered, Python does not notice when the system takes only a part of a write.
            text: Any = {"encoding": stream.encoding, "errors": stream.errors}
            stream = stack.enter_context(open(stream.fileno(), "w", 1, closefd=False, **text))
            stack.enter_context(redirect_stdout(stream))
        stack.callback(stream.flush)
        yield


@contextmanager
def working() -> Iterator[Callable[[str, int, int], None]]:
    """Show a progress bar in a terminal, and hide the presets' warnings.

    A solver that stops early gives a worse model, and the bound is about that model.
    """
    console = Console(stderr=True)
    bar = Progress(
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
    )
    task = bar.add_task("Starting", total=None)

    def report(stage: str, n_done: int, n_steps: int) -> None:
        bar.update(task, description=stage, completed=n_done, total=n_steps, refresh=True)

    with bar if console.is_terminal else nullcontext(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="sklearn")
        yield report
