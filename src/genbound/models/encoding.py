"""The presets' preprocessing: any table in, a numeric matrix without gaps out."""

import math
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, OneHotEncoder, StandardScaler
from sklearn.utils.validation import check_is_fitted

from genbound.models.readings import (
    LEFT_OUT,
    PLAIN,
    TEXT,
    as_floats,
    as_words,
    by_type,
    readings_of,
)
from genbound.results.errors import InputError
from genbound.results.text import listed

MOST_CATEGORIES = 100
# Medians, scales and common categories are settled well before this many rows.
_MOST_FITTING_ROWS = 50_000
# Encoding copies its cells several times, so it takes this many at a time.
_BLOCK_CELLS = 2**20


class TableEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Impute and standardise numbers, dates and durations, and one-hot encode all else.

    A gap in a numeric column becomes the median, with an indicator beside it. In a text column a
    gap is a category, the rarest categories share one, and an unseen category is accepted. Data
    frames are matched by column name. Sparse input stays sparse, and is only imputed and scaled.

    Parameters
    ----------
    readings : dict, optional
        By position, how to read a column or that it is left out. Other columns go by their type.
    notes : tuple of str
        What a certificate should say about those readings.
    """

    # An encoder that the first release saved has none of these.
    readings: dict[int, str] | None = None
    notes: tuple[str, ...] = ()
    readings_: list[str] | None = None
    from_frame_ = False

    def __init__(self, readings: dict[int, str] | None = None, notes: tuple[str, ...] = ()) -> None:
        self.readings = readings
        self.notes = notes

    @classmethod
    def suited_to(cls, X: Any) -> Self:
        """Return an unfitted encoder that reads this whole table as it would be read in a file."""
        return cls() if X is None or sparse.issparse(X) else cls(*readings_of(_checked_frame(X)))

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the columns' kinds, medians, scales and categories."""
        self.sparse_ = sparse.issparse(X)
        if self.sparse_:
            imputer = SimpleImputer(strategy="constant", fill_value=0, keep_empty_features=True)
            self.encoder_ = make_pipeline(imputer, MaxAbsScaler()).fit(X)
            return self
        table = _checked_frame(X)
        given = self.readings or {}
        self.from_frame_, self.inputs_ = hasattr(X, "columns"), list(table.columns)
        self.readings_ = [given.get(i) or by_type(it) for i, (_, it) in enumerate(table.items())]
        self.columns_ = [name for name, reading in self.inputs() if reading != LEFT_OUT]
        self.numeric_ = [reading != TEXT for reading in self.readings_ if reading != LEFT_OUT]
        numbers = make_pipeline(
            SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True),
            StandardScaler(),
        )
        text = OneHotEncoder(
            handle_unknown="infrequent_if_exist",
            min_frequency=2,
            max_categories=MOST_CATEGORIES,
            sparse_output=False,
        )
        numeric = np.array(self.numeric_)
        self.encoder_ = ColumnTransformer([("numbers", numbers, numeric), ("text", text, ~numeric)])
        stride = math.ceil(len(table) / _MOST_FITTING_ROWS) or 1
        self.encoder_.fit(self._typed(self._needed(table.iloc[::stride])))
        return self

    def inputs(self) -> list[tuple[Any, str]]:
        """Return the name and the reading of each column that it was fitted on, used or not."""
        if self.readings_ is None:
            readings = [PLAIN if is_number else TEXT for is_number in self.numeric_]
            return list(zip(self.columns_, readings, strict=True))
        return list(zip(self.inputs_, self.readings_, strict=True))

    def transform(self, X: Any) -> Any:
        """Encode each row on its own."""
        check_is_fitted(self)
        if self.sparse_:
            return self.encoder_.transform(X)
        table = _checked_frame(X)
        if hasattr(X, "columns") and self._shares_names(table.columns):
            if absent := [name for name in self.columns_ if name not in table.columns]:
                raise InputError(f"The rows lack columns that the model needs: {listed(absent)}.")
            table = table.loc[:, self.columns_]
        else:
            table = self._needed(table)
        block = max(1_000, _BLOCK_CELLS // table.shape[1])
        first = self._encoded(table.iloc[:block])
        if len(table) <= block:
            return first
        encoded = np.empty((len(table), first.shape[1]))
        encoded[:block] = first
        for start in range(block, len(table), block):
            rows = slice(start, start + block)
            encoded[rows] = self._encoded(table.iloc[rows])
        return encoded

    def _shares_names(self, names: "pd.Index[Any]") -> bool:
        """Say whether a frame's names are of the fitted kind, and no mere numbering."""
        texts = [all(isinstance(name, str) for name in it) for it in (self.columns_, names)]
        if any(texts) or not self.from_frame_:
            return all(texts)
        return list(names) != list(range(len(names))) or set(self.columns_) <= set(names)

    def _needed(self, table: pd.DataFrame) -> pd.DataFrame:
        """Match columns by position, with or without those that are left out."""
        if table.shape[1] == len(self.columns_):
            return table
        if table.shape[1] != len(inputs := self.inputs()):
            raise InputError(
                f"X has {table.shape[1]} features, but TableEncoder is expecting "
                f"{len(inputs)} features as input."
            )
        return table.iloc[:, [i for i, (_, reading) in enumerate(inputs) if reading != LEFT_OUT]]

    def _encoded(self, table: pd.DataFrame) -> Any:
        typed = self._typed(table)
        if all(self.numeric_) and len(typed):
            scaler, cells = self.encoder_.named_transformers_["numbers"][-1], typed.to_numpy()
            # Without gaps there is only the scaling, which is several times quicker on its own.
            if scaler.n_features_in_ == cells.shape[1] and np.isfinite(cells).all():
                return np.subtract(cells, scaler.mean_, order="C") / scaler.scale_
        return self.encoder_.transform(typed)

    def _typed(self, table: pd.DataFrame) -> pd.DataFrame:
        """Give each column its fitted kind, whatever dtype this batch of rows happens to have."""
        readings = [reading for _, reading in self.inputs() if reading != LEFT_OUT]
        columns = {
            i: as_words(column) if reading == TEXT else as_floats(name, column, reading)
            for i, (reading, (name, column)) in enumerate(zip(readings, table.items(), strict=True))
        }
        return pd.DataFrame(columns, copy=False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags


def _checked_frame(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        if not X.columns.is_unique:
            repeated = X.columns[X.columns.duplicated()].unique()
            raise InputError(f"Column names are repeated: {listed(repeated)}. Rename them.")
        return X
    if hasattr(X, "to_pandas"):
        return pd.DataFrame(X.to_pandas())
    cells = X.toarray() if sparse.issparse(X) else np.asarray(X, getattr(X, "dtype", object))
    if cells.ndim != 2:
        raise InputError(
            "A preset needs a table of rows and columns. Reshape your data: X.reshape(-1, 1) "
            "makes one column, and X.reshape(1, -1) one row."
        )
    return pd.DataFrame(cells, copy=False)
