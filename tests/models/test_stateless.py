"""Which preprocessing may stand before a model that was fitted elsewhere."""

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import (
    FunctionTransformer,
    Normalizer,
    PolynomialFeatures,
    StandardScaler,
)

from genbound.models.preprocessing import refuse_fitted_preprocessing
from genbound.results.errors import NotApplicableError


class Learning(Normalizer):
    pass


def fitted(step):
    X = np.random.default_rng(0).random((20, 3))
    return make_pipeline(step, RidgeClassifier()).fit(X, np.arange(20) % 2)


@pytest.mark.parametrize(
    "step",
    [
        "passthrough",
        make_pipeline(PolynomialFeatures(), Normalizer()),
        make_union(Normalizer(), FunctionTransformer(np.log1p)),
        make_column_transformer((Normalizer(), [0, 1]), remainder="passthrough"),
    ],
    ids=lambda step: type(step).__name__,
)
def test_steps_that_learn_nothing_pass(step):
    assert refuse_fitted_preprocessing(fitted(step)) is None


@pytest.mark.parametrize(
    "step",
    [
        StandardScaler(),
        SelectKBest(k=1),
        Learning(),
        FunctionTransformer(lambda X: X - 0.4871),
        FunctionTransformer(np.sort),
        make_union(Normalizer(), PCA(1)),
        make_column_transformer((Normalizer(), [0]), remainder=StandardScaler()),
        make_column_transformer((Normalizer(), lambda X: [int(X.var(axis=0).argmax())])),
    ],
    ids=lambda step: type(step).__name__,
)
def test_steps_that_may_have_learnt_are_refused(step):
    with pytest.raises(NotApplicableError, match=f"{type(step).__name__}.*certify"):
        refuse_fitted_preprocessing(fitted(step))
