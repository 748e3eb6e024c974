"""Whether a class of trees or of sums absorbs a front, judged by its types and settings alone.

Each way from a raw column to the last step is spelt as a word, with a letter for each step. The
answer reads no rows, so it may decide how a table is split.
"""

import math
import re
from collections.abc import Iterator
from typing import Any, Literal, TypeAlias

from sklearn import decomposition, feature_selection, preprocessing, random_projection
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.pipeline import FeatureUnion, Pipeline

from genbound.models.encoding import TableEncoder
from genbound.models.kinds import is_exactly
from genbound.models.pipelines import Step
from genbound.models.stateless import is_stateless

# How a last step reads its columns: it compares one with a threshold, or it adds them up.
Reading: TypeAlias = Literal["thresholds", "sums"]

FIXED, POWERS, BRANCH, UNKNOWN = "F", "Q", "C", "?"
AFFINE, MONOTONE, SELECT, PROJECT = "A", "M", "S", "P"
IMPUTE, IMPUTE_AND_MARK, ONE_HOT, ORDINAL = "I", "J", "E", "O"

_LETTERS = {
    ColumnTransformer: BRANCH,
    LinearDiscriminantAnalysis: PROJECT,
    SimpleImputer: IMPUTE,
    decomposition.FastICA: PROJECT,
    decomposition.IncrementalPCA: PROJECT,
    decomposition.PCA: PROJECT,
    decomposition.TruncatedSVD: PROJECT,
    feature_selection.GenericUnivariateSelect: SELECT,
    feature_selection.RFE: SELECT,
    feature_selection.RFECV: SELECT,
    feature_selection.SelectFdr: SELECT,
    feature_selection.SelectFpr: SELECT,
    feature_selection.SelectFromModel: SELECT,
    feature_selection.SelectFwe: SELECT,
    feature_selection.SelectKBest: SELECT,
    feature_selection.SelectPercentile: SELECT,
    feature_selection.SequentialFeatureSelector: SELECT,
    feature_selection.VarianceThreshold: SELECT,
    preprocessing.MaxAbsScaler: AFFINE,
    preprocessing.MinMaxScaler: AFFINE,
    preprocessing.OneHotEncoder: ONE_HOT,
    preprocessing.OrdinalEncoder: ORDINAL,
    preprocessing.PolynomialFeatures: POWERS,
    preprocessing.PowerTransformer: MONOTONE,
    preprocessing.QuantileTransformer: MONOTONE,
    preprocessing.RobustScaler: AFFINE,
    preprocessing.StandardScaler: AFFINE,
    random_projection.GaussianRandomProjection: PROJECT,
    random_projection.SparseRandomProjection: PROJECT,
}
_UNLEARNT = re.compile("[FQC]*")
# Fixed steps come first. Then a column is scaled or else encoded, with at most one imputer. No
# branching follows a step whose width depends on the rows, since positions would too.
_ABSORBED = {
    "thresholds": re.compile("[FQC]*([AMC]*(I[AMC]*|J)?|(IC*)?[EO])[AMS]*"),
    "sums": re.compile("([FQC]*F)?([AC]*(I[AC]*|J)?|C*(IC*)?[EO])[ASPQ]*"),
}


def obstacle(front: list[Step], reading: Reading) -> str | None:
    """Name the first step that the class does not absorb, or return None."""
    for way in _ways(front):
        word = ""
        for step in way:
            word += letters(step)
            # A fixed step can still make amends for the powers before it.
            if not (_UNLEARNT.fullmatch(word) or _ABSORBED[reading].fullmatch(word)):
                return type(step).__name__
        if not _ABSORBED[reading].fullmatch(word):
            return type(way[-1]).__name__
    return None


def steps_of(front: list[Step], *kinds: str) -> list[Any]:
    """List the steps, at any depth, that have one of these letters."""
    return [s for way in _ways(front) for s in way if set(letters(s)) & set(kinds)]


def learns(front: list[Step]) -> bool:
    """Say whether any step may learn from the rows."""
    return not all(map(_UNLEARNT.fullmatch, _words(front)))


def hides_degree(front: list[Step]) -> bool:
    """Say whether a fixed step follows some powers, so that they pass for raw columns."""
    return any(FIXED in word.partition(POWERS)[2] for word in _words(front))


def letters(step: Any) -> str:
    """Spell out what a single step does to its columns."""
    if step is None or isinstance(step, str):
        return ""
    if not is_exactly(step, _LETTERS):
        if isinstance(step, FeatureUnion) or not is_stateless(step):
            return UNKNOWN
        return "" if getattr(step, "func", True) is None else FIXED
    letter = _LETTERS[type(step)]
    if letter == BRANCH:
        # Any other function that picks columns is shown the rows.
        pickers = [picker for _, _, picker in step.transformers if callable(picker)]
        return BRANCH if all(is_exactly(p, {make_column_selector}) for p in pickers) else UNKNOWN
    if letter == IMPUTE:
        # Reading another marker as NaN is a fixed step.
        fills_nan = isinstance(step.missing_values, float) and math.isnan(step.missing_values)
        return ("" if fills_nan else FIXED) + (IMPUTE_AND_MARK if step.add_indicator else IMPUTE)
    if letter == ORDINAL:
        if has_bucket(step):
            return UNKNOWN
        return ORDINAL if isinstance(step.categories, str) else FIXED
    if type(step) is preprocessing.QuantileTransformer:
        # The zeros of a sparse matrix stay 0. These settings move other values past it.
        moves_zero = step.output_distribution != "uniform" or step.ignore_implicit_zeros
        return UNKNOWN if moves_zero else MONOTONE
    return MONOTONE if getattr(step, "clip", False) else letter


def has_bucket(encoder: Any) -> bool:
    """Say whether an encoder's settings let it put rare categories together."""
    return encoder.min_frequency is not None or encoder.max_categories is not None


def _words(front: list[Step]) -> Iterator[str]:
    return ("".join(map(letters, way)) for way in _ways(front))


def _ways(step: Any) -> Iterator[list[Any]]:
    if isinstance(step, list) or is_exactly(step, {Pipeline}):
        ways: list[list[Any]] = [[]]
        for _, inner in getattr(step, "steps", step):
            ways = [way + more for way in ways for more in _ways(inner)]
        yield from ways
    elif is_exactly(step, {TableEncoder}):
        yield from _ways(getattr(step, "encoder_", _TABLE_ENCODER))
    elif letters(step) == BRANCH:
        branches = getattr(step, "transformers_", [*step.transformers, ("", step.remainder, [])])
        for _, inner, _ in branches:
            yield from ([step, *way] for way in _ways(inner))
    else:
        yield [step]


# An unfitted `TableEncoder` becomes this, or a part of it.
_TABLE_ENCODER = ColumnTransformer(
    [
        ("numbers", SimpleImputer(add_indicator=True), []),
        ("text", preprocessing.OneHotEncoder(handle_unknown="infrequent_if_exist"), []),
    ]
)
