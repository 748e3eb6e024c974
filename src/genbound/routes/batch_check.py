"""A spot check that a model predicts each row on its own."""

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from genbound.data.split import Rows
from genbound.models.parts import describe
from genbound.models.vetting import opaque_parts
from genbound.results.errors import NotApplicableError
from genbound.routes.scoring import predictions

_PROBE_BATCH = 256
# Rows from each of the two batches to predict alone, when a step is the user's own code.
_N_ALONE_IF_OPAQUE = 48
# A regressor's answers may differ by rounding, up to this share of the largest.
_ROUNDING = 1e-5


def refuse_batch_effects(model: BaseEstimator, rows: Rows) -> None:
    """Refuse a model whose answer for a row plainly depends on the rows predicted with it.

    Such a model has no error rate of its own. Some rows are predicted together, then again in
    two batches that are as unlike as possible, and some alone. This spot check cannot prove the
    opposite, so the certificate still lists it as an assumption.
    """
    batch = rows[:_PROBE_BATCH]
    together = predictions(model, batch)
    numbers = together.dtype.kind == "f" and not hasattr(model, "classes_")
    alike = together <= np.median(together) if numbers else together == together[0]
    groups = [np.flatnonzero(group)[::-1] for group in (alike, ~alike) if group.any()]
    n_alone = _N_ALONE_IF_OPAQUE if opaque_parts(model) else int(len(groups) == 1)
    groups += [group[i : i + 1] for group in groups for i in range(min(n_alone, len(group)))]
    apart = np.concatenate([predictions(model, batch[group]) for group in groups])
    expected = together[np.concatenate(groups)]
    if numbers:
        differs = np.abs(apart - expected) > _ROUNDING * np.abs(together).max()
    else:
        differs = (apart != expected) & ~(pd.isna(apart) & pd.isna(expected))
    if differs.any():
        raise NotApplicableError(
            f"{describe(model)} predicts a row differently in different batches, so it "
            "has no single error rate. Remove the step that is random, or that computes "
            "statistics across rows, at prediction time."
        )
