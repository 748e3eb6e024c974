"""Refusing preprocessing that may have learnt from the rows that serve as evidence."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction import FeatureHasher
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.kernel_approximation import AdditiveChi2Sampler
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import Binarizer, FunctionTransformer, Normalizer, PolynomialFeatures

from genbound.models.kinds import is_exactly, refuse_unknown_settings
from genbound.models.parts import parts
from genbound.models.pipelines import front_and_last
from genbound.results.errors import NotApplicableError

# Fitting these reads the number of columns at most.
_STATELESS = {
    AdditiveChi2Sampler,
    Binarizer,
    FeatureHasher,
    HashingVectorizer,
    Normalizer,
    PolynomialFeatures,
}


def refuse_fitted_front(model: BaseEstimator) -> None:
    """Refuse a model fitted elsewhere, unless no step before the last can have learnt anything.

    Bounds that read a norm, a code length or a compression need features that are fixed.
    """
    steps = [step for _, step in front_and_last(model)[0] if not is_stateless(step)]
    if steps:
        refuse_unknown_settings(*parts(steps))
        names = ", ".join(dict.fromkeys(type(step).__name__ for step in steps))
        raise NotApplicableError(
            f"The preprocessing ({names}) may have learnt from the same rows as the model, which "
            "this method cannot pay for. Pass the unfitted pipeline to certify, which fits "
            "the preprocessing on separate design rows. If it was fitted on other rows, pass the "
            "last step alone, with the transformed rows."
        )


def is_stateless(step: Any) -> bool:
    """Say whether fitting a step reads nothing from the rows but their number of columns."""
    if step is None or isinstance(step, str) or is_exactly(step, _STATELESS):
        return True
    if is_exactly(step, {FunctionTransformer}):
        # Any other function could hold statistics of the rows, or compute them from its batch.
        by_cell = isinstance(step.func, np.ufunc) and step.func is vars(np).get(step.func.__name__)
        return step.func is None or (by_cell and not step.kw_args)
    if is_exactly(step, {Pipeline}):
        return all(is_stateless(inner) for _, inner in step.steps)
    if is_exactly(step, {FeatureUnion}):
        return all(is_stateless(inner) for _, inner in step.transformer_list)
    if is_exactly(step, {ColumnTransformer}):
        # A function that selects columns is shown the rows.
        listed = not any(callable(columns) for _, _, columns in step.transformers)
        return listed and all(is_stateless(inner) for _, inner, _ in step.transformers_)
    return False
