"""The enclosure of a support vector machine's exact solution, and its compression properties."""

import numpy as np
import pytest
from scipy import optimize
from sklearn.base import clone, is_regressor
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR

from genbound.models.machines import read_machine
from genbound.models.svm import Problem, problems, solved, support

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

WEIGHTS = {0: 0.3, 1: 2}
LINEAR = [
    SVC(kernel="linear", C=0.7, class_weight=WEIGHTS),
    LinearSVC(C=0.7, class_weight=WEIGHTS, intercept_scaling=3, dual=True),
    LinearSVC(loss="hinge", class_weight=WEIGHTS, intercept_scaling=0.5),
    LinearSVC(loss="hinge", fit_intercept=False),
    SVR(kernel="linear", epsilon=0.6),
    LinearSVR(epsilon=0.6),
    LinearSVR(epsilon=0.6, loss="squared_epsilon_insensitive"),
]
LEARNERS = [
    *LINEAR,
    SVC(gamma=0.1, C=5),
    SVC(kernel="linear", C=0.02),
    SVC(kernel="poly", gamma=0.2, coef0=1, degree=2),
    SVR(gamma=0.1, epsilon=0.4),
]


def tied_rows(seed, n, n_classes=2):
    """Rows on a small grid, so that many repeat and many lie exactly on a margin."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % n_classes
    corners = np.array([[-2, -1], [2, -1], [0, 3]])
    X = (corners[y] + rng.integers(-2, 3, size=(n, 2))).astype(float)
    return X, np.where(rng.random(n) < 0.05, (y + 1) % n_classes, y)


def counted(learner, X, y):
    model = solved(learner, X, y)
    found = support(model, model, X, y)
    assert found.gap < 1e-5
    return model, found.counted


def exact_scores(model, X, y, at):
    """Return each problem's scores, with the best intercept that is nearest to 0."""
    values = []
    for problem, score in zip(problems(model, y), read_machine(model, X).scores, strict=True):
        free = problem.constant is None
        b = problem.best_intercept(score.products(X[problem.rows])) if free else score.intercept
        values.append(score.products(at) + b)
    return np.array(values)


@pytest.mark.parametrize("learner", LEARNERS, ids=str)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_count_holds_every_failure_and_the_other_rows_change_nothing(learner, n_classes):
    n_deleted = 0
    for seed in range(4):
        X, y = tied_rows(seed, 48, n_classes)
        model, kept = counted(learner, X, y)
        tolerance = model.epsilon + 1e-4 if is_regressor(model) else 0
        assert kept[np.abs(model.predict(X) - y) > tolerance].all()
        copies = (X[:, None] == X).all(axis=2) & (y[:, None] == y)
        assert (kept[:, None] == kept)[copies].all()

        some = kept | (np.random.default_rng(seed).random(len(y)) < 0.5)
        for subset in (kept, some):
            rebuilt, again = counted(learner, X[subset], y[subset])
            assert np.array_equal(again, kept[subset])
            before, after = (
                exact_scores(model, X, y, X),
                exact_scores(rebuilt, X[subset], y[subset], X),
            )
            assert np.allclose(before, after, atol=1e-4)
        n_deleted += (~kept).sum()
    assert n_deleted


def primal_solution(problem, X):
    """Solve the primal problem with a general solver: weights, intercept, then the distances."""
    d, n = X.shape[1], len(X)
    penalty = np.append(np.ones(d), problem.constant**-2 if problem.constant else 0)
    rows = np.column_stack([X, np.full(n, float(problem.constant != 0))])
    costs = np.where(problem.lows > -np.inf, problem.cost_below, problem.cost_above)
    power = 2 if problem.squared else 1
    sides = np.block([[rows, np.eye(n)], [-rows, np.eye(n)]])
    limits = np.concatenate([problem.lows, -problem.highs])
    best = optimize.minimize(
        lambda v: penalty @ v[: d + 1] ** 2 / 2 + costs @ v[d + 1 :] ** power,
        np.append(np.zeros(d + 1), np.full(n, 2)),
        jac=lambda v: np.append(penalty * v[: d + 1], power * costs * v[d + 1 :] ** (power - 1)),
        constraints=optimize.LinearConstraint(sides[limits > -np.inf], limits[limits > -np.inf]),
        bounds=[(None, None)] * (d + 1) + [(0, None)] * n,
        options={"ftol": 1e-13, "maxiter": 500},
    ).x
    return best[:d], problem.best_intercept(X @ best[:d]) if problem.constant is None else best[d]


@pytest.mark.parametrize("learner", LINEAR, ids=str)
@pytest.mark.parametrize("max_iter", [3, 12, 40, 10_000])
def test_a_solver_that_stops_early_still_encloses_the_optimum(learner, max_iter):
    X, y = tied_rows(5, 30)
    rough = clone(learner).set_params(max_iter=max_iter)
    if "random_state" in rough.get_params():
        rough.set_params(random_state=0)
    rough.fit(X, y)
    (problem,), (score,) = problems(rough, y), read_machine(rough, X).scores
    w, b = primal_solution(problem, X)
    exact = X @ w + b
    found = support(rough, rough, X, y)
    assert found.counted[(exact <= problem.lows + 1e-7) | (exact >= problem.highs - 1e-7)].all()
    radius = np.linalg.norm(X, axis=1).max()
    furthest = np.linalg.norm(score.centres[0] - w) * radius + abs(score.intercept - b)
    assert furthest <= found.slack + 1e-5
    assert support(rough, solved(rough, X, y), X, y).slack == pytest.approx(furthest, abs=1e-3)


def test_the_best_intercept_is_the_minimiser_nearest_to_zero():
    rng, grid = np.random.default_rng(0), np.arange(-8.0, 9)
    n_open = 0
    for _ in range(300):
        n = rng.integers(6)
        positive, products = rng.random(n) < 0.5, rng.integers(-4, 5, size=n).astype(float)
        below, above = rng.choice([0.5, 1.0, 1.5], size=2)
        problem = Problem(
            rows=np.arange(n),
            lows=np.where(positive, 1, -np.inf),
            highs=np.where(positive, np.inf, -1),
            cost_below=below,
            cost_above=above,
        )
        hinges = np.maximum(0, 1 - np.where(positive, 1, -1) * (products + grid[:, None]))
        costs = hinges @ np.where(positive, below, above)
        best = grid[costs == costs.min()]
        n_open += len(best) > 1
        assert problem.best_intercept(products) == best[np.abs(best).argmin()]
    assert n_open > 50


def test_the_midpoint_intercept_depends_on_other_rows_and_is_paid_as_slack():
    X, y = np.array([[-12.0], [-1], [1], [8]]), np.array([0, 0, 1, 1])
    learner = SVC(kernel="linear", C=0.1)
    model, kept = counted(learner, X, y)
    rebuilt, _ = counted(learner, X[kept], y[kept])
    assert kept.tolist() == [False, True, True, False]
    assert [*model.intercept_, *rebuilt.intercept_] == pytest.approx([0.1, 0])
    assert support(model, model, X, y).slack == pytest.approx(0.1, abs=1e-5)
    assert np.allclose(exact_scores(model, X, y, X), exact_scores(rebuilt, X[kept], y[kept], X))


def test_a_row_without_weight_does_not_shift_the_count():
    X, y = np.array([[-9.0], [-3], [-1], [1], [3]]), np.array([0, 0, 0, 1, 1])
    model = SVC(kernel="linear", C=100).fit(X, y, sample_weight=[0, 1, 1, 1, 1])
    assert np.flatnonzero(support(model, solved(model, X, y), X, y).counted).tolist() == [2, 3]
