"""From an estimator, its settings and a table to a model, its training rows and spare rows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer
from sklearn.preprocessing import PolynomialFeatures

from genbound.data.frames import indexable
from genbound.data.labels import check_classes, coded, needs_codes
from genbound.data.split import Rows, Streams
from genbound.lab.stability.losses import RowLoss, is_stable, row_loss
from genbound.models import presets
from genbound.models.adapters.base import seeded_clone
from genbound.models.fitting import (
    check_trainable,
    explained_refusals,
    predicts_numbers,
    transformed,
)
from genbound.models.parts import (
    describe,
    joined,
    parts,
    preprocessing_and_last,
    refuse_class_settings,
)
from genbound.models.preprocessing import is_stateless
from genbound.results.arguments import one_of, whole
from genbound.results.errors import InputError
from genbound.results.request import Request
from genbound.results.text import counted, listed, quoted
from genbound.routes.freezing import PREPROCESSING_SHARE
from genbound.workflows.request import read_sample

_SPARE_SHARE = 0.25
_LEAST_DESIGN_ROWS = 2
_ALIASES = {"lambda": ("lam", "alpha")}
_MOST_CELLS = 10**8


@dataclass(frozen=True, kw_only=True)
class Trial:
    """A fitted model and its rows, whose positions are those of the user's table.

    Spare rows never train `model`. They replace training rows, and show the risk. If the
    preprocessing is fixed, the rows hold its output and `estimator` is the last step alone.
    """

    name: str
    estimator: BaseEstimator
    model: BaseEstimator
    loss: RowLoss
    training: Rows
    spare: Rows
    notes: tuple[str, ...]


def fit(estimator: BaseEstimator, rows: Rows) -> BaseEstimator:
    """Fit a clone on the rows."""
    with explained_refusals(estimator, f"be trained on {counted(len(rows), 'row')}"):
        return clone(estimator).fit(rows.X, rows.y)


def start(
    estimator: Any,
    X: Any,
    y: Any,
    request: Request,
    *,
    loss: Any,
    settings: Mapping[str, Any],
    preprocessing: str,
) -> Trial:
    """Check the input, split the rows, and train the model whose neighbours will be measured."""
    one_of("preprocessing", preprocessing, ("auto", "refit", "freeze"))
    is_preset = isinstance(estimator, str)
    if not is_preset:
        check_trainable(estimator)
    kind = presets.only_regresses(estimator) if is_preset else predicts_numbers(estimator)
    sample = read_sample(request, X, y, regressor=kind)
    X, labels, regression = sample.X, sample.y, sample.regression
    streams = Streams.of(request.seed)
    order = streams.shuffling.permutation(len(labels))
    if not regression:
        check_classes(labels)
        if needs_codes(labels):
            if callable(loss):
                raise InputError("A loss of your own needs labels that are whole numbers or text.")
            refuse_class_settings(estimator)
            labels = coded(labels, order)[0]
    rows, settings = Rows(X, labels, order), dict(settings)
    if is_preset:
        estimator = presets.preset(estimator, regression, X)
        if "degree" in settings:
            estimator = _with_powers(estimator, settings.pop("degree"), rows)
    estimator = seeded_clone(with_settings(estimator, settings), streams.seeding)

    name = describe(estimator)
    estimator, rows, notes = _fix_preprocessing(estimator, Rows(X, labels, order), preprocessing)
    n_spare = round(_SPARE_SHARE * len(rows))
    training = rows[n_spare:]
    if not regression and (class_sizes(training) > 1).sum() < 2:
        raise InputError(
            f"The {len(training):,} training rows must hold two classes, with two rows of each, "
            "so that any row can be removed. Add rows of the rarer classes."
        )
    model = fit(estimator, training)
    return Trial(
        name=name,
        estimator=estimator,
        model=model,
        loss=row_loss(loss, model, regression),
        training=training,
        spare=rows[:n_spare],
        notes=notes,
    )


def class_sizes(rows: Rows) -> NDArray[np.intp]:
    """Count the rows of each class that has any."""
    return np.unique(rows.y, return_counts=True)[1]


def _fix_preprocessing(
    estimator: BaseEstimator, rows: Rows, preprocessing: str
) -> tuple[BaseEstimator, Rows, tuple[str, ...]]:
    """Apply the preprocessing once, if it learns nothing or is to be frozen on design rows."""
    steps, last = preprocessing_and_last(estimator)
    if not steps:
        return last, rows, ()
    selects = any(isinstance(part, ColumnTransformer) for part in parts(steps))
    if not selects and all(is_stateless(step) for _, step in steps):
        design, rest, notes = rows, rows, []
    elif preprocessing == "freeze" or (preprocessing == "auto" and is_stable(last)):
        n_design = max(round(PREPROCESSING_SHARE * len(rows)), _LEAST_DESIGN_ROWS)
        design, rest = rows[:n_design], rows[n_design:]
        learnt = " and ".join(["The preprocessing", *_scale_targets(last, design)])
        notes = [f"{learnt} came from {n_design:,} other rows, and stayed the same in every refit."]
    else:
        return estimator, rows, ("The preprocessing was refitted each time, with the model.",)
    in_order = rows[np.argsort(rows.positions)]
    with explained_refusals(estimator, f"be trained on {counted(len(design), 'row')}"):
        joined(steps, "passthrough").fit(design.X, design.y)
        features = indexable(transformed(steps, in_order.X))
    return last, Rows(features, in_order.y, rest.positions), tuple(notes)


def _scale_targets(learner: BaseEstimator, design: Rows) -> list[str]:
    """Set a stable regressor's open range of targets, without which its beta is astronomical."""
    if not is_stable(learner) or not predicts_numbers(learner):
        return []
    given = learner.get_params()
    center = float(np.mean(design.y)) if given["center"] is None else given["center"]
    reach = float(np.abs(design.y - center).max()) or None
    chosen = {"center": center, "target_radius": reach, "threshold": reach}
    chosen = {name: value for name, value in chosen.items() if given.get(name, 0) is None}
    learner.set_params(**chosen)
    return ["the range of the targets"] if chosen else []


def as_settings(settings: object) -> dict[str, Any]:
    """Return a copy of the settings that a user gave, or refuse them."""
    if settings is None:
        return {}
    if not isinstance(settings, Mapping):
        raise InputError(f"settings must be a dict, such as {{'lam': 0.1}}; got {settings!r:.60}.")
    return dict(settings)


def with_settings(estimator: BaseEstimator, settings: Mapping[str, Any]) -> BaseEstimator:
    """Return a clone with these settings. A name need not say which step it belongs to."""
    changed = clone(estimator)
    for name, value in settings.items():
        changed.set_params(**{_full_name(changed, name): value})
    return changed


def _full_name(estimator: BaseEstimator, name: str) -> str:
    known = estimator.get_params()
    if name in known:
        return name
    short = {full: full.rpartition("__")[2] for full in known}
    found: list[str] = [full for full in known if short[full] in _ALIASES.get(name, (name,))]
    if len(found) > 1:
        raise InputError(
            f"Several steps have a setting {quoted(name)}. Say which: {listed(found)}."
        )
    if not found:
        options = preprocessing_and_last(estimator)[1].get_params()
        raise InputError(
            f"The model has no setting called {quoted(name)}. Choose from "
            f"{listed(dict.fromkeys(short.get(full, full) for full in options), 30)}."
        )
    return found[0]


def _with_powers(preset: BaseEstimator, degree: Any, rows: Rows) -> BaseEstimator:
    """Return a preset whose last step sees every product of up to `degree` encoded columns."""
    steps, last = preprocessing_and_last(preset)
    degree = whole("degree", degree)
    with explained_refusals(preset, "read the rows"):
        width = clone(joined(steps, "passthrough")).fit_transform(rows.X).shape[1]
    if math.comb(width + degree, degree) * len(rows) > _MOST_CELLS:
        raise InputError(
            f"Polynomials of degree {degree} in {width:,} columns would not fit in memory. Lower "
            "the degree, or leave out columns."
        )
    return joined([*steps, ("powers", PolynomialFeatures(degree, include_bias=False))], last)
