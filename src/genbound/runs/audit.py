"""Computing a certificate's bound again from its evidence, and its evidence from its model."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from genbound.data.labels import as_labels, as_numbers
from genbound.data.sample import Sample, as_features, as_groups
from genbound.data.split import Rows, Streams, shuffle_key, shuffled
from genbound.models import presets
from genbound.models.validation import predicts_numbers
from genbound.models.wrappers import Decoded
from genbound.results.certificate import Certificate
from genbound.results.errors import InputError, NotApplicableError
from genbound.results.text import counted
from genbound.routes import inequalities
from genbound.routes.registry import ROUTES
from genbound.routes.route import Breakdown, Evidence, FittedJob, Route
from genbound.runs import format1
from genbound.workflows.accounting import Settlement, settle
from genbound.workflows.batches import Batch, checked, held, typed
from genbound.workflows.predictions import certify_batches
from genbound.workflows.request import as_request


def resettle(certificate: Certificate) -> Settlement:
    """Return the ledger and the bounds that a certificate's evidence gives."""
    return settle(
        ROUTES[certificate.route],
        certificate.evidence,
        certificate.loss,
        delta=certificate.delta,
        n_candidates=certificate.n_candidates,
    )


def recount(certificate: Certificate, X: Any, y: Any, groups: Any = None) -> Evidence:
    """Return the entries of the evidence that the model and the original rows determine."""
    _require_recountable(certificate, groups is not None)
    if certificate.model is None:
        raise NotApplicableError("This certificate has no model. Check it against its predictions.")
    labels = as_labels(y)
    if len(labels) != certificate.n_rows:
        raise InputError(
            f"The certificate is about {counted(certificate.n_rows, 'row')}, but the data has "
            f"{len(labels):,}. Pass the table that was certified."
        )
    model, breakdown = certificate.model, _breakdown(certificate)
    regression = certificate.loss.name in ("miss", "absolute", "squared") or (
        certificate.loss.name == "custom" and predicts_numbers(model)
    )
    if regression:
        labels = as_numbers(labels, "The target")
    X, codes = as_features(X, len(labels), least_rows=1), as_groups(groups, len(labels))
    keyed = _derived_key(Sample(X, labels, codes, regression), certificate)
    if certificate.call == "certify" and type(model) is Decoded:
        code_of = {label: code for code, label in enumerate(model.labels)}
        labels = np.array([code_of.get(label, -1) for label in labels])
        model, breakdown = model.estimator, replace(breakdown, labels=model.labels)
        if (labels < 0).any():
            raise InputError("The data has labels that the certified table did not have.")
    rows = Rows(X, labels, np.arange(len(labels)), codes)
    n_design = 0 if certificate.call == "certify_fitted" else len(rows) - certificate.n_evidence
    if certificate.call == "certify" or n_design:
        key = certificate.evidence.get("shuffle_key", 0)
        rows = rows[shuffled(len(rows), codes, certificate.seed, key)]
    job = FittedJob(
        model=model,
        design=rows[:n_design],
        evidence=rows[n_design:],
        loss=certificate.loss,
        delta=certificate.delta,
        seed=Streams.of(certificate.seed).route_seed,
        breakdown=breakdown,
    )
    route: Route = ROUTES[certificate.route]
    return {**_as_saved(route.recount(job, certificate.evidence), certificate.evidence), **keyed}


def _derived_key(sample: Sample, certificate: Certificate) -> Evidence:
    """Derive the key of a shuffle again, since a free choice of it would be a choice of rows."""
    if (saved := certificate.evidence.get("shuffle_key")) is None:
        return {}

    def others() -> Iterator[int]:
        for reader in (presets.AUTO, certificate.model):
            # Only a table that a preset can take has columns that a preset leaves out.
            with suppress(InputError):
                yield shuffle_key(replace(sample, left_out=presets.left_out([reader], sample.X)))
        yield from format1.shuffle_keys(sample.X, sample.y, regression=sample.regression)

    key = shuffle_key(sample)
    return {"shuffle_key": saved if key == saved or saved in others() else key}


def recount_predictions(certificate: Certificate, batches: Iterable[Batch]) -> Evidence:
    """Return the evidence that the original predictions give."""
    _require_recountable(certificate, certificate.loss.per_group)
    loss = certificate.loss
    chosen = certificate.n_evidence < certificate.n_rows
    request = replace(
        as_request(delta=certificate.delta, random_state=certificate.seed, n_candidates=1),
        loss=None if chosen or loss.task == "classification" else loss,
        task={"zero-one": "classification", "custom": "auto"}.get(loss.name, "regression"),
        per_group=loss.per_group,
        breakdown=_breakdown(certificate),
    )
    if not chosen or "shuffle_key" in certificate.evidence:
        return _as_saved(certify_batches(batches, request).evidence, certificate.evidence)
    # The first release did not save its key here. One of those that it could have used gives the
    # saved evidence.
    batch = typed(held(map(checked, batches))[0], request, regression=True)
    y, predicted, _ = batch
    table = np.c_[predicted, y - predicted, np.abs(y - predicted)]
    again = []
    for key in format1.shuffle_keys(table, y, regression=True):
        evidence = dict(certify_batches([batch], replace(request, shuffle_key=key)).evidence)
        again.append({name: value for name, value in evidence.items() if name != "shuffle_key"})
    observed = inequalities.observed(certificate.evidence)
    return min(again, key=lambda evidence: abs(inequalities.observed(evidence) - observed))


def _as_saved(again: Evidence, saved: Evidence) -> Evidence:
    """The first release paid twice for the positive class's recall, which is as sound."""
    if "classes" not in again or any("is_sensitivity" in s for s in saved.get("classes", ())):
        return again
    classes = [{k: v for k, v in s.items() if k != "is_sensitivity"} for s in again["classes"]]
    return {**again, "classes": classes}


def _require_recountable(certificate: Certificate, has_groups: bool) -> None:
    if "transfer" in certificate.evidence:
        raise NotApplicableError(
            "The evidence is about a first model, which was replaced by a refit on every row. "
            "Run certify again with the same seed to repeat it."
        )
    if certificate.loss.name == "custom" and certificate.loss.function is None:
        raise NotApplicableError("The evidence comes from a loss of your own, which is not saved.")
    if has_groups != certificate.loss.per_group:
        wish = "Pass the groups too" if certificate.loss.per_group else "Leave the groups out"
        raise InputError(f"The certificate bounds the {certificate.risk}. {wish}.")


def _breakdown(certificate: Certificate) -> Breakdown:
    scores = [certificate.evidence, *certificate.evidence.get("classes", ())]
    labels = {score["measure"]: score["label"] for score in scores[1:]}
    used = {score.get("inequality", "auto") for score in scores}
    inequality = used.pop() if len(used) == 1 else "auto"
    # The first release shuffled the losses of a test set too.
    shuffled = not any(score.get("any_order") for score in scores)
    return Breakdown(labels.get("sensitivity"), "recall" in labels, inequality, shuffled=shuffled)
