"""`genbound lab coverage`. Heavy libraries load only once it runs."""

import sys

from genbound.cli.delivery import CheckFailed
from genbound.cli.terminal import show


def coverage(
    *,
    route: list[str] | None = None,
    problem: list[str] | None = None,
    trials: int = 500,
    seed: int = 0,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    json: bool = False,
) -> None:
    """Count how often certificates are wrong where the true risk is known.

    The whole campaign takes about 40 minutes of processor time. It exits with status 1 if a route
    fails, or if an unsound control is not caught.

    Parameters
    ----------
    route
        Run only the cells of this route or control. Repeat it for several.
    problem
        Run only the cells on this problem. Repeat it for several.
    trials
        The number of samples for each cell.
    seed
        Seeds the samples.
    n_jobs
        The number of processes, or -1 for one on each core.
    scheduler
        Run on the Dask cluster at this address, such as tcp://127.0.0.1:8786.
    json
        Print one JSON object, which holds every cell.
    """
    from genbound.lab import measure_coverage

    found = measure_coverage(
        routes=route,
        problems=problem,
        n_trials=trials,
        random_state=seed,
        n_jobs=n_jobs,
        scheduler=scheduler,
        progress=_show_cell,
    )
    show(found, as_json=json)
    if any(cell.verdict == "FAILS" for cell in found.cells):
        raise CheckFailed("A route failed the campaign. Do not rely on its certificates.")
    if not found.passed:
        raise CheckFailed(
            "An unsound control was not caught, so this run shows too little. Raise --trials."
        )


def _show_cell(verdict: str, n_done: int, n_cells: int) -> None:
    """Keep a line for each cell, so that a run which is cut short loses nothing."""
    print(f"[{n_done}/{n_cells}] {verdict}", file=sys.stderr, flush=True)
