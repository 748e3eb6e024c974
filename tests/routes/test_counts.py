"""Brute force against every count and code that the growth and Occam routes derive themselves."""

import itertools
import math
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    PolynomialFeatures,
    QuantileTransformer,
    StandardScaler,
)

from genbound.complexity import Stumps
from genbound.models.arrays import dense
from genbound.models.encoding import TableEncoder
from genbound.routes import fitted_preprocessing
from genbound.routes.margins.stumps import stump_complexity
from genbound.routes.occam.trees import shortest_between, threshold_bits
from genbound.routes.vc import linear as vc_linear
from genbound.routes.vc import networks as vc_networks
from genbound.routes.vc import trees as vc_trees

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")

N_FITS = 25


def one_hot(**settings):
    return OneHotEncoder(**{"handle_unknown": "ignore", **settings})


def imputer(**settings):
    return SimpleImputer(keep_empty_features=True, **settings)


PIPELINES = {
    "scaled": [StandardScaler(), imputer(add_indicator=True), MinMaxScaler()],
    "marker": [FunctionTransformer(np.fabs), imputer(), StandardScaler()],
    "one-hot": [one_hot(drop="first")],
    "imputed one-hot": [imputer(strategy="most_frequent"), one_hot()],
    "rare bucket": [one_hot(min_frequency=2)],
    "open bucket": [one_hot(max_categories=3, handle_unknown="infrequent_if_exist")],
    "ordinal": [
        OrdinalEncoder(
            handle_unknown="use_encoded_value", unknown_value=20, encoded_missing_value=-1
        )
    ],
    "selected": [imputer(), SelectKBest(k=1)],
    "branches": [make_column_transformer((one_hot(), [0]), (imputer(), slice(0, 2)))],
    "preset": [TableEncoder()],
}


def points(n, rng):
    return np.where(rng.random((n, 2)) < 0.15, np.nan, rng.integers(9, size=(n, 2)))


def fits(steps, fixed):
    """Fit the preprocessing on many samples, and yield it with its columns on the fixed points."""
    rng = np.random.default_rng(0)
    for _ in range(N_FITS):
        fitted = clone(make_pipeline(*steps)).fit(points(10, rng), np.arange(10) % 2)
        yield fitted.steps, dense(fitted.transform(fixed))


@pytest.mark.parametrize(
    "steps",
    [*PIPELINES.values(), [QuantileTransformer(n_quantiles=4), imputer()]],
    ids=[*PIPELINES, "quantiles"],
)
def test_the_cuts_of_fitted_preprocessing_are_within_their_count(steps):
    n = 12
    fixed = points(n, np.random.default_rng(1))
    cuts, pools = defaultdict(set), set()
    for fitted, Z in fits(steps, fixed):
        assert fitted_preprocessing.absorbed(fitted, "thresholds")
        for j, column in enumerate(Z.T):
            sizes = fitted_preprocessing.threshold_sizes(fitted, Z.shape[1], [j])
            pools.add((sizes["n_ordered"], sizes["n_encoded"]))
            cuts[tuple(sizes.items())] |= {tuple(column <= t) for t in np.unique(column)[:-1]}
    assert len(pools) == 1, "the pools must not depend on the rows"
    for sizes, found in cuts.items():
        sizes = dict(sizes)
        most = sizes["n_ordered"] * (2 * n - 1) + fitted_preprocessing.n_unordered_cuts(sizes, n)
        assert len(found) <= most * math.exp(fitted_preprocessing.log_preprocessings(sizes, n))


@pytest.mark.parametrize(
    "steps",
    [
        *PIPELINES.values(),
        [imputer(), PCA(1)],
        [imputer(), StandardScaler(), PolynomialFeatures(2)],
    ],
    ids=[*PIPELINES, "projected", "powers"],
)
def test_the_columns_of_fitted_preprocessing_lie_in_a_space_of_the_stated_dimension(steps):
    fixed = points(200, np.random.default_rng(1))
    columns, one = [], np.ones((200, 1))
    for fitted, Z in fits(steps, fixed):
        assert fitted_preprocessing.absorbed(fitted, "sums")
        sizes = fitted_preprocessing.sum_sizes(fitted, Z.shape[1], fixed)
        degree = sizes.get("degree", 1)
        dimension = math.comb(vc_linear.n_terms(sizes) + degree, degree)
        assert np.linalg.matrix_rank(np.hstack([one, Z])) <= dimension
        columns.append(Z)
    if not {"n_chosen", "n_categories"} & set(sizes):
        # Nothing was paid, so one space must serve every fit.
        assert np.linalg.matrix_rank(np.hstack([one, *columns])) <= dimension


def test_a_bucket_is_paid_for_by_the_categories_that_define_it():
    X = pd.DataFrame({"colour": list("aaabbbcde")})
    for handle_unknown, n_named in [("ignore", 3), ("infrequent_if_exist", 2)]:
        fitted = [("encode", one_hot(min_frequency=2, handle_unknown=handle_unknown).fit(X))]
        assert fitted_preprocessing.threshold_sizes(fitted, 3, [0, 1])["n_categories"] == 0
        assert fitted_preprocessing.threshold_sizes(fitted, 3, [2])["n_categories"] == n_named


@pytest.mark.parametrize(("n_leaves", "n_classes"), [(2, 2), (3, 2), (3, 3)])
def test_trees_over_any_set_of_cuts_are_within_the_count(n_leaves, n_classes):
    """Equality splits are counted as thresholds, so only the number of cuts may matter."""
    n, rng = 16, np.random.default_rng(0)
    cuts = rng.random((2 * n - 1, n)) < 0.5
    by_size = {1: np.repeat(np.arange(n_classes)[:, None], n, axis=1)}
    for size in range(2, n_leaves + 1):
        grown = [
            np.where(cuts, left, right)
            for k in range(1, size)
            for left, right in itertools.product(by_size[k], by_size[size - k])
        ]
        by_size[size] = np.unique(np.vstack(grown), axis=0)
    sizes = {
        "n_ordered": 1,
        "n_encoded": 0,
        "n_flags": 0,
        "n_leaves": n_leaves,
        "n_classes": n_classes,
    }
    found = math.log(len(by_size[n_leaves]))
    assert found <= vc_trees.log_growth(sizes, n) < found + 3


@pytest.mark.parametrize("n_simple", [1, 2])
@pytest.mark.parametrize("pool", [{"n_columns": 2}, {"category_step": 2}])
def test_trees_with_simple_splits_are_within_the_count(pool, n_simple):
    n, rng = 24, np.random.default_rng(0)
    if "n_columns" in pool:
        X = np.where(rng.random((2, n)) < 0.3, np.nan, rng.random((2, n)))
        simple = [cut for x in X for cut in (x <= 0.5, ~(x > 0.5))]
        others = [cut for x in X for t in [-1, *x] for cut in (x <= t, ~(x > t))]
        sizes = {"n_ordered": 2, "n_encoded": 0}
    else:
        simple = [x == v for x in (rng.permutation(n) // 4 for _ in range(2)) for v in range(6)]
        others, sizes = simple, {"n_ordered": 0, "n_encoded": 2}
    pairs = list(itertools.product(simple, simple if n_simple == 2 else others))
    found = {
        tuple(np.where(root == side, a, np.where(child, b, c)))
        for root, child in pairs + [pair[::-1] for pair in pairs]
        for side, a, b, c in itertools.product([0, 1], repeat=4)
    }
    sizes |= {"n_flags": 0, "n_leaves": 3, "n_classes": 2}
    counted = vc_trees.log_growth({**sizes, **pool, "n_simple": n_simple}, n)
    assert (
        math.log(len(found))
        <= counted
        < min(vc_trees.log_growth(sizes, n), math.log(len(found)) + 5)
    )


def n_labelings(labels):
    return len(np.unique(labels, axis=0))


@pytest.mark.parametrize("n", [4, 12])
def test_three_linear_scores_on_a_line_are_within_the_count(n):
    # Each class gets an interval, in any order.
    exact = 3 + 6 * (n - 1) + 6 * math.comb(n - 1, 2)
    weights = np.random.default_rng(0).standard_cauchy((2, 60_000, 1, 3))
    found = n_labelings((weights[0] * np.linspace(-1, 1, n)[:, None] + weights[1]).argmax(axis=2))
    sizes = {"n_terms": 1, "n_classes": 3, "one_against_one": False}
    assert 0.7 * exact < found <= exact <= math.exp(vc_linear.log_growth(sizes, n))


def test_votes_among_pairs_on_a_line_are_within_the_count():
    n = 8
    rules = np.vstack([np.tri(n, dtype=int), 1 - np.tri(n, dtype=int)])
    votes = [[a + b, 1 - a + c, 2 - b - c] for a, b, c in itertools.product(rules, repeat=3)]
    sizes = {"n_terms": 1, "n_classes": 3, "one_against_one": True}
    found = math.log(n_labelings(np.argmax(votes, axis=1)))
    assert found <= vc_linear.log_growth(sizes, n) < found + 3


def test_networks_with_three_outputs_are_within_the_count():
    n, rng = 60, np.random.default_rng(0)
    first, second = rng.standard_cauchy((2, 20_000, 1, 1)), rng.standard_cauchy((2, 20_000, 1, 3))
    hidden = np.maximum(first[0] * np.linspace(-1, 1, n)[:, None] + first[1], 0)
    found = n_labelings((hidden * second[0] + second[1]).argmax(axis=2))
    sizes = {"n_terms": 1, "n_classes": 3, "widths": [1]}
    assert math.log(found) <= vc_networks.log_growth(sizes, n) < n * math.log(3)
    # Two of the three outputs make any network with one.
    assert vc_networks.log_growth(sizes, n) >= vc_networks.log_growth({**sizes, "n_classes": 2}, n)


@pytest.mark.parametrize("n", [1, 2, 7, 14])
def test_the_complexity_of_stumps_is_within_its_bound(n):
    rng = np.random.default_rng(n)
    signs = np.array(list(itertools.product([-1, 1], repeat=n)))
    X = np.where(rng.random((2, n)) < 0.2, np.nan, rng.random((2, n)))
    ordered = [cut for x in X for t in [-1, *x] for cut in (x <= t, ~(x > t))]
    equal = [*(rng.integers(n, size=n) == np.arange(n)[:, None]), np.ones(n, dtype=bool)]
    for cuts, pools in [(ordered, (2, 0)), (equal, (0, n)), (ordered + equal, (2, n))]:
        exact = np.abs(signs @ (2 * np.array(cuts).T - 1)).max(axis=1).mean() / n
        assert exact <= stump_complexity(n, *pools)


def test_the_bound_on_stumps_is_close_on_a_large_table():
    X = np.random.default_rng(0).random((2000, 10))
    sampled = Stumps(n_features=10).rademacher(X, n_draws=100, random_state=0).value
    assert sampled < stump_complexity(2000, 10, 0) < 1.25 * sampled


def test_the_code_of_thresholds_is_prefix_free():
    """Kraft's sum over all numbers of single precision, taken by exponent and digits."""
    total = 2 ** -threshold_bits(0.0) + 2 ** -threshold_bits(math.inf) + 2 ** -threshold_bits(0.5)
    for exponent, n_digits in itertools.product(range(-148, 129), range(1, 25)):
        example = -math.ldexp(2**n_digits - 1, exponent - n_digits)
        if float(np.float32(example)) == example:
            total += 2 * 2 ** max(n_digits - 2, 0) * 2 ** -threshold_bits(example)
    assert 0.8 < total <= 1


def test_thresholds_that_split_alike_share_a_code():
    assert threshold_bits(3 + 1e-9) == threshold_bits(3) < threshold_bits(3 - 1e-9) - 20


def test_a_shortened_threshold_stays_in_its_gap():
    ends = np.random.default_rng(0).standard_cauchy((300, 2)).astype(np.float32)
    ends[:100, 1] = np.nextafter(ends[:100, 0], np.float32(np.inf))
    for low, high in np.sort(ends).tolist():
        assert low <= shortest_between(low, high) < high


def test_the_law_of_the_best_threshold_is_as_the_bound_takes_it():
    n = 11
    walks = np.cumsum([(0, *signs) for signs in itertools.product([-1, 1], repeat=n)], axis=1)
    best = 2 * walks.max(axis=1) - walks[:, -1]
    for score in range(1, n + 1, 2):
        heads = (n + score) // 2
        beyond = sum(math.comb(n, k) for k in range(heads + 1, n + 1))
        assert (best >= score).sum() == (score + 1) * math.comb(n, heads) + 2 * beyond


@pytest.mark.parametrize("n_missing", [0, 1, 3])
def test_equality_cuts_are_within_their_count_on_points_that_give_many(n_missing):
    n, rng = 12, np.random.default_rng(0)
    X = np.column_stack([np.arange(n), *(rng.permutation(n) // 2 for _ in range(3))]).astype(float)
    for column in X.T:
        column[rng.choice(n, n_missing, replace=False)] = np.nan
    cuts = set()
    for fill in range(n + 1):
        fitted = make_pipeline(imputer(strategy="constant", fill_value=fill), one_hot())
        fitted = (fitted if n_missing else fitted[1:]).fit(X)
        Z = dense(fitted.transform(X))
        cuts |= set(map(tuple, Z.T))
    most = fitted_preprocessing.n_unordered_cuts(
        fitted_preprocessing.threshold_sizes(fitted.steps, Z.shape[1], []), n
    )
    assert most / 3 < len(cuts) <= most
