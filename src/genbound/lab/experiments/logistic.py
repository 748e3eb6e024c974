"""Experiments on the stable learners, with logistic labels on the unit sphere."""

from typing import Any

import numpy as np
from scipy import special

from genbound import bounds
from genbound.lab.experiments.experiment import Findings
from genbound.lab.figures import BLACK, BLUE, GREEN, GREY, ORANGE, RED, label
from genbound.learners import RegularizedClassifier, StableSGD
from genbound.results.types import Floats

_NORM = 8.0

_N, _N_FEATURES, _N_SAMPLES, _N_POPULATION = 200, 40, 20, 5_000
_LAMS = 10 ** np.arange(-6, 0.1, 0.5)

_N_SGD_ROWS, _N_SGD_FEATURES, _N_NEIGHBOURS = 100, 10, 20
_STEP = 0.05
_EPOCHS = (1, 2, 3, 4, 6, 8, 10, 13, 16, 20)


def _on_sphere(rng: np.random.Generator, n: int, n_features: int) -> tuple[Floats, Floats]:
    """Draw rows of norm 1, and logistic labels that follow their first feature."""
    X = rng.normal(size=(n, n_features))
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    return X, np.where(rng.random(n) < special.expit(_NORM * X[:, 0]), 1.0, -1.0)


def run_tradeoff(rng: np.random.Generator) -> Findings:
    """Set the penalty's trade between fit and stability against the oracle inequality."""
    # The source is a finite population, so that every true risk is exact.
    X, y = _on_sphere(rng, _N_POPULATION, _N_FEATURES)

    def measure(lam: float, rows: Any) -> tuple[float, float]:
        model = RegularizedClassifier(lam=lam, radius=1, intercept_scaling=0).fit(X[rows], y[rows])
        losses = np.logaddexp(0, -y * (X @ model.coef_[0]))
        return losses[rows].mean(), losses.mean()

    samples = rng.integers(_N_POPULATION, size=(_N_SAMPLES, _N))
    fitted, risk = np.mean([[measure(lam, rows) for rows in samples] for lam in _LAMS], axis=1).T
    rival = float(np.logaddexp(0, -y * _NORM * X[:, 0]).mean())
    beta = np.asarray(bounds.regularized_beta(_N, 1, lam=_LAMS))
    oracle = rival + np.asarray(bounds.oracle_excess(_N, 1, weight_norm=_NORM, lam=_LAMS))
    best = float(bounds.best_lambda(_N, 1, weight_norm=_NORM))

    def losses(ax: Any) -> None:
        ax.semilogx(_LAMS, fitted, "o-", color=BLUE, label="training loss")
        ax.plot(_LAMS, risk, "s-", color=ORANGE, label="true risk")
        ax.fill_between(_LAMS, fitted, risk, color=GREY, alpha=0.2, label="gap")
        ax.axhline(rival, color=BLACK, linestyle=":", label="risk of the true weights u")
        label(ax, "What happens", "penalty, lam", "expected logistic loss", n_columns=2)

    def terms(ax: Any) -> None:
        ax.loglog(_LAMS, oracle - rival, color=RED, linewidth=2.5, label="bound: the two together")
        ax.plot(_LAMS, _LAMS * _NORM**2, "--", color=BLUE, label="fit: lam |u|²")
        ax.plot(_LAMS, beta, "-.", color=GREEN, label="stability: 1 / (lam n)")
        ax.plot(_LAMS, risk - rival, "s-", color=ORANGE, label="measured")
        ax.axvline(best, color=BLACK, linestyle=":", label="the bound's best lam")
        ax.set_ylim(0.02, 100)
        label(ax, "The oracle inequality", "penalty, lam", "risk above that of u", n_columns=2)

    return Findings(
        f"Logistic regression with the penalty lam ||w||^2, on {_N} rows of norm 1 in "
        f"{_N_FEATURES} dimensions. The true weights u have norm {_NORM:g} and risk {rival:.3f}. "
        f"Each measured number is a mean over {_N_SAMPLES} samples.",
        {
            "lam": _LAMS,
            "training loss": fitted,
            "true risk": risk,
            "gap": risk - fitted,
            "proven beta": beta,
            "oracle bound": oracle,
        },
        "A larger penalty fits worse and narrows the gap, so the true risk is least in between, "
        f"at lam = {_LAMS[risk.argmin()]:.2g}. The oracle inequality adds lam ||u||^2 and beta to "
        f"the risk of u. It is loose, but it is least at lam = {best:.2g}, without a look at any "
        "row. It holds in expectation, and certifies no single model.",
        (losses, terms),
    )


def _models(X: Floats, y: Floats) -> list[StableSGD]:
    """Return the model after each number of epochs, all on one order of the rows."""
    settings: dict[str, Any] = {"step": _STEP, "radius": 1, "intercept_scaling": 0}
    return [StableSGD(n_epochs=k, **settings).fit(X, y) for k in _EPOCHS]


def run_sgd(rng: np.random.Generator) -> Findings:
    """Set two runs of SGD on neighbouring samples against their bound."""
    X, y = _on_sphere(rng, _N_SGD_ROWS, _N_SGD_FEATURES)
    models = _models(X, y)
    bound = np.array([model.score_shift_ / model.feature_norm_ for model in models])

    def distances(row: int, x_new: Floats, y_new: float) -> list[float]:
        X_other, y_other = X.copy(), y.copy()
        X_other[row], y_other[row] = x_new, y_new
        pairs = zip(models, _models(X_other, y_other), strict=True)
        return [float(np.linalg.norm(one.coef_ - other.coef_)) for one, other in pairs]

    fresh = zip(*_on_sphere(rng, _N_NEIGHBOURS, _N_SGD_FEATURES), strict=True)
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
        f"StableSGD with the logistic loss and step {_STEP}, on {_N_SGD_ROWS} rows of norm 1. A "
        "second run visits the rows in the same order, with one row changed. The numbers are "
        f"distances between the runs' weights. 'replaced' is the largest in {_N_NEIGHBOURS} random "
        "changes.",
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
