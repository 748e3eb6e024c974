"""The steps from a request and a sample to a certificate, which every call shares."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone

from genbound.data.doubts import with_doubts
from genbound.data.labels import as_labels, check_classes, coded, needs_codes
from genbound.data.sample import Sample, as_features, as_groups, indexes_of
from genbound.data.split import Rows, Shuffle, Split, Streams
from genbound.metrics.losses import ZERO_ONE
from genbound.models import presets
from genbound.models.cloning import seeded_clone
from genbound.models.fitting import predictions, refuse_batch_effects, train
from genbound.models.learning_curve import learning_curve
from genbound.models.parts import describe, is_search, parts, search_winner
from genbound.models.validation import (
    check_trainable,
    opaque_parts,
    predicts_numbers,
    refuse_class_settings,
)
from genbound.models.wrappers import Decoded
from genbound.results.assumption import Assumption
from genbound.results.certificate import Call, Certificate
from genbound.results.errors import InputError
from genbound.results.metric import Loss
from genbound.results.text import counted, listed, number_toward, quoted
from genbound.routes.inequalities import THEOREMS
from genbound.routes.occam.candidates import Candidates
from genbound.routes.registry import find_route, takes_anything
from genbound.routes.route import Finding, Job, Route
from genbound.workflows import accounting, selection, transfer
from genbound.workflows.accounting import settle
from genbound.workflows.request import Request
from genbound.workflows.selection import best_preset

# The assumptions that every route shares, and notes that help a reader judge a bound.

_INDEPENDENT_ROWS = Assumption(
    "independent-rows",
    "assumed",
    "The rows are independent draws from the source that new cases will come from: no "
    "drift, no copied rows, one row for each subject.",
)
_INDEPENDENT_GROUPS = Assumption(
    "independent-groups",
    "assumed",
    "The groups are independent draws from the source that new groups will come from, and "
    "each is given whole. The rows within a group may depend on each other.",
)
_SCHEMA = Assumption(
    "column-schema",
    "assumed",
    "New cases will have these columns, and any other sample would have been read alike: the same "
    "task, types, gaps and identifiers. Rows left out for lack of a label are like the others. No "
    "column came scaled, filled in or ranked using the whole table.",
)
_ROW_BY_ROW = Assumption(
    "row-by-row",
    "assumed",
    "The model is used as returned, without refitting, and predicts each row on its own.",
)
_CLASSES_FIXED = Assumption(
    "classes-per-group",
    "assumed",
    "Any other sample of groups would have given claims about the same classes.",
)
_ARRIVAL_ORDER = Assumption(
    "arrival-order",
    "assumed",
    "The rows are in the order in which they arrived. Later looks only append rows, and keep "
    "the model and every setting.",
)


def shared_assumptions(request: Request) -> list[Assumption]:
    """List what every certificate needs, whichever route ran."""
    attempts = (
        "No earlier result on these rows guided the choice of columns, model, method or seed."
        if request.n_candidates == 1
        else f"This run is one of at most {request.n_candidates:,} on these rows, all fixed "
        "before any result was seen."
    )
    assumptions = [
        _INDEPENDENT_GROUPS if request.per_group else _INDEPENDENT_ROWS,
        _SCHEMA,
        Assumption("no-earlier-attempts", "assumed", attempts),
        _ROW_BY_ROW,
    ]
    if request.per_group and request.breakdown.per_class:
        assumptions.append(_CLASSES_FIXED)
    if request.breakdown.inequality == "anytime":
        assumptions.append(_ARRIVAL_ORDER)
    return assumptions


def clipping_notes(loss: Loss, n_clipped: int, n_rows: int) -> list[str]:
    """Say how many evidence rows had a loss above `loss_max`."""
    if not n_clipped:
        return []
    most = number_toward(loss.loss_max, -1, digits=15)
    return [
        f"The loss was clipped at {most} on {n_clipped:,} of {counted(n_rows, 'evidence row')}. "
        "The bound is on the clipped loss, so the full mean may be larger than it."
    ]


def training_assumptions(estimator: BaseEstimator, n_design: int) -> list[Assumption]:
    """List what a certificate needs when genbound trained the model."""
    assumptions = []
    if n_design:
        statement = "The design rows, which may choose and train anything, were never evidence."
        assumptions.append(Assumption("design-rows", "enforced", statement))
    if opaque := opaque_parts(estimator):
        statement = (
            f"The parts that genbound cannot see into ({', '.join(opaque)}) bring nothing that "
            "was learnt from these rows."
        )
        assumptions.append(Assumption("opaque-parts", "assumed", statement))
    return assumptions


def class_notes(model: Any, labels: NDArray[Any], bound: float, loss: Loss) -> list[str]:
    """Point out classes that the model lacks, and a bound that a constant guess would meet."""
    codes, classes = coded(labels, np.arange(len(labels)))
    sizes = np.bincount(codes)
    found = []
    known = set(getattr(model, "classes_", classes))
    if lacking := [i for i, label in enumerate(classes) if label not in known]:
        found.append(
            f"The model never predicts {listed(classes[lacking])} "
            f"({counted(int(sizes[lacking].sum()), 'row')}): its training rows held too few to "
            "learn from. Such cases count as errors, and the bound includes them."
        )
    constant_error = 1 - sizes.max() / len(labels)
    if constant_error <= bound < 1 and not loss.per_group:
        found.append(
            f"Always answering {quoted(classes[sizes.argmax()])} is wrong on about "
            f"{constant_error:.1%} of these rows. The bound does not show that the model is "
            "better than that."
        )
    return found


# Putting a route's finding into a certificate.


def issue(
    route: Route,
    finding: Finding,
    request: Request,
    loss: Loss,
    *,
    call: Call,
    n_rows: int,
    n_evidence: int,
    n_trained: int | None = None,
    model_name: str,
    labels: NDArray[Any] | None,
    findings: Sequence[str],
    assumptions: Sequence[Assumption],
) -> Certificate:
    """Settle the evidence, and add what the workflow has to say to what the route says."""
    evidence = finding.evidence
    settled = settle(route, evidence, loss, delta=request.delta, n_candidates=request.n_candidates)
    terms = {name: float(value) for name, value in route.terms(evidence).items()}
    terms["observed"] *= loss.loss_max
    notes = [*finding.notes]
    if labels is not None and loss.task == "classification":
        notes += class_notes(finding.model, labels, settled.bound, loss)
    certificate = Certificate(
        bound=settled.bound,
        loss=loss,
        class_claims=settled.class_claims,
        call=call,
        method=route.method,
        route=route.name,
        theorem=THEOREMS.get(evidence.get("inequality", ""), route.theorem),
        n_rows=n_rows,
        n_evidence=n_evidence,
        n_trained=n_trained,
        evidence=evidence,
        terms=terms,
        findings=(*findings, *route.explain(evidence)),
        assumptions=(*shared_assumptions(request), *assumptions, *finding.assumptions),
        ledger=settled.ledger,
        n_candidates=request.n_candidates,
        notes=tuple(notes),
        seed=request.seed,
        model_name=model_name,
        model=finding.model,
    )
    if certificate.vacuous:
        advice = accounting.advice(certificate, accounting.rows_needed(certificate))
        return replace(certificate, notes=(*notes, advice))
    return certificate


def checked(
    certificate: Certificate,
    sample: Sample,
    tested: Rows,
    predicted: NDArray[Any],
    loss: Loss,
    trained: Rows | None = None,
) -> Certificate:
    """Add what the predictions for the evidence rows show: clipped losses, and any doubts."""
    clipped = clipping_notes(loss, loss.n_clipped(tested.y, predicted), len(tested))
    return with_doubts(
        replace(certificate, notes=(*certificate.notes, *clipped)),
        sample,
        tested.positions,
        loss.losses(tested.y, predicted),
        None if trained is None else trained.positions,
    )


# From a user's estimator and table to a job: shuffled rows, a seeded estimator and a loss.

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
        loss = selection.from_pilot(whole.estimators[0] if is_list else whole, split)
        notes.append(selection.NOTE)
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
            check_trainable(estimator)
            kinds.add(predicts_numbers(estimator))
    if {True, False} <= kinds:
        raise InputError("The candidates mix classifiers and regressors. List one kind only.")
    return next(iter(kinds - {None}), None)


# Choosing the route, and settling any search, on design rows.

# Only Pick-to-Learn and progressive validation come near it in docs/measurements.md.
_TIGHTEST = "holdout"
_AUTO_SHARES = np.linspace(0.4, 0.8, 41)
# The bound is flat near its least, so a little weight on the model's own risk costs little.
_WORTH_OF_RISK = 5
_SEARCH_SHARE = 0.3


def routed(method: str, job: Job) -> tuple[Route, Job]:
    """Return the route that a method stands for, and the job as that route needs it."""
    if type(job.estimator) is Candidates:
        method = "occam" if method == "auto" else method
    elif method == "auto":
        method = _TIGHTEST
        curve = learning_curve(job.estimator, job.split, job.loss, job.progress, _AUTO_SHARES[0])
        if curve:
            share = curve.best_share(_AUTO_SHARES, _WORTH_OF_RISK, delta=job.delta)
            job = replace(job, design_share=share)
    elif method == "no-holdout":
        method = "pick-to-learn"
    elif not takes_anything(method) and any(map(is_search, parts(job.estimator))):
        job.progress("Searching", 0, 1)
        winner = search_winner(train(job.estimator, job.split.design(_SEARCH_SHARE)))
        job = replace(job, estimator=clone(winner))
    return find_route(method, job.estimator, job.loss, job.breakdown), job


# Running a method on a job that has been set up.


def best_tree(setup: Setup, method: str, request: Request, unlabeled: Any) -> Certificate:
    """Choose the preset tree's number of leaves by the bound, whose ledger pays for any number."""

    def attempt(size: int, unlabeled: Any = None) -> Certificate:
        tree = clone(setup.job.estimator).set_params(model__max_leaf_nodes=size)
        job = replace(setup.job, estimator=tree, split=setup.job.split.copy())
        return certified(replace(setup, job=job), method, request, unlabeled)

    best = selection.least_bound(attempt, selection.LEAVES, request.progress)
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
            *training_assumptions(setup.job.estimator, split.n_design),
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
