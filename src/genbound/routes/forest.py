"""Bagged forests: bound the vote by how often two trees err together on rows that neither saw.

The argument is in docs/proofs/forests.md.
"""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from genbound import bounds
from genbound.models.fitting import explained_refusals
from genbound.models.forests import Forest, check_forest, is_forest, read_forest
from genbound.models.parts import last_step
from genbound.models.preprocessing import refuse_fitted_preprocessing
from genbound.models.wrappers import RowByRow
from genbound.results.assumption import Assumption
from genbound.results.errors import NotApplicableError
from genbound.results.text import counted, percent
from genbound.routes.freezing import freeze_preprocessing, opened
from genbound.routes.route import (
    Counted,
    FittedJob,
    Job,
    Nothing,
    Route,
    Trained,
    as_planned,
    scaled,
)

# The losses of this many pairs of a tree and a row are held at once.
_CELLS = 2**21

_BAGS = Assumption(
    "bags",
    "checked",
    "Each tree's bag was drawn again from its seed alone, and reproduces the weight of every class "
    "in every leaf.",
)
_RANDOM_ORDER = Assumption(
    "row-order",
    "assumed",
    "The rows are as they were drawn, or shuffled, or else the model's seed was drawn at random. "
    "Among sorted rows, a fixed seed picks the same ranks in every sample.",
)


class Evidence(Counted):
    """How often two trees err together, and the fewest rows that any two left out."""

    tandem_loss: float
    n_overlap: int
    n_trees: int


def _train(job: Job) -> Trained[Nothing]:
    check_forest(last_step(job.estimator))
    prepared = freeze_preprocessing(job, 0)
    if type(prepared.model(prepared.learner)) is RowByRow:
        raise NotApplicableError(
            "A step before the forest looks for neighbours, so a row's features could depend on "
            "its batch. Replace it, for example by SimpleImputer, or use method='holdout'."
        )
    rows = prepared.training
    job.progress("Training", 0, 2)
    # No row is left out, not even for a rare class: the labels would then move the bags.
    with explained_refusals(job.estimator, f"be trained on {counted(len(rows), 'row')}"):
        model = prepared.model(prepared.learner.fit(rows.X, rows.y))
    job.progress("Scoring pairs of trees out of bag", 1, 2)
    return Trained(model=model, plan={}, assumptions=(*prepared.assumptions, _BAGS))


def _check_fitted(model: BaseEstimator) -> None:
    refuse_fitted_preprocessing(model)
    check_forest(last_step(model))


def _accept(job: FittedJob) -> Trained[Nothing]:
    _check_fitted(job.model)
    return Trained(model=job.model, plan={}, assumptions=(_RANDOM_ORDER, _BAGS))


def _measure(job: FittedJob, _: Nothing) -> Evidence:
    last, design, evidence = opened(job)
    rows = design + evidence
    forest = read_forest(last, rows.X, rows.y)
    together, overlaps = _pair_sums(forest, first=len(design))
    if not overlaps.min():
        raise NotApplicableError(
            f"Among {counted(len(evidence), 'evidence row')}, some two trees have no out-of-bag "
            "row in common. Add rows, lower max_samples, or use method='holdout'."
        )
    return {
        "tandem_loss": min(1.0, float((together / overlaps).mean())),
        "n_overlap": int(overlaps.min()),
        "n_trees": len(forest.members),
        "n_evidence": len(evidence),
    }


def _pair_sums(forest: Forest, first: int) -> tuple[Any, Any]:
    """For each pair of trees, sum the product of their losses over the rows that neither saw.

    Also count those rows. Only the rows from `first` on are used.
    """
    n_trees, n_rows = len(forest.members), len(forest.codes)
    together, overlaps = np.zeros((2, n_trees, n_trees))
    step = max(1, _CELLS // n_trees)
    for start in range(first, n_rows, step):
        stop = min(start + step, n_rows)
        X, codes = forest.X[start:stop], forest.codes[start:stop]
        losses, unseen = np.zeros((2, n_trees, stop - start))
        for i, member in enumerate(forest.members):
            unseen[i] = out = member.unseen(start, stop)
            losses[i, out] = member.losses(X[out], codes[out])
        together += losses @ losses.T
        overlaps += unseen @ unseen.T
    return together, overlaps


def _bound(evidence: Evidence, *, delta: float) -> float:
    if not evidence["n_overlap"]:
        return 1.0
    return float(bounds.tandem(evidence["tandem_loss"], evidence["n_overlap"], delta=delta))


def _explain(evidence: Evidence) -> tuple[str, ...]:
    return (
        f"The forest has {counted(evidence['n_trees'], 'tree')}. Any two left at least "
        f"{counted(evidence['n_overlap'], 'evidence row')} out of both their bags.",
        f"On such rows two trees err together {percent(evidence['tandem_loss'])} of the time, "
        "if each answers at random by its probabilities. The forest's own error rate is at most "
        "four times the true value of that rate.",
    )


ROUTE: Route[Nothing, Nothing, Evidence] = Route(
    name="pac-bayes-forest",
    method="pac-bayes",
    theorem="the tandem bound (Masegosa, Lorenzen, Igel and Seldin)",
    covers="RandomForestClassifier, ExtraTreesClassifier and BaggingClassifier of trees",
    recognises=is_forest,
    train=_train,
    accept=_accept,
    choose=as_planned,
    measure=_measure,
    bound=_bound,
    check_fitted=_check_fitted,
    explain=_explain,
    terms=lambda evidence: {
        "observed": evidence["tandem_loss"],
        "n_overlap": evidence["n_overlap"],
    },
    resized=lambda e, n: {**e, "n_evidence": n, "n_overlap": scaled(e["n_overlap"], e, n)},
)
