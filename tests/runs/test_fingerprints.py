"""A fingerprint depends on the moments and durations, and not on how they are held."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import genbound
from genbound.runs import fingerprints

DAYS = pd.Series(pd.date_range("2024-01-31", periods=40)).mask(np.arange(40) == 3)
Y = np.arange(40) % 2


def of(column):
    return fingerprints.of_table(pd.DataFrame({"x": 1.5, "t": column}), Y, None)["features"]


@pytest.mark.parametrize("column", [DAYS, DAYS - DAYS[0]], ids=["dates", "durations"])
def test_the_unit_makes_no_difference(column):
    held = [column.dt.as_unit(unit) for unit in ("ns", "us", "ms", "s")]
    assert len({*map(of, held), of(column.astype(object)), of(column.astype("category"))}) == 1
    polars = pl.from_pandas(pd.DataFrame({"x": 1.5, "t": held[0]}))
    assert fingerprints.of_table(polars, Y, None)["features"] == of(column)
    assert of(held[0] + pd.Timedelta(1, "ns")) != of(column)


def test_the_time_zone_makes_no_difference():
    utc = DAYS.dt.tz_localize("UTC")
    assert of(DAYS) == of(utc) == of(utc.dt.tz_convert("Asia/Tokyo")) == of(DAYS.dt.date)
    assert of(DAYS) != of(DAYS.dt.tz_localize("Asia/Tokyo"))


def test_fingerprints_of_the_first_release_still_match(tmp_path, monkeypatch):
    X = pd.DataFrame({"x": 1.5, "t": DAYS.dt.as_unit("us")})
    first = fingerprints.of_table(X, Y, None, as_held=True)
    assert first["features"].startswith("sha256:8815bf84b8f7be3b")
    with monkeypatch.context() as patch:
        patch.setattr(fingerprints, "of_table", lambda *data: first)
        genbound.save(genbound.certify("tree", X, Y, method="holdout"), tmp_path, X, Y)
    assert genbound.verify(tmp_path, X, Y).ok
    assert "data" in genbound.verify(tmp_path, X.assign(t=X["t"].shift()), Y).failed
