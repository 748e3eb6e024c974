"""Classes written by users, the inputs that are accepted, and refusals."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from genbound import InputError, NotApplicableError, Quantity
from genbound import complexity as c


def own(parent=c.HypothesisClass, **methods):
    return type("Mine", (parent,), methods)


@pytest.mark.parametrize(
    "methods",
    [
        {"vc_dimension": lambda self: Quantity(1, "exact")},
        {"growth": lambda self, n: Quantity(n + 1, "exact")},
        {"log_growth": lambda self, n: Quantity(math.log(n + 1), "upper")},
    ],
    ids=lambda methods: next(iter(methods)),
)
def test_one_count_gives_the_others(methods):
    family = own(**methods)()
    assert family.vc_dimension().value == 1
    assert family.growth(99).value == family.count_labelings(range(99)).value == 100
    assert family.log_growth(10**9).value == pytest.approx(math.log(10**9 + 1))
    answer = family.rademacher(range(99))
    assert (answer.kind, answer.value) == (
        "upper",
        pytest.approx(math.sqrt(2 * math.log(100) / 99)),
    )
    assert family.covering_number(range(99), 0.1).kind == "upper"
    assert family.shatters([1, 2]).value is False
    with pytest.raises(NotApplicableError, match="cannot list"):
        family.shatters([1])


def test_labelings_give_the_measures_on_points():
    family = own(labelings=lambda self, X: [X[:, 0] >= t for t in [*X[:, 0], np.inf]])()
    assert family.count_labelings([3, 1, 1]).value == 3
    assert family.rademacher([1, 2, 3, 4]).value == 0.59375
    assert family.shatters([1, 2]).witness == (1, -1)
    assert family.shatters([5]).witness[(1,)]([5]).tolist() == [1]
    assert (family.vc_dimension().value, family.growth(5).value) == (math.inf, 32)


def test_a_subclass_does_not_inherit_claims_that_it_overrides():
    larger = own(c.Stumps, vc_dimension=lambda self: Quantity(math.inf, "upper"))(1)
    assert (larger.growth(30).value, larger.growth(30).kind) == (2**30, "upper")
    assert c.Boosted(larger, 1).growth(30).value == 2**30
    single = own(c.Stumps, labelings=lambda self, X: [np.ones(len(X))])(1)
    assert single.count_labelings([1, 2]).value == 1
    assert not single.realizes([1, 2], [-1, 1])


@pytest.mark.parametrize(
    "answer",
    [Quantity(3, "lower"), Quantity(3, "estimate"), Quantity(3, "upper", delta=0.1), -1, None],
)
def test_only_a_sure_upper_bound_is_built_on(answer):
    with pytest.raises(InputError, match=r"Mine\.vc_dimension must return"):
        own(vc_dimension=lambda self: answer)().log_growth(10)


def test_lists_arrays_and_frames_agree():
    rows = [[0, True], [1, False], [2, True]]
    inputs = rows, np.array(rows), pd.DataFrame(rows), pd.DataFrame(rows).convert_dtypes()
    assert {c.Stumps(2).count_labelings(X).value for X in inputs} == {8}
    assert c.Thresholds().count_labelings(pd.Series([4, 2, 2])).value == 3
    assert c.Finite([["b", "a"], ["a", "a"]]).labelings().tolist() == [[-1, -1], [1, -1]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: c.Halfspaces(0), "n_features must be a whole number"),
        (lambda: c.Trees(2, 2.5), "n_leaves must be a whole number"),
        (lambda: c.Thresholds(two_way="no"), "True or False"),
        (lambda: c.ReLUNetworks([3, 4]), "to the one output"),
        (lambda: c.Boosted("stumps", 3), "must be a hypothesis class"),
        (lambda: c.KernelBall(2, "sigmoid"), "kernel must be"),
        (lambda: c.KernelBall(1, lambda X, Z: -X @ Z.T).rademacher([1, 2]), "semi-definite"),
        (lambda: c.LinearBall(1).rademacher([1e200]), "overflow"),
        (lambda: c.Finite([[0.5, 0.1]]), "scores=True"),
        (lambda: c.Finite([0, 1]), "one row for each hypothesis"),
        (lambda: c.Finite([[0, 1]]).shatters([2]), "column number"),
        (lambda: c.Stumps(1).growth(math.nan), "n must be a whole number"),
        (lambda: c.Stumps(2).labelings([1, 2]), r"shape \(n, 2\)"),
        (lambda: c.Stumps(1).labelings([]), "at least one point"),
        (lambda: c.Stumps(1).labelings(), "Give the points"),
        (lambda: c.Stumps(2).labelings([[1, 2], [3]]), "equal length"),
        (lambda: c.Stumps(1).labelings(pd.DataFrame({"a": ["1", "2"]})), "numbers only"),
        (lambda: c.Stumps(1).labelings([1, math.nan]), "missing or infinite"),
        (lambda: c.Stumps(1).labelings([2**60, 2**60 + 1]), "too large"),
        (lambda: c.Stumps(2).labelings(sparse.eye_array(2)), "toarray"),
        (lambda: c.Stumps(1).realizes([1, 2], [1, 2]), "must hold the labels"),
        (lambda: c.Stumps(1).realizes([1, 2], [1]), "2 labels"),
        (lambda: c.Stumps(1).rademacher([1], delta=95), "delta must be"),
        (lambda: c.Stumps(1).rademacher([1], random_state="x"), "random_state"),
        (lambda: c.Stumps(1).expected_rademacher(lambda rng, n: [1], 3), "must return 3 points"),
        (lambda: c.Stumps(1).covering_number([1], -1), "scale must be"),
        (lambda: c.Stumps(1).covering_number([1], 1, metric="L3"), "metric must be"),
        (lambda: c.Stumps(1).covering_number([1], 1, metric=np.subtract), "one number"),
        (lambda: own(labelings=lambda self, X: [1, 1])().shatters([1]), "one row for each"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_measures_of_two_classes_refuse_more():
    family = c.Trees(1, 3, n_classes=3)
    for call in (family.vc_dimension, lambda: family.rademacher([1]), lambda: family.shatters([1])):
        with pytest.raises(NotApplicableError, match="log_growth"):
            call()


@pytest.mark.parametrize(
    ("family", "n"),
    [
        (c.Halfspaces(2), 5000),
        (c.Halfspaces(20), 100),
        (c.Polynomials(3, 3), 30),
        (c.Boxes(3), 100),
        (c.Trees(5, 8), 100),
        (c.Sine(), 40),
    ],
    ids=repr,
)
def test_work_past_the_budget_is_refused_with_a_bound(family, n):
    X = np.random.default_rng(0).normal(size=(n, family.n_features))
    with pytest.raises(c.BudgetError, match=rf"the budget is .* Use log_growth\({n}\)") as refusal:
        family.count_labelings(X)
    assert refusal.value.bound == family.log_growth(n)
    with pytest.raises(c.BudgetError, match=r"Use rademacher_bound\(X\) .* at most") as refusal:
        family.rademacher(X)
    assert refusal.value.bound == family.rademacher_bound(X)
