"""From a user's estimator and table to a job: shuffled rows, a seeded estimator and a loss."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from genbound.data.labels import as_labels, check_classes, coded, needs_codes
from genbound.data.sample import Sample, as_features, as_groups, indexes_of
from genbound.data.split import Rows, Shuffle, Split, Streams
from genbound.models import presets
from genbound.models.seeding import seeded_clone
from genbound.models.vetting import predicts_numbers, refuse_class_settings, vet
from genbound.results.errors import InputError
from genbound.results.text import counted
from genbound.routes.occam.candidates import Candidates
from genbound.routes.route import Job
from genbound.routes.scoring import ZERO_ONE
from genbound.workflows import tolerance
from genbound.workflows.contest import best_preset
from genbound.workflows.request import Request

_LEAST_GROUPS = 2


@dataclass(frozen=True)
class Setup:
    """A job, every row in the user's order, and what was decided on the way."""

    job: Job
    rows: Rows
    preset: str
    notes: tuple[str, ...]
    sample: Sample
    shuffle: Shuffle


def set_up(
    estimator: Any,
    X: Any,
    y: Any,
    groups: Any,
    request: Request,
    method: str | None,
    side: Any = None,
) -> Setup:
    """Check the input, shuffle the rows, and settle on design rows what the user left open."""
    is_list = isinstance(estimator, list | tuple)
    given = list(estimator) if is_list else [estimator]
    indexes = indexes_of(X=X, y=y, groups=groups)
    labels = as_labels(y)
    X = as_features(X, len(labels))
    codes = as_groups(groups, len(labels))
    if codes is not None and codes.max() + 1 < _LEAST_GROUPS:
        raise InputError(
            f"All the rows are in one group, and {counted(_LEAST_GROUPS, 'group')} are needed to "
            "train a model and test it. A useful bound usually takes a hundred or more."
        )
    regression = request.is_regression(labels, _are_regressors(given))
    labels = request.targets(labels, regression)
    if not regression:
        check_classes(labels)
        request.check_positive(labels)
    sample = Sample(X, labels, codes, regression, side, indexes, presets.left_out(given, X))
    shuffle = request.shuffle(sample)
    order, classes = shuffle.order, None
    if not regression and needs_codes(labels):
        if request.loss is not None:
            raise InputError("A loss of your own needs labels that are whole numbers or text.")
        labels, classes = coded(labels, order)
    rows = Rows(X, labels, np.arange(len(labels)), codes)
    split, streams = Split(rows[order]), Streams.of(request.seed)

    if isinstance(estimator, str) and estimator == presets.AUTO:
        given = [best_preset(method, X, split, regression, streams.choosing, request.progress)]
    name = given[0] if isinstance(given[0], str) and not is_list else ""
    given = [presets.preset(e, regression, X) if isinstance(e, str) else e for e in given]
    whole = seeded_clone(Candidates(given) if is_list else given[0], streams.seeding)
    if classes is not None:
        refuse_class_settings(whole)

    loss, notes = request.loss or ZERO_ONE, presets.notes(whole)
    if regression and request.loss is None:
        request.progress("Choosing a tolerance", 0, 1)
        loss = tolerance.from_pilot(whole.estimators[0] if is_list else whole, split)
        notes.append(tolerance.NOTE)
    job = Job(
        estimator=whole,
        split=split,
        loss=request.with_loss(loss),
        delta=request.delta / request.n_candidates,
        seed=streams.route_seed,
        progress=request.progress,
        breakdown=replace(request.breakdown, labels=classes, shuffled=True),
    )
    return Setup(job, rows, name, (*shuffle.notes, *notes), sample, shuffle)


def _are_regressors(given: list[BaseEstimator | str]) -> bool | None:
    """Vet the estimators, and say whether they predict numbers. Most presets can do either."""
    if not given:
        raise InputError("The list of candidates is empty. Add an estimator to it.")
    kinds = set()
    for estimator in given:
        if isinstance(estimator, str):
            kinds.add(presets.only_regresses(estimator))
        else:
            vet(estimator)
            kinds.add(predicts_numbers(estimator))
    if {True, False} <= kinds:
        raise InputError("The candidates mix classifiers and regressors. List one kind only.")
    return next(iter(kinds - {None}), None)
