"""Running the cells, and judging each by how often its claims were wrong."""

import math
import time
import warnings
import zlib
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from genbound.data.sample import as_seed
from genbound.lab.coverage.cell import Cell
from genbound.lab.coverage.controls import CONTROLS
from genbound.lab.coverage.grid import GRID
from genbound.lab.coverage.problems import PROBLEMS
from genbound.lab.coverage.result import FALSE_ALARM, CellResult, Coverage, Trial
from genbound.lab.parallel import workers
from genbound.learners._settings import whole
from genbound.results.errors import InputError, NotApplicableError
from genbound.results.text import listed, quoted
from genbound.results.types import Progress

CELLS = (*CONTROLS, *GRID)
# Shared among all the cells, so that a cell has the same verdict in any selection.
LEVEL = FALSE_ALARM / len(CELLS)
_TRIALS_PER_TASK = 20


def measure_coverage(
    *,
    routes: str | Iterable[str] | None = None,
    problems: str | Iterable[str] | None = None,
    n_trials: int = 500,
    random_state: Any = 0,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Coverage:
    """Count how often each route's certificates are wrong, on problems whose risk is known.

    A cell is one way to a bound on one problem. It fails if it is wrong significantly more often
    than its `delta` allows. Unsound controls run too, and must fail.

    Parameters
    ----------
    routes, problems : str or list of str, optional
        Run only the cells of these routes or controls, and only those on these problems.
    n_trials : int
        The number of samples for each cell. With few, the controls cannot be caught.
    random_state : int, generator or None
        Seeds the samples. A cell gives the same numbers in any selection, wherever it runs.
    n_jobs : int, optional
        The number of processes, or -1 for one on each core.
    scheduler : str, optional
        The address of a Dask scheduler whose workers are to run the trials.
    progress : callable, optional
        Called as `progress(verdict, n_done, n_cells)` when a cell ends, with its result in words.

    Returns
    -------
    Coverage

    Examples
    --------
    >>> found = measure_coverage(routes=["vc-declared", "training-error"], problems="noisy",
    ...                          n_trials=10)
    >>> [(cell.route, cell.n_wrong, cell.verdict) for cell in found.cells]
    [('training-error', 10, 'caught'), ('vc-declared', 0, 'holds')]
    >>> found.passed
    True
    """
    n_trials, seed = whole("n_trials", n_trials), as_seed(random_state)
    chosen = _selected(routes, problems)
    starts = range(0, n_trials, _TRIALS_PER_TASK)
    tasks = [range(start, min(start + _TRIALS_PER_TASK, n_trials)) for start in starts]
    results: list[CellResult] = []
    with workers(n_jobs, scheduler) as pool:
        for cell in chosen:
            parts = pool.map(partial(_trials, cell, seed), tasks, cell.name)
            trials = [trial for part in parts for trial in part]
            results.append(CellResult.of(cell, trials, LEVEL, control=cell in CONTROLS))
            if progress:
                progress(str(results[-1]), len(results), len(chosen))
    return Coverage(tuple(results), n_trials, LEVEL, seed)


def _selected(routes: Any, problems: Any) -> list[Cell]:
    routes = _names("route or control", routes, dict.fromkeys(cell.route for cell in CELLS))
    problems = _names("problem", problems, PROBLEMS)
    if chosen := [cell for cell in CELLS if cell.route in routes and cell.problem in problems]:
        return chosen
    raise InputError("No cell has both such a route and such a problem. Select by one alone.")


def _names(kind: str, given: Any, known: Collection[str]) -> Collection[str]:
    if given is None:
        return known
    names = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    for name in names:
        if not isinstance(name, str) or name not in known:
            raise InputError(
                f"There is no {kind} called {quoted(name)}. "
                f"Choose from {listed(known, len(known))}."
            )
    return names


def _trials(cell: Cell, seed: int, numbers: Sequence[int]) -> list[Trial]:
    key = zlib.crc32(cell.name.encode())
    # A solver that stops early gives a worse model, and the bound is about that model.
    with warnings.catch_warnings(action="ignore"):
        return [_trial(cell, np.random.default_rng([seed, key, number])) for number in numbers]


def _trial(cell: Cell, rng: np.random.Generator) -> Trial:
    start = time.process_time()
    try:
        checks = cell.way(cell, rng)
    except (InputError, NotApplicableError) as refusal:
        return Trial(time.process_time() - start, refusal=str(refusal))
    except Exception as error:
        # One crash fails its cell, and must not cost the results of the others.
        return Trial(time.process_time() - start, fault=f"{type(error).__name__}: {error}")
    last, fault = checks[-1], None
    if last.route not in (None, cell.route, *cell.rivals):
        fault = f"The certificate came from the route {last.route}."
    elif not math.isfinite(last.bound - last.risk):
        fault = "The bound or the risk is not a number."
    wrong = any(check.wrong for check in checks)
    return Trial(time.process_time() - start, wrong, last.bound, last.risk, fault=fault)
