"""Prove a bound from a fixed model's predictions for unseen rows."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from genbound.data.doubts import with_doubts
from genbound.data.sample import Sample, as_groups, indexes_of
from genbound.data.split import Streams
from genbound.metrics.losses import ZERO_ONE
from genbound.models.fitting import NO_SCORES
from genbound.results.assumption import Assumption
from genbound.results.certificate import Certificate
from genbound.results.errors import InputError
from genbound.results.metric import Loss
from genbound.results.request import Request
from genbound.results.text import counted
from genbound.routes import holdout
from genbound.routes.holdout import SEQUENTIAL, condensed, tallied_evidence, tally
from genbound.routes.route import Finding
from genbound.workflows import selection
from genbound.workflows.assumptions import clipping_notes, n_clipped
from genbound.workflows.batches import MOST_HELD, Batch, as_vectors, held, refuse_other_kinds, typed
from genbound.workflows.engine import certificate_of
from genbound.workflows.request import (
    as_request,
    check_named_classes,
    is_regression,
    scoring_of,
    with_unit,
)

UNSEEN = Assumption(
    "unseen-evidence",
    "assumed",
    "These rows had no part in training the model or its preprocessing, or in choosing it, its "
    "settings or its threshold. They were set aside at random, not stratified by class.",
)
_ONE_MODEL = Assumption(
    "one-model",
    "assumed",
    "Every prediction comes from the one model that will be used. Predictions pooled from "
    "cross-validation or from out-of-bag votes do not.",
)


def certify_predictions(
    y_true: Any,
    y_pred: Any = None,
    *,
    delta: float = 0.05,
    random_state: Any = 0,
    n_candidates: int = 1,
    metrics: Any = None,
    positive: Any = None,
    per_class: bool = False,
    groups: Any = None,
    tolerance: float | None = None,
    loss: Any = None,
    loss_max: float | None = None,
    inequality: str = "auto",
    task: str = "auto",
) -> Certificate:
    """Prove a bound on the risk of any framework's model, from its outputs on unseen rows.

    Parameters
    ----------
    y_true, y_pred : array-like
        For each row, the true label or number, and the predicted one. A missing prediction counts
        as a failure.
    n_candidates : int
        How many models were scored on these rows before this one was kept.
    inequality : {"auto", "binomial", "chernoff", "bernstein", "betting", "anytime"}
        With "anytime", you may append rows and certify again as often as you like: all those
        claims hold together. The others allow one look.
    delta, random_state, metrics, positive, per_class, groups, tolerance, loss, loss_max, task
        As for `certify`. A regression without `tolerance` or `loss` gives up a fifth of the rows
        to choose a tolerance.

    Returns
    -------
    Certificate
        Its `model` is None.

    Examples
    --------
    >>> truth = ["ill"] * 53 + ["well"] * 90
    >>> predicted = ["ill"] * 51 + ["well"] * 92
    >>> certificate = certify_predictions(truth, predicted, positive="ill")
    >>> round(certificate.bound, 4), round(certificate.sensitivity_lower, 4)
    (0.0531, 0.8614)
    """
    if y_pred is None or np.isscalar(y_true) or np.isscalar(y_pred) or isinstance(y_true, dict):
        raise InputError(f"Give the true value and the prediction for each row. {NO_SCORES}")
    request = as_request(
        delta=delta,
        random_state=random_state,
        n_candidates=n_candidates,
        metrics=metrics,
        positive=positive,
        per_class=per_class,
        groups=groups,
        tolerance=tolerance,
        loss=loss,
        loss_max=loss_max,
        inequality=inequality,
        task=task,
    )
    indexes = indexes_of(y_true=y_true, y_pred=y_pred, groups=groups)
    return certify_batches([(y_true, y_pred, groups)], request, indexes=indexes)


def certify_batches(
    batches: Iterable[Batch],
    request: Request,
    *,
    side: Callable[[], pd.DataFrame | None] = lambda: None,
    indexes: Mapping[str, "pd.Index[Any]"] | None = None,
) -> Certificate:
    """Certify predictions that come in batches, in memory that does not grow with the rows.

    `side` and `indexes` are as for a `Sample`. `side` is called once the batches have been read.
    """
    rest = map(as_vectors, batches)
    first, more = held(rest)
    regression = is_regression(request, first[0])
    if not regression and request.loss is None:
        refuse_other_kinds(first[0], first[1])
    y, predicted, groups = typed(first, request, regression)
    sample = Sample(None, y, as_groups(groups, len(y)), regression, None, indexes or {})
    loss, tested, notes, keyed = request.loss or ZERO_ONE, np.arange(len(y)), [], {}
    assumptions = [UNSEEN, _ONE_MODEL]
    if regression and request.loss is None:
        if more:
            raise InputError(
                f"With over {MOST_HELD:,} rows, name a tolerance, or a loss and its largest value."
            )
        shuffle, design, tested = selection.set_aside(replace(sample, X=predicted), request)
        loss = selection.tolerance_from_errors(y[design], predicted[design])
        first = (y[tested], predicted[tested], None if groups is None else groups[tested])
        notes, keyed = [*shuffle.notes, selection.TOLERANCE_NOTE], {"shuffle_key": shuffle.key}
        assumptions.append(shuffle.assumption)
    n_design = len(y) - len(tested)
    loss = with_unit(request, loss)

    kept: list[pd.DataFrame] = []
    clipped: Counter[Loss] = Counter()
    n_rows = n_missing = 0
    losses = None
    merging = bool(more) and (loss.per_group or request.inequality not in SEQUENTIAL)
    # How many lines merge depends on the data, which must not decide a metric's inequality.
    merging &= loss.per_group or all(metric.is_rate for metric in request.metrics)
    for batch in chain([first], more, rest):
        y, predicted, groups = typed(batch, request, regression)
        n_rows, n_missing = n_rows + len(y), n_missing + int(np.sum(pd.isna(predicted)))
        lines = tally(y, predicted, groups, loss, scoring_of(request))
        clipped += n_clipped(loss, request, y, predicted)
        losses = lines["total"].to_numpy() if losses is None else losses
        kept.append(condensed(lines) if merging else lines)
        if merging and sum(map(len, kept[1:])) > max(len(kept[0]), MOST_HELD):
            kept = [condensed(pd.concat(kept))]
    lines = pd.concat(kept, ignore_index=True)
    if request.metrics:
        check_named_classes(
            request, lines["truth"].to_numpy(), lines["predicted"].dropna().to_numpy()
        )
    if n_missing:
        notes.append(f"A missing prediction counts as a failure ({counted(n_missing, 'row')}).")
    notes += clipping_notes(clipped, n_rows)

    evidence = tallied_evidence(
        lines, loss, scoring_of(request), Streams.of(request.seed).route_seed
    )
    finding = Finding(model=None, evidence=evidence | keyed, assumptions=(), notes=tuple(notes))
    certificate = certificate_of(
        holdout.ROUTE,
        finding,
        request,
        sample,
        loss,
        call="certify_predictions",
        n_rows=n_design + n_rows,
        n_evidence=n_rows,
        model_name="the one that made these predictions",
        findings=unseen_rows_in_words(n_design, n_rows, evidence["n_evidence"], loss),
        assumptions=assumptions,
    )
    assert losses is not None
    return with_doubts(certificate, replace(sample, side=side()), tested, losses)


def unseen_rows_in_words(
    n_design: int, n_evidence: int, n_units: int, loss: Loss, n_trained: int | None = None
) -> list[str]:
    """Say which of the user's test rows were evidence, and what trained the model."""
    units = f", in {counted(n_units, 'group')}" if loss.per_group else ""
    others = "other rows, which were not given" if n_trained is None else counted(n_trained, "row")
    trained = f"The model was trained elsewhere, on {others}."
    if not n_design:
        return [f"The evidence is {counted(n_evidence, 'test row')}{units}.", trained]
    return [
        f"Of {n_design + n_evidence:,} test rows, {n_design:,} were design rows, used to choose "
        f"the tolerance, and {n_evidence:,} were evidence{units}.",
        trained,
    ]
