"""Two runs of SGD on neighbouring samples, against their bound."""

from typing import Any

import numpy as np

from genbound.lab.experiments.experiment import Findings
from genbound.lab.experiments.tradeoff import on_sphere
from genbound.lab.figures import BLUE, GREY, RED, label
from genbound.learners import StableSGD
from genbound.results.types import Floats

_N, _N_FEATURES, _N_NEIGHBOURS = 100, 10, 20
_STEP = 0.05
_EPOCHS = (1, 2, 3, 4, 6, 8, 10, 13, 16, 20)


def _models(X: Floats, y: Floats) -> list[StableSGD]:
    """Return the model after each number of epochs, all on one order of the rows."""
    settings: dict[str, Any] = {"step": _STEP, "radius": 1, "intercept_scaling": 0}
    return [StableSGD(n_epochs=k, **settings).fit(X, y) for k in _EPOCHS]


def run(rng: np.random.Generator) -> Findings:
    X, y = on_sphere(rng, _N, _N_FEATURES)
    models = _models(X, y)
    bound = np.array([model.score_shift_ / model.feature_norm_ for model in models])

    def distances(row: int, x_new: Floats, y_new: float) -> list[float]:
        X_other, y_other = X.copy(), y.copy()
        X_other[row], y_other[row] = x_new, y_new
        pairs = zip(models, _models(X_other, y_other), strict=True)
        return [float(np.linalg.norm(one.coef_ - other.coef_)) for one, other in pairs]

    fresh = zip(*on_sphere(rng, _N_NEIGHBOURS, _N_FEATURES), strict=True)
    random = np.array([distances(row, *new) for row, new in enumerate(fresh)])
    flipped = np.array(distances(0, X[0], -y[0]))

    def paint(ax: Any) -> None:
        ax.plot(_EPOCHS, bound, color=RED, linewidth=2.5, label="proven: 2 L · step · epochs")
        ax.plot(_EPOCHS, flipped, "o--", color=BLUE, label="one label flipped")
        lines = ax.plot(_EPOCHS, random.T, color=GREY, linewidth=0.7, zorder=1)
        lines[0].set_label("one row replaced at random")
        ax.set_ylim(bottom=0)
        ax.set_xticks(range(0, _EPOCHS[-1] + 1, 5))
        label(ax, "", "epochs", "distance between the two runs' weights", n_columns=3)

    return Findings(
        f"StableSGD with the logistic loss and step {_STEP}, on {_N} rows of norm 1. A second run "
        "visits the rows in the same order, with one row changed. The numbers are distances "
        f"between the runs' weights. 'replaced' is the largest in {_N_NEIGHBOURS} random changes.",
        {
            "epochs": _EPOCHS,
            "replaced": random.max(axis=0),
            "label flipped": flipped,
            "proven bound": bound,
        },
        "A step on a shared row never pushes the runs apart. A step on the changed row parts them "
        "by at most twice its size times the Lipschitz constant L, once in each epoch. So the "
        "bound grows with the training time, and stopping early buys stability. Real runs also "
        "pull back together, which the bound ignores.",
        (paint,),
    )
