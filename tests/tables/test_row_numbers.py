"""A row number is left out even if it has gaps, and a real feature never is."""

import numpy as np
import pandas as pd
import pytest

from genbound.tables.table import read_again


def coin_flips(n=400):
    noise = np.random.default_rng(0).normal(size=n)
    return pd.DataFrame({"x": noise, "n": np.arange(n), "label": np.repeat(["a", "b"], n // 2)})


@pytest.mark.parametrize(
    "frame",
    [
        coin_flips().assign(label=lambda it: it["label"].mask(it["n"] == 7)),
        coin_flips(30).assign(label=lambda it: it["label"].mask(it["n"] == 7)),
        coin_flips(60).assign(label=lambda it: it["label"].mask(it["n"] % 2 == 1)),
        coin_flips().assign(n=lambda it: it["n"].mask(it["n"] == 7)),
        coin_flips().drop([7, 8, 300]),
        coin_flips().sample(frac=0.5, random_state=0),
        coin_flips().iloc[[7, 9, *range(400)]],
    ],
    ids=["no label", "few rows", "few labels", "blank", "rows lost", "a sample", "rows copied"],
)
def test_a_row_number_with_gaps_is_left_out(read, frame):
    table = read(frame.to_csv(index=False))
    assert list(table.X) == ["x"]
    assert table.left_out["n"] == "identifier"


def test_a_first_column_of_serial_numbers_may_have_a_blank(read):
    frame = coin_flips()[["n", "x", "label"]].assign(n=lambda it: it["n"].mask(it["n"] == 7) ** 2)
    assert list(read(frame.to_csv(index=False)).X) == ["x"]


def test_a_file_is_read_again_with_the_features_that_it_had(read, saved):
    content = coin_flips().drop(7).to_csv(index=False)
    schema = read(content, keep=["n"]).schema
    # Earlier releases kept this column unasked.
    schema["options"]["keep"] = None
    assert list(read_again(saved(content), schema).X) == ["x", "n"]
