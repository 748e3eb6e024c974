"""VC dimensions and growth functions, against high-precision values and each other."""

import json
import math
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import mpmath
import numpy as np
import pytest

import exact
from genbound import complexity as c
from genbound.complexity import textbook
from genbound.complexity._count import binomial_sum, count
from genbound.complexity._trees import partitions

ROWS = json.loads(Path(__file__).with_name("reference_values.json").read_text())
FORMULAS = {
    "log_halfspace_growth": lambda n, d: c.Halfspaces(d).log_growth(n),
    "polynomial_vc": lambda d, degree: c.Polynomials(d, degree).vc_dimension(),
    "boosting_vc_closed": textbook.boosting_vc_closed,
    "boosting_vc_counted": textbook.boosting_vc_counted,
    "threshold_net_vc": textbook.threshold_network_vc,
    "relu_log_growth": textbook.relu_log_growth,
    "relu_vc_closed": textbook.relu_vc,
    "stump_vc": lambda d: c.Stumps(d).vc_dimension(),
    "tree_log_growth": textbook.tree_log_growth,
}
CLASSES = [
    c.Constants(3),
    c.Finite([[0], [1], [1]]),
    c.Thresholds(),
    c.Intervals(3, two_way=True),
    c.Boxes(3),
    c.Boxes(2, two_way=True),
    c.Halfspaces(7),
    c.Halfspaces(7, intercept=False),
    c.Polynomials(3, 4),
    c.Stumps(784),
    c.Trees(5, 9, n_classes=3, missing=True),
    c.Boosted(c.Stumps(10), 50),
    c.Boosted(c.Trees(4, 3, n_classes=5), 7),
    c.BoostedTrees(4, 5, 6),
    c.BoostedTrees(4, 3, 2, n_classes=3),
    c.ThresholdNetworks([4, 5, 3, 1]),
    c.ReLUNetworks([4, 5, 3, 1]),
    c.KernelBall(3, "poly", coef0=0),
]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["function"])
def test_formulas_match_the_reference_from_above(row):
    answer, truth = FORMULAS[row["function"]](*row["inputs"].values()), Fraction(row["value"])
    assert answer.certifiable
    assert truth <= answer.value <= truth * (1 + Fraction(1, 10**8))


@pytest.mark.parametrize("family", CLASSES, ids=repr)
def test_log_growth_is_the_log_of_growth_rounded_up(family):
    for n in (0, 1, 2, 5, 17, 300, 10**4, 10**10, 10**12):
        count, log = family.growth(n), family.log_growth(n)
        assert type(count.value) is int
        assert log.kind == (count.kind if n <= 10**10 else "upper")
        with mpmath.workdps(40):
            assert mpmath.log(count.value) <= log.value <= mpmath.log(count.value) * (1 + 1e-7)
        assert log.value <= n * math.log(family.n_classes) * (1 + 1e-14)


@pytest.mark.parametrize("family", [each for each in CLASSES if each.n_classes == 2], ids=repr)
def test_growth_leaves_two_to_the_n_just_past_the_vc_dimension(family):
    vc = family.vc_dimension().value
    assert family.growth(vc).value == 2**vc
    assert family.growth(vc + 1).value < 2 ** (vc + 1)


@pytest.mark.parametrize("widths", [[1, 1], [1, 1, 1], [2, 2, 1], [10, 100, 1], [30, 9, 9, 9, 1]])
def test_networks_are_never_above_the_textbook(widths):
    assert c.ReLUNetworks(widths).vc_dimension().value <= textbook.relu_vc(widths).value
    for n in (1, 50, 10**4, 10**9):
        assert (
            c.ReLUNetworks(widths).log_growth(n).value <= textbook.relu_log_growth(n, widths).value
        )
    n_weights = sum((a + 1) * b for a, b in pairwise(widths))
    closed = textbook.threshold_network_vc(n_weights, max(2, sum(widths[1:])))
    assert c.ThresholdNetworks(widths).vc_dimension().value <= closed.value


@pytest.mark.parametrize("n_rounds", [1, 2, 3, 40, 1000])
@pytest.mark.parametrize("n_features", [1, 2, 10])
def test_boosting_is_never_above_the_textbook(n_rounds, n_features):
    base = c.Stumps(n_features)
    sizes = n_rounds, base.vc_dimension().value
    own = c.Boosted(base, n_rounds).vc_dimension().value
    assert own <= textbook.boosting_vc_counted(*sizes).value
    assert textbook.boosting_vc_counted(*sizes).value <= textbook.boosting_vc_closed(*sizes).value


def test_kernels_on_two_features():
    answers = [c.KernelBall(2, kernel).vc_dimension() for kernel in ("linear", "poly", "rbf")]
    assert [(each.value, each.kind) for each in answers] == [
        (3, "exact"),
        (6, "exact"),
        (math.inf, "exact"),
    ]


def test_a_finite_class_counts_rows_that_agree_on_the_points_seen():
    family = c.Finite([[0, 1]] * 8)
    assert (family.growth(100).value, family.growth(100).kind) == (8, "upper")
    assert (family.vc_dimension().value, family.vc_dimension().kind) == (3, "upper")
    assert family.vc_dimension_on().value == 0


def test_counts_that_use_special_functions_are_rounded_up():
    rng, mp = np.random.default_rng(0), exact.mp
    for _ in range(300):
        n = int(10 ** rng.uniform(0.5, 15))
        k = min(int(min(n, 10**9) ** rng.random()), n // 3)
        near_half = n < 10**5 and rng.random() < 0.5
        most = max(0, min(n, n // 2 + int(rng.uniform(-20, 2) * n**0.5))) if near_half else k
        shapes = exact.log_choose(2 * k, k) - mp.log(k + 1)
        for found, truth in (
            (binomial_sum(n, most), exact.log_cdf(most, n, 0.5) + n * mp.log(2)),
            (count(n).subsets(k), k * mp.log(n) - mp.loggamma(k + 1)),
            (partitions(2, 1, k + 1, missing=False), shapes),
        ):
            assert truth - mp.mpf("1e-40") <= found.log <= truth * 1.05 + 1e-40, (n, k, most)


def test_sauers_lemma():
    assert [textbook.sauer(5, d).value for d in (0, 1, 2, 5, 9)] == [1, 6, 16, 32, 32]


def test_a_huge_class_is_quick_and_vacuous():
    assert c.Polynomials(1000, 1000).log_growth(10**10).value == pytest.approx(1e10 * math.log(2))
    assert c.Trees(10**4, 10**6).log_growth(10**10).value < 1e8
