"""Occam's bound for a decision tree, whose code holds its shape, tests and labels.

A tree compares a feature in single precision, so a threshold matters only through the largest
such number that it is not below. Short numbers get short codes.
"""

import math

import numpy as np

from genbound.models.kinds import TREES, require_exactly
from genbound.models.parts import last_step
from genbound.models.preprocessing import refuse_fitted_preprocessing
from genbound.models.trees import Cells, move_thresholds, read_tree
from genbound.routes.all_rows import DESCRIBED, Seen, labels_of, resized, seen_by_last_step
from genbound.routes.occam import family
from genbound.routes.route import FittedJob, Job, Nothing, Route, Trained, as_planned, size_weight
from genbound.routes.vc.trees import Leaves, leaves_in_words, leaves_paid

_MOST_DIGITS = 24
# The prior of the thresholds that split 0 from 1, signs, and missing values from all others.
_COMMON = {0.5: 1 / 2, 0.0: 1 / 16, math.inf: 1 / 16}
_OTHERS = 1 - sum(_COMMON.values())


class Evidence(family.Coded, Leaves):
    """The code of a tree, given its number of leaves."""


def threshold_bits(threshold: float) -> float:
    """Return the length of a threshold's code: its sign, exponent and binary digits.

    >>> threshold_bits(0.5), round(threshold_bits(3)), round(threshold_bits(0.1))
    (1.0, 12, 34)
    """
    single = np.float32(threshold)
    if float(single) > threshold:
        single = np.nextafter(single, np.float32(-np.inf))
    if float(single) in _COMMON:
        return -math.log2(_COMMON[float(single)])
    mantissa, exponent = math.frexp(single)
    n_digits = abs(mantissa.as_integer_ratio()[0]).bit_length()
    rank = 2 * exponent - 1 if exponent > 0 else -2 * exponent
    # The sign takes the place of the leading digit, which is always 1.
    return n_digits - math.log2(_OTHERS / _MOST_DIGITS * size_weight(rank))


def shortest_between(low: float, high: float) -> float:
    """Return a number with a short code that is at least `low` and below `high`.

    >>> shortest_between(0, 1), shortest_between(5013, 5178), shortest_between(12, 13)
    (0.5, 5120.0, 12.0)
    """
    mantissa, exponent = math.frexp(low / 2 + high / 2)
    digits = range(1, _MOST_DIGITS + 1)
    near = (math.ldexp(round(mantissa * 2**n), exponent - n) for n in digits)
    return next(x for x in (0.5, 0.0, *near, low) if low <= x < high)


def _shorten(seen: Seen) -> None:
    """Move each threshold within the gap that the rows leave around it. No row changes its leaf."""
    tree, cells, moved = read_tree(seen.last, seen.X)[0], Cells(seen.X), {}
    splits = set(tree.splits)
    for node, rows in tree.visits(cells):
        if node in splits:
            feature, threshold, _ = tree.test(node)
            x = cells.at(rows, feature)
            below, above = x[x <= threshold], x[x > threshold]
            if below.size and above.size:
                moved[node] = shortest_between(float(below.max()), float(above.min()))
    move_thresholds(seen.last, moved)


def _measure(job: FittedJob, _: Nothing) -> Evidence:
    seen = seen_by_last_step(job)
    tree, decisions = read_tree(seen.last, seen.X)
    n_splits, n_leaves = tree.n_leaves - 1, tree.n_leaves
    shape = math.log2(math.comb(2 * n_splits, n_splits) // n_leaves)
    # Each split names a feature, and the side for missing values.
    tests = n_splits * math.log2(2 * seen.X.shape[1])
    thresholds = math.fsum(map(threshold_bits, tree.thresholds[tree.splits].tolist()))
    labels = n_leaves * math.log2(len(seen.last.classes_))
    n_bits = family.whole_bits(shape + tests + thresholds + labels)
    return {**seen.counts(decisions.errors(seen.y)), "n_leaves": n_leaves, "n_bits": n_bits}


def _train(job: Job) -> Trained[Nothing]:
    require_exactly(last_step(job.estimator), TREES)
    model, assumptions = family.trained_on_fixed_features(job)
    _shorten(Seen.of(model, job.split.design() + job.split.evidence()))
    note = (
        "Each threshold was moved to a short number between the same two training values, which "
        "makes its code shorter. The returned tree is the one with the moved thresholds."
    )
    return Trained(model=model, plan={}, assumptions=(*assumptions, DESCRIBED), notes=(note,))


def _accept(job: FittedJob) -> Trained[Nothing]:
    refuse_fitted_preprocessing(job.model)
    return Trained(model=job.model, plan={}, assumptions=(labels_of(job.model), DESCRIBED))


def _explain(evidence: Evidence) -> tuple[str, ...]:
    leaves = leaves_in_words(evidence)
    return family.explain(evidence, f"the shape, tests and labels of this tree of {leaves}")


ROUTE: Route[Nothing, Nothing, Evidence] = Route(
    name="occam-tree",
    method="occam",
    theorem=family.THEOREM,
    covers="decision trees",
    recognises=lambda model: type(model) in TREES,
    train=_train,
    accept=_accept,
    choose=as_planned,
    measure=_measure,
    bound=family.bound,
    check_fitted=refuse_fitted_preprocessing,
    choices=leaves_paid,
    explain=_explain,
    terms=family.terms,
    resized=resized,
)
