"""Halfspaces on points that floating-point solvers get wrong."""

import numpy as np
import pytest

from genbound.complexity import Halfspaces, Polynomials, Sine, _arrangement


def test_four_points_in_general_position():
    for X in ([[0, 0], [1, 0], [0, 1], [1, 1]], [[0, 0], [9, 0], [0, 9], [1, 1]]):
        answer = Halfspaces(n_features=2).count_labelings(X)
        assert (answer.value, answer.kind) == (14, "exact")


@pytest.mark.parametrize(
    ("X", "n_labelings"),
    [
        ([[0, 0], [1, 1], [2, 2]], 6),
        ([[0.1, 0.4], [0.2, 0.7], [0.3, 1.0]], 6),
        ([[0, 0], [1, 1], [2, np.nextafter(2, 3)]], 8),
        ([[1e15, 1e15], [1e15 + 1, 1e15 + 1], [1e15 + 2, 1e15 + 2.125]], 8),
        ([[0, 0], [1e300, 0], [1, 1e-300]], 8),
        ([[0.0, 1], [-0.0, 1], [0, 1]], 2),
    ],
)
def test_three_points_on_or_barely_off_a_line(X, n_labelings):
    lines = Halfspaces(2)
    assert lines.count_labelings(X).value == n_labelings
    assert lines.shatters(X).value == (n_labelings == 8)
    answer = lines.realizes(X, [1, -1, 1])
    assert answer.value == (n_labelings == 8)
    assert not answer or answer.witness(X).tolist() == [1, -1, 1]


def test_zero_weights_add_a_labeling_to_covers_count():
    rays = Halfspaces(1, intercept=False)
    assert rays.count_labelings([-1, 1]).value == rays.growth(2).value == 3


def test_cubics_shatter_ten_points_of_the_plane():
    X = np.random.default_rng(0).normal(size=(11, 2))
    cubics = Polynomials(2, 3)
    assert cubics.count_labelings(X[:10]).value == 1024
    assert cubics.shatters(X[:10])
    assert not cubics.realizes(X, cubics.shatters(X).witness)


def test_a_high_degree_on_the_line_keeps_its_rank():
    x, y = np.arange(21), (-1) ** np.arange(21)
    assert Polynomials(1, 20).realizes(x, y).witness(x).tolist() == y.tolist()
    assert not Polynomials(1, 19).realizes(x, y)


@pytest.mark.parametrize("helped", [True, False])
def test_many_points_with_or_without_a_suggestion(helped, monkeypatch):
    if not helped:
        nothing = lambda signed: (np.zeros(signed.shape[1], dtype=object), [])  # noqa: E731
        monkeypatch.setattr(_arrangement, "_suggestion", nothing)
    X = np.random.default_rng(0).normal(size=(400, 6))
    y = X.sum(axis=1) > 0.3
    assert ((Halfspaces(6).realizes(X, y).witness(X) > 0) == y).all()
    assert not Halfspaces(6).realizes(np.r_[X, [X[y].mean(axis=0)]], np.r_[y, False])


def test_the_sine_shatters_points_too_fine_to_sweep():
    x = 10.0 ** -np.arange(1, 9)
    y = (1, -1, -1, 1, 1, 1, -1, 1)
    assert tuple(Sine().shatters(x).witness[y](x)) == y
