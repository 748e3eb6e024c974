"""A cell of the campaign, and the ways in which its trials reach a certificate.

A cell is one way to a bound, with one model, on one problem. Each way draws a sample and calls
the public interface, as a user does.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.random import Generator
from sklearn.base import clone

from genbound.lab.coverage.problems import problem
from genbound.lab.coverage.truth import Check, checked
from genbound.results.errors import InputError
from genbound.results.types import Array
from genbound.routes.registry import ROUTES
from genbound.workflows.certify import certify
from genbound.workflows.fitted import certify_fitted
from genbound.workflows.heldout import certify_heldout
from genbound.workflows.predictions import certify_predictions
from genbound.workflows.srm import minimize_bound

DELTA = 0.1
_PLAIN = (str, int, float, tuple)
_N_TRAINING_ROWS = 150
_N_LOOKS = 8
_N_COPIES = 5

# Runs one trial. It gives several checks if their claims must all hold together.
Way: TypeAlias = Callable[["Cell", np.random.Generator], list[Check]]


@dataclass(frozen=True, eq=False)
class Cell:
    """What one trial does.

    Attributes
    ----------
    route
        The route that must issue the certificate, or the name of a control.
    options
        Further arguments for the call that certifies.
    rivals
        Other routes that the call is free to choose.
    delta
        The share of trials that may be wrong.
    """

    route: str
    way: Way
    estimator: Any
    problem: str
    n_rows: int
    options: Mapping[str, Any]
    rivals: tuple[str, ...] = ()
    delta: float = DELTA

    @property
    def setting(self) -> str:
        """The way, the model and the options in a few words."""
        model = "list" if isinstance(self.estimator, list) else type(self.estimator).__name__
        model = self.estimator if isinstance(self.estimator, str) else model
        options = [
            f"{name}={value if isinstance(value, _PLAIN) else type(value).__name__}"
            for name, value in self.options.items()
        ]
        return " ".join([self.way.__name__, *[model] * (self.estimator is not None), *options])

    @property
    def name(self) -> str:
        """A name of its own, which also seeds its trials."""
        return f"{self.route}, {self.problem}, {self.n_rows} rows, {self.setting}"

    def sample(self, rng: np.random.Generator) -> tuple[Array, Array]:
        """Draw the rows of one trial."""
        return problem(self.problem).sample(self.n_rows, rng)

    def fit(self, X: Array, y: Array, rng: np.random.Generator) -> Any:
        """Train the estimator as a user would, without genbound."""
        if len(np.unique(y)) < 2:
            raise InputError("The sample holds one class.")
        model = clone(self.estimator)
        seeds = {name: seed(rng) for name in model.get_params() if name.endswith("random_state")}
        return model.set_params(**seeds).fit(X, y)


def seed(rng: np.random.Generator) -> int:
    """Draw a `random_state`."""
    return int(rng.integers(2**31 - 1))


def cells(
    route: str,
    way: Way,
    estimator: Any,
    n_rows: int,
    problems: str,
    rivals: tuple[str, ...] = (),
    **options: Any,
) -> list[Cell]:
    """Return a cell for each of the problems, whose names are separated by spaces."""
    return [Cell(route, way, estimator, name, n_rows, options, rivals) for name in problems.split()]


def trained(cell: Cell, rng: Generator) -> list[Check]:
    """`certify`."""
    return _certified(cell, *cell.sample(rng), rng)


def sorted_rows(cell: Cell, rng: Generator) -> list[Check]:
    """`certify` on a table that is sorted by its target, under the same seed in every trial."""
    X, y = cell.sample(rng)
    order = np.argsort(y, kind="stable")
    return _certified(cell, X[order], y[order], rng, random_state=0)


def grouped(cell: Cell, rng: Generator) -> list[Check]:
    """`certify` with `groups=`."""
    X, y, groups = grouped_sample(cell, rng)
    return _certified(cell, X, y, rng, groups=groups)


def refitted(cell: Cell, rng: Generator) -> list[Check]:
    """`certify` with `unlabeled=`."""
    return _certified(cell, *cell.sample(rng), rng, unlabeled=cell.sample(rng)[0])


def minimized(cell: Cell, rng: Generator) -> list[Check]:
    """`minimize_bound`."""
    certificate = minimize_bound(cell.estimator, *cell.sample(rng), **_with_method(cell, rng))
    return [checked(certificate, problem(cell.problem))]


def fitted(cell: Cell, rng: Generator) -> list[Check]:
    """`certify_fitted`."""
    X, y = cell.sample(rng)
    certificate = certify_fitted(cell.fit(X, y, rng), X, y, **_with_method(cell, rng))
    return [checked(certificate, problem(cell.problem))]


def heldout(cell: Cell, rng: Generator) -> list[Check]:
    """`certify_heldout`."""
    certificate = certify_heldout(other_model(cell, rng), *cell.sample(rng), **_options(cell, rng))
    return [checked(certificate, problem(cell.problem))]


def predicted(cell: Cell, rng: Generator) -> list[Check]:
    """`certify_predictions`."""
    return _looks(cell, rng, [cell.n_rows])


def watched(cell: Cell, rng: Generator) -> list[Check]:
    """`certify_predictions`, again and again as the test set grows."""
    return _looks(cell, rng, np.geomspace(10, cell.n_rows, _N_LOOKS).round().astype(int).tolist())


def other_model(cell: Cell, rng: Generator) -> Any:
    """Train the estimator, or each in a list, on a sample of its own."""
    if isinstance(cell.estimator, list):
        return [other_model(replace(cell, estimator=each), rng) for each in cell.estimator]
    return cell.fit(*problem(cell.problem).sample(_N_TRAINING_ROWS, rng), rng)


def grouped_sample(cell: Cell, rng: Generator) -> tuple[Array, Array, Array]:
    """Draw groups of two rows, and fill those that have no unusual target with copies.

    A group's mean loss is that of its two rows, so the risk per group is the problem's risk. The
    mean over rows flatters any good model.
    """
    source = problem(cell.problem)
    i, j = source.draw(cell.n_rows, rng)
    groups = np.arange(cell.n_rows) // 2
    unusual = source.chances[i, j] < source.chances[i].max(axis=1)
    copies = np.where(np.isin(groups, groups[unusual]), 1, _N_COPIES)
    i, j, groups = (np.repeat(values, copies) for values in (i, j, groups))
    return source.points[i], source.targets[i, j], groups


def _options(cell: Cell, rng: Generator) -> dict[str, Any]:
    return {"delta": DELTA, "random_state": seed(rng), **cell.options}


def _with_method(cell: Cell, rng: Generator) -> dict[str, Any]:
    return {"method": ROUTES[cell.route].method} | _options(cell, rng)


def _certified(cell: Cell, X: Array, y: Array, rng: Generator, **more: Any) -> list[Check]:
    certificate = certify(cell.estimator, X, y, **_with_method(cell, rng) | more)
    return [checked(certificate, problem(cell.problem))]


def _looks(cell: Cell, rng: Generator, sizes: list[int]) -> list[Check]:
    model, (X, y) = other_model(cell, rng), cell.sample(rng)
    answers, options = model.predict(X), _options(cell, rng)
    certificates = [certify_predictions(y[:n], answers[:n], **options) for n in sizes]
    return [checked(certificate, problem(cell.problem), model) for certificate in certificates]
