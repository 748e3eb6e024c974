"""How `auto` divides a table between training and evidence."""

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

import genbound
from problems import Memoriser, lottery


def design_share(problem, n, learner=None):
    X, y = problem.sample(n, np.random.default_rng(0))
    return 1 - genbound.certify(learner or Memoriser(), X, y).n_evidence / n


def test_a_model_that_is_still_learning_gets_more_rows():
    assert design_share(lottery(4, noise=0), 2000) <= 0.5
    assert design_share(lottery(600, noise=0), 2000) >= 0.7


@pytest.mark.parametrize(("n", "learner"), [(50, None), (200, KNeighborsClassifier(30))])
def test_too_few_rows_for_the_pilots_give_the_usual_split(n, learner):
    assert design_share(lottery(4, noise=0), n, learner) == pytest.approx(0.62)


@pytest.mark.usefixtures("one_shuffle")
def test_the_split_ignores_the_evidence():
    rng = np.random.default_rng(0)
    X, y = np.arange(400)[:, None], rng.integers(2, size=400)
    first = genbound.certify(Memoriser(), X, y)
    unseen = ~np.isin(X[:, 0], list(first.model.memory_))
    second = genbound.certify(Memoriser(), X, np.where(unseen, np.arange(400) % 7, y))
    assert second.model.memory_ == first.model.memory_
