"""The values that a learner's open settings may take, in terms of the design rows' own scale."""

import math
from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler
from sklearn.utils.extmath import row_norms

from genbound.data.split import Rows
from genbound.learners import ConvexLoss, StableSGD, StableSGDRegressor
from genbound.models.pipelines import Step
from genbound.models.relevance import RelevanceScaler
from genbound.models.stable import Stable
from genbound.results.errors import InputError

_MOST_WHITENED_FEATURES = 200
_ROWS_PER_WHITENED_FEATURE = 10
_N_EPOCHS = 5
# Sums of squares of larger values can overflow.
_LARGEST_VALUE = 1e140


def require_moderate(rows: Rows) -> None:
    """Refuse features whose scale cannot be measured."""
    if (largest := abs(rows.X).max()) > _LARGEST_VALUE:
        raise InputError(
            f"A feature has a value of size {largest:.3g}, which is too large to square. Rescale "
            "it or, if it marks a missing value, replace it by NaN and impute it."
        )


def scaling(learner: Stable, name: str, power: int) -> list[Step]:
    """Return the unfitted steps that scale the features, then weigh them by their relevance."""
    steps: list[Step] = []
    if name != "none":
        steps += [("scale", StandardScaler(with_mean=name != "divide", with_std=name != "center"))]
    if name == "whiten":
        # Directions in which the design rows hardly vary would be blown up, so they are dropped.
        steps += [("whiten", PCA(0.999, whiten=True, svd_solver="full"))]
    if power:
        steps += [("weigh", RelevanceScaler(power, classes=is_classifier(learner)))]
    return steps


def open_settings(learner: Stable) -> list[str]:
    """Name the settings, but for the margin, that are left to the design rows."""
    settings = learner.get_params()
    unused = {"margin", "random_state"}
    if settings.get("kernel") != "rbf":
        unused.add("gamma")
    if settings.get("loss") != "squared":
        unused.add("target_radius")
    if settings.get("lam", settings.get("step")) is not None:
        unused.add("gain")
    if np.ndim(settings.get("step")):
        unused.add("n_epochs")
    return [name for name, value in settings.items() if value is None and name not in unused]


def options(learner: Stable, X: Any) -> dict[str, tuple[Any, ...]]:
    """List the options for each choice to be made. The search starts from the first of each."""
    left = open_settings(learner)
    kernel = getattr(learner, "kernel", None) == "rbf"
    # The penalty, or the inverse of the steps' sum, relative to the rows' squared norm.
    strengths = (2, 8, 1 / 2, 1 / 8, 1 / 32, 1 / 128)
    # A limit on the errors that training heeds, relative to the spread of the targets.
    limits = (1, 1 / 4, 1 / 2, 2, 4)
    every: dict[str, tuple[Any, ...]] = {
        # The share of the rows that are shorter than the radius.
        "radius": (1.0,) if kernel else (0.02, 0.5, 0.9),
        "intercept_scaling": (0, 1 / 4, 1 / 2, 1),
        "gamma": (1 / 2, 1 / 8, 1 / 4, 1, 2, 4),
        "target_radius": limits,
        "threshold": limits,
        "n_epochs": (_N_EPOCHS,) if "step" in left else (_N_EPOCHS, 1, 2, 10, 20, 50),
        "lam": strengths,
        "step": strengths,
    }
    # A radius or a kernel width that was given is in the units of the features as they are.
    rescales = "radius" in left and (not kernel or "gamma" in left)
    scalings = tuple(product(_scalings(X), (0, 1, 2))) if rescales else (("none", 0),)
    return {"scaling": scalings} | {name: values for name, values in every.items() if name in left}


def _scalings(X: Any) -> tuple[str, ...]:
    if sparse.issparse(X):
        return ("none", "divide")
    n, d = X.shape
    whitens = 1 < d <= min(_MOST_WHITENED_FEATURES, n / _ROWS_PER_WHITENED_FEATURE)
    return ("standardize", "center", "none", "whiten")[: 3 + bool(whitens and np.ptp(X, 0).any())]


def configured(
    learner: Stable, choice: Mapping[str, Any], X: Any, y: NDArray[Any], n_rows: int
) -> Stable:
    """Return a copy with the chosen options as its settings, for training on `n_rows` rows.

    `X` and `y` are design rows, already scaled.
    """
    new: Any = clone(learner)
    norms = row_norms(X)
    norms = norms[norms > 0] if norms.any() else np.ones(1)
    if "radius" in choice:
        new.radius = float(np.quantile(norms, choice["radius"]))
    size = math.sqrt(np.mean(np.minimum(norms, new.radius) ** 2))
    if "gamma" in choice:
        variance = StandardScaler(with_mean=False).fit(X).var_.sum()
        new.gamma = choice["gamma"] / (float(variance) or 1)
    if getattr(new, "kernel", None) == "rbf":
        size = 1.0
    if "intercept_scaling" in choice:
        new.intercept_scaling = choice["intercept_scaling"] * size

    spread = 1.0
    if not is_classifier(new):
        new.center = float(np.median(y)) if new.center is None else new.center
        spread = float(np.mean(np.abs(y - new.center))) or 1.0
        limits = choice.keys() & {"target_radius", "threshold"}
        new.set_params(**{name: choice[name] * spread for name in limits})

    scale = (size**2 + new.intercept_scaling**2) * _slope_per_error(new, spread)
    if "lam" in choice:
        new.lam = choice["lam"] * scale
    if "n_epochs" in choice:
        new.n_epochs = choice["n_epochs"]
    if "step" in choice:
        # Steps that add up to 1 / (2 lam) are as stable as the penalty lam.
        step = 1 / (2 * choice["step"] * scale * n_rows * new.n_epochs)
        new.step = min(step, largest_step(new))
    result: Stable = new
    return result


def largest_step(learner: StableSGD | StableSGDRegressor) -> float:
    """Return 2 / smoothness, for a learner whose radius and constant feature are set."""
    norm = math.hypot(learner.radius or 0, learner.intercept_scaling or 0)
    return 2 / (learner.curvature() * norm * norm)


def _slope_per_error(learner: Stable, spread: float) -> float:
    """Return about how steep the loss is at a typical error, divided by that error."""
    loss = getattr(learner, "loss", "squared")
    if isinstance(loss, ConvexLoss):
        return loss.lipschitz / spread
    return 1.0 if loss == "squared" else 1 / spread
