"""A cell: one way to a bound, with one model, on one problem."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import clone

from genbound.lab.coverage.problems import Array, problem
from genbound.lab.coverage.truth import Check
from genbound.results.errors import InputError

DELTA = 0.1
_PLAIN = (str, int, float, tuple)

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
