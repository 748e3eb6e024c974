"""Running many refits here, in other processes or on a Dask cluster, with the same results."""

import inspect
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from numbers import Integral
from typing import Any, TypeAlias, TypeVar

from joblib import Parallel, delayed, parallel_config
from joblib.parallel import get_active_backend
from threadpoolctl import threadpool_limits

from genbound.results.errors import InputError
from genbound.results.text import quoted
from genbound.results.types import Progress

Task = TypeVar("Task")
Result = TypeVar("Result")
# The arguments of `warnings.warn_explicit`: text, category, file, line and module.
_Warning: TypeAlias = tuple[str, type[Warning], str, int, str]

_MOST_BATCHES = 50
_PATIENCE_SECONDS = 10
_MUST_MATCH = ("genbound", "scikit-learn")
_ONE_AT_A_TIME = threading.RLock()


@contextmanager
def one_thread() -> Iterator[None]:
    """Compute alone in this process, so that no result depends on how threads interleave.

    Sums are rounded differently when threads share them, and the threads of one process share
    the random generators of libsvm and liblinear.
    """
    with _ONE_AT_A_TIME, threadpool_limits(1), parallel_config(backend="sequential"):
        yield


@dataclass(frozen=True)
class Workers:
    """Somewhere to run tasks. Get one from `workers`."""

    n_jobs: int | None
    client: Any
    progress: Progress

    def map(
        self, function: Callable[[Task], Result], tasks: Sequence[Task], stage: str
    ) -> list[Result]:
        """Return `function(task)` for each task, in order. Each distinct warning is given once.

        Put large data in `function`, and keep the tasks small. A task must hold any seed that it
        needs, and must change nothing: it runs again if its worker is lost.
        """
        size = max(1, -(-len(tasks) // _MOST_BATCHES))
        batches = [list(tasks[start : start + size]) for start in range(0, len(tasks), size)]
        results: list[Result] = []
        caught: dict[_Warning, None] = {}
        self.progress(stage, 0, len(tasks))
        with self._backend(function) as sent:
            run = Parallel(return_as="generator", batch_size=1)
            for part, warned in run(delayed(_run)(sent, batch) for batch in batches):
                results += part
                caught |= dict.fromkeys(warned)
                self.progress(stage, len(results), len(tasks))
        for warning in caught:
            warnings.warn_explicit(*warning)
        return results

    @contextmanager
    def _backend(self, function: Callable[..., Any]) -> Iterator[Any]:
        if self.client is not None:
            # A partial is opaque to Dask, which would otherwise look inside for its own objects.
            with _shared(self.client, partial(function)) as future:
                yield future
        else:
            # Without n_jobs, the caller's own joblib configuration holds.
            with parallel_config(**({} if self.n_jobs is None else {"n_jobs": self.n_jobs})):
                yield function


@contextmanager
def workers(
    n_jobs: int | None = None, scheduler: str | None = None, progress: Progress | None = None
) -> Iterator[Workers]:
    """Open `n_jobs` processes, or the Dask cluster whose scheduler has this address.

    Examples
    --------
    >>> with workers() as pool:
    ...     pool.map(abs, [-2, 3], "Taking sizes")
    [2, 3]
    """
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(
            f"n_jobs must be a number of processes, or -1 for one on each core; got {n_jobs!r}."
        )
    report = progress or (lambda stage, n_done, n_steps: None)
    if scheduler is None:
        yield Workers(n_jobs, None, report)
    elif n_jobs is not None:
        raise InputError("A cluster uses all its workers. Give n_jobs or a scheduler, not both.")
    else:
        with _connected(scheduler) as client:
            yield Workers(None, client, report)


def _run(
    function: Callable[[Task], Result], batch: list[Task]
) -> tuple[list[Result], list[_Warning]]:
    with one_thread(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        results = [function(task) for task in batch]
    distinct = dict.fromkeys((str(w.message), w.category, w.filename, w.lineno) for w in caught)
    return results, [(*warning, _module_of(warning[2])) for warning in distinct]


def _module_of(file: str) -> str:
    """Name the module that a file holds, by which callers filter warnings."""
    return getattr(inspect.getmodule(None, file), "__name__", file)


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    """Yield a client of the scheduler at this address, once it has a worker that can refit."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError(
            "Running on a cluster needs Dask. Install it with: pip install 'genbound[cluster]'"
        ) from None
    if not isinstance(address, str) or not address.strip():
        # Dask would start a cluster of its own.
        raise InputError(
            f"The scheduler is given by its address, as tcp://HOST:PORT; got {address!r:.60}."
        )
    try:
        client = Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answered at {quoted(address)}. Check that one is running, and "
            "give its address as tcp://HOST:PORT."
        ) from error
    try:
        _check_workers(client)
        yield client
    except KilledWorker as error:
        raise InputError(
            "Several workers died on the same refit, perhaps for want of memory. Give each "
            "worker more, or use fewer rows."
        ) from error
    except CancelledError as error:
        raise InputError(
            f"The scheduler at {quoted(address)} was lost before the work was done. Start it, "
            "and run this again."
        ) from error
    finally:
        client.close()


@contextmanager
def _shared(client: Any, thing: Any) -> Iterator[Any]:
    """Point joblib at the cluster, and yield a handle that stands for `thing` in its tasks.

    joblib would scatter a large argument, which is then lost with the worker that holds it. The
    result of a task can be made again from what the scheduler keeps.
    """
    with parallel_config(backend="dask", client=client, n_jobs=-1):
        # If the cluster had one thread in all, joblib would run the tasks here instead.
        backend = get_active_backend()[0]
        count = backend.effective_n_jobs
        backend.effective_n_jobs = lambda n_jobs: max(2, count(n_jobs))
        yield client.submit(partial(_itself, thing), pure=False)


def _itself(thing: Any) -> Any:
    return thing


def _check_workers(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
    except TimeoutError as error:
        raise InputError(
            "The scheduler has no workers. Start some with: dask worker ADDRESS --nthreads 1"
        ) from error
    for package in _MUST_MATCH:
        for worker, found in client.run(version, package, on_error="return").items():
            if isinstance(found, PackageNotFoundError | str) and found != version(package):
                has = f"version {found}" if isinstance(found, str) else "no copy"
                raise InputError(
                    f"The worker {worker} has {has} of {package}. Install version "
                    f"{version(package)} on every worker, so that all give the same numbers."
                )
