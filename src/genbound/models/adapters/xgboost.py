"""The adapter for XGBoost's `XGBClassifier`. Only opening a saved one imports XGBoost."""

import json
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from genbound.models.adapters.scikit_learn import ScikitLearnAdapter
from genbound.models.wrappers import Decoded

# The booster's attribute for what predicting needs, and XGBoost's format does not keep.
_ATTRIBUTE = "genbound"


class LabelledClassifier(Decoded):
    """An `XGBClassifier` that takes any labels. By itself it needs all of 0, 1, ..., k - 1.

    The codes come from the training rows alone, so no other row can affect the model.
    """

    def fit(self, X: Any, y: NDArray[Any]) -> Self:
        """Train `estimator` on codes for the classes that these rows have."""
        self.labels, codes = np.unique(y, return_inverse=True)
        _suit_objective(self.estimator, len(self.labels))
        self.estimator.fit(X, codes)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return bool(self.estimator.__sklearn_is_fitted__())


class XGBoostAdapter(ScikitLearnAdapter):
    """Codes the labels, and saves in XGBoost's own UBJSON format."""

    key = "xgboost"

    def reset(self, estimator: Any) -> Any:
        classifier = _bare(estimator)
        twin = super().reset(classifier)
        if _has_learnt_intercept(classifier):
            twin.base_score = None
        return twin

    def fit(self, estimator: Any, X: Any, y: NDArray[Any]) -> Any:
        model = LabelledClassifier(estimator, y[:0]).fit(X, y)
        are_codes = y.dtype.kind in "iu" and np.array_equal(model.labels, estimator.classes_)
        return estimator if are_codes else model

    def dump(self, model: Any) -> bytes:
        classifier = _bare(model)
        kept = {
            "missing": float(classifier.missing),
            "enable_categorical": bool(classifier.enable_categorical),
        }
        labels = {}
        if classifier is not model:
            labels = {"labels": model.labels.tolist(), "dtype": model.labels.dtype.str}
        booster = classifier.get_booster().copy()
        booster.set_attr(**{_ATTRIBUTE: json.dumps({**kept, **labels})})
        return bytes(booster.save_raw("ubj"))

    def load(self, content: bytes) -> Any:
        try:
            from xgboost import XGBClassifier
        except ImportError as error:
            raise ValueError(
                f"it holds an XGBClassifier, and xgboost cannot be imported ({error}). Install it "
                "with 'pip install xgboost'"
            ) from error
        # XGBoost ends the process on an empty buffer.
        if not content:
            raise ValueError("it is empty")
        classifier = XGBClassifier()
        classifier.load_model(bytearray(content))
        kept = json.loads(classifier.get_booster().attr(_ATTRIBUTE))
        classifier.missing = float(kept["missing"])
        classifier.enable_categorical = bool(kept["enable_categorical"])
        if "labels" not in kept:
            return classifier
        return LabelledClassifier(classifier, np.array(kept["labels"], dtype=kept["dtype"]))

    def describe(self, model: Any) -> str:
        return type(_bare(model)).__name__


def _bare(model: Any) -> Any:
    return model.estimator if type(model) is LabelledClassifier else model


def _has_learnt_intercept(classifier: Any) -> bool:
    """Say whether `base_score` is the booster's, which `load_model` copies into the settings."""
    if classifier.base_score is None or not classifier.__sklearn_is_fitted__():
        return False
    learner = json.loads(classifier.get_booster().save_config())["learner"]
    learnt = json.loads(learner["learner_model_param"]["base_score"])
    given = classifier.base_score
    # XGBoost 3.0 copies the number as text.
    return np.array_equal(json.loads(given) if isinstance(given, str) else given, learnt)


def _suit_objective(classifier: Any, n_classes: int) -> None:
    """Adapt settings for more classes, or from an earlier fit, to the classes that are there."""
    if classifier.objective == "multi:softprob" and n_classes == 2:
        # With this objective and two classes, `predict` would give two columns.
        classifier.objective = "binary:logistic"
        getattr(classifier, "kwargs", {}).pop("num_class", None)
    elif classifier.objective == "multi:softmax":
        classifier.set_params(num_class=n_classes)
