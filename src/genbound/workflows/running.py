"""Running a method on a job that has been set up."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from genbound.data.split import Rows, Split
from genbound.models.parts import describe
from genbound.models.wrappers import Decoded
from genbound.results.certificate import Certificate
from genbound.results.text import counted
from genbound.routes.batch_check import refuse_batch_effects
from genbound.routes.scoring import predictions
from genbound.workflows import caveats, sizing, transfer
from genbound.workflows.issuing import checked, issue
from genbound.workflows.request import Request
from genbound.workflows.routing import routed
from genbound.workflows.setup import Setup


def best_tree(setup: Setup, method: str, request: Request, unlabeled: Any) -> Certificate:
    """Choose the preset tree's number of leaves by the bound, whose ledger pays for any number."""

    def attempt(size: int, unlabeled: Any = None) -> Certificate:
        tree = clone(setup.job.estimator).set_params(model__max_leaf_nodes=size)
        job = replace(setup.job, estimator=tree, split=setup.job.split.copy())
        return certified(replace(setup, job=job), method, request, unlabeled)

    best = sizing.least_bound(attempt, sizing.LEAVES, request.progress)
    # The disagreement is paid for once, so the unlabeled rows must not help to choose.
    return best if unlabeled is None else attempt(best.evidence["size"], unlabeled)


def certified(setup: Setup, method: str, request: Request, unlabeled: Any = None) -> Certificate:
    """Run a method on a job that has been set up."""
    job = setup.job
    if unlabeled is not None:
        unlabeled = transfer.as_unlabeled(unlabeled, setup.rows.X, job.loss, job.breakdown)
        job = replace(job, loss=transfer.first_loss(job.loss), delta=job.delta / 2)

    route, job = routed(method, job)
    assert route.run is not None
    finding = route.run(job)
    split, tested = job.split, job.fitted(finding.model)
    evidence_rows, findings = tested.evidence, [_rows_in_words(split)]
    predicted = finding.predicted
    predicted = predictions(finding.model, evidence_rows) if predicted is None else predicted
    trained = route.trained_on(tested, finding.evidence)
    if not route.randomised:
        refuse_batch_effects(finding.model, split.design() + split.evidence())
    if unlabeled is not None:
        job = setup.job
        job.progress("Refitting on every row", 0, 1)
        finding, words = transfer.carried_over(
            finding, job.estimator, setup.rows, unlabeled, job.loss, job.seed
        )
        findings.append(words)
        refuse_batch_effects(finding.model, unlabeled)

    n_trained = _n_learnt(finding.model, trained if unlabeled is None else setup.rows)
    findings.append(f"The model was trained on {n_trained:,} of the {split.n_rows:,} rows.")
    evidence = {**finding.evidence, "shuffle_key": setup.shuffle.key}
    name = describe(finding.model)
    classes = job.breakdown.labels
    model = finding.model if classes is None else Decoded(finding.model, classes)
    certificate = issue(
        route,
        replace(finding, model=model, evidence=evidence, notes=setup.notes + finding.notes),
        request,
        job.loss,
        call="certify",
        n_rows=split.n_rows,
        n_evidence=split.n_evidence,
        n_trained=n_trained,
        model_name=f"{setup.preset} ({name})" if setup.preset else name,
        labels=job.breakdown.decode(setup.rows.y),
        findings=findings,
        assumptions=(
            setup.shuffle.assumption,
            *caveats.training_assumptions(setup.job.estimator, split.n_design),
        ),
    )
    return checked(certificate, setup.sample, evidence_rows, predicted, tested.loss, trained)


def _n_learnt(model: Any, rows: Rows) -> int:
    """Count these training rows, but for those of a class that was too rare to be learnt."""
    classes = getattr(model, "classes_", None)
    return len(rows) if classes is None else int(np.isin(rows.y, classes).sum())


def _rows_in_words(split: Split) -> str:
    if not split.n_design:
        return f"All {counted(split.n_rows, 'row')} were both training rows and evidence."
    groups = split.evidence().groups
    units = "" if groups is None else f", in {counted(len(np.unique(groups)), 'group')}"
    return (
        f"Of {counted(split.n_rows, 'row')}, {split.n_design:,} were design rows, used to choose "
        f"and train the model, and {split.n_evidence:,} were evidence{units}."
    )
