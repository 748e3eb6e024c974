"""The sparse format of LIBSVM and SVMlight, which scikit-learn parses."""

import io
import re
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from genbound.results.errors import InputError
from genbound.results.text import quoted
from genbound.tables.formats.source import first_lines, lines_of
from genbound.tables.limits import MOST_SPARSE_COLUMNS, check_limit

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_PAIR = re.compile(rf"(\d+|qid):{_NUMBER}")
_N_LINES_JUDGED = 20


@dataclass
class SparseRows:
    """A CSR matrix whose columns are numbered as in the file, and the labels if it has any."""

    X: Any
    y: NDArray[np.float64] | None
    facts: dict[str, Any] = field(default_factory=lambda: {"format": "LIBSVM"})
    notes: list[str] = field(default_factory=list)


def is_libsvm(path: Path) -> bool:
    """Say whether most of the first lines are a label and then pairs such as `3:0.5`."""
    rows = [_words(line)[:50] for line in islice(first_lines(path, "#"), _N_LINES_JUDGED)]
    telling = [row[1:] or row for row in rows if row[1:] or not re.fullmatch(_NUMBER, row[0])]
    return 2 * sum(all(map(_PAIR.fullmatch, row)) for row in telling) > len(telling)


def read_libsvm(path: Path) -> SparseRows:
    """Read a LIBSVM file. An index that a row leaves out is a zero."""
    from sklearn.datasets import load_svmlight_file

    labelled = ":" not in _words(next(first_lines(path, "#")))[0]
    with path.open("rb") as file:
        # scikit-learn needs a label on each line, and a line feed at its end.
        source: Any = file
        if not labelled or next(lines_of(path)).endswith("\r"):
            start = "" if labelled else "0 "
            lines = (start + line.strip() for line in lines_of(path) if _words(line))
            source = io.BytesIO("\n".join(lines).encode())
        try:
            X, y = load_svmlight_file(source, zero_based=True)
        except (ValueError, OverflowError) as error:
            raise _bad_line(path, labelled, error) from error
    check_limit(X.shape[1] - 1, MOST_SPARSE_COLUMNS, "columns", "Number the features from 1.")
    if np.isinf(X.data).any() or not np.isfinite(y).all():
        raise _bad_line(path, labelled, "a value is not finite")
    return SparseRows(X, y if labelled else None)


def _words(line: str) -> list[str]:
    return line.partition("#")[0].split()


def _bad_line(path: Path, labelled: bool, cause: object) -> InputError:
    for number, line in enumerate(lines_of(path), 1):
        if not (words := _words(line)):
            continue
        pairs = list(map(_PAIR.fullmatch, words[labelled:]))
        indices = [float(pair[1]) for pair in pairs if pair and pair[1] != "qid"]
        good_label = not labelled or re.fullmatch(_NUMBER, words[0])
        rising = indices == sorted(set(indices)) and max(indices, default=0) <= MOST_SPARSE_COLUMNS
        if not (good_label and all(pairs) and rising):
            return InputError(
                f"Line {number} is not in the LIBSVM format: {quoted(line.strip())}. It needs one "
                f"numeric label, then index:value pairs whose indices rise, up to "
                f"{MOST_SPARSE_COLUMNS:,}."
            )
    return InputError(f"The LIBSVM file cannot be read ({cause}). Correct that value.")
