"""A random table, written in a random dialect, reads back equal with no flag to help."""

import csv
import gzip
import io

import numpy as np
import pytest

WORDS = ["red", "None", "café", "a b", "x, y", "semi;colon", 'say "so"', "p|q", "two\nlines", "5th"]


def random_table(rng):
    n_rows = rng.integers(5, 60)
    # Without a number beside it, a first row of new words cannot be told from a header.
    kinds = ["real", *rng.choice(["real", "whole", "text"], rng.integers(0, 6))]
    draws = {
        "real": lambda: (rng.normal(size=n_rows) * 10 ** rng.uniform(0, 5)).round(2) + 0.0,
        "whole": lambda: rng.choice(rng.integers(-5000, 5000, 8), n_rows).astype(float),
        "text": lambda: rng.choice(WORDS, n_rows).astype(object),
    }
    columns = [draws[kind]() for kind in rng.permutation(kinds)]
    for column in columns:
        column[2:][rng.random(n_rows - 2) < 0.1] = None
    labels = np.resize(rng.permutation(["yes", "no", "None"]), n_rows).astype(object)
    return columns, labels


def written(rng, columns, labels):
    """Return the bytes of a file, and the name or number of its target."""
    sep = ",;\t| "[rng.integers(5)]
    mark, between = [(".", ""), (".", ","), (",", ""), (",", "."), (",", "\xa0")][rng.integers(5)]
    gap = rng.choice(["?", "NA"] if sep == " " else ["?", "NA", ""])
    pad = "" if sep == " " else rng.choice(["", " "])
    spare = [""] * (sep != " ") * rng.integers(3)

    def cell(value):
        if value is None or value != value:
            return gap
        if isinstance(value, str):
            return value
        digits = f"{value:,.{2 if value % 1 else 0}f}"
        return digits.translate({ord(","): between, ord("."): mark})

    at = rng.integers(len(columns) + 1)
    columns = [*columns[:at], labels, *columns[at:]]
    names = ["Label" if i == at else f"feature {i}" for i in range(len(columns))]
    has_header = rng.random() < 0.7
    rows = [names] * has_header + [list(map(cell, row)) for row in zip(*columns, strict=True)]
    end = ["\n", "\r\n", "\r"][rng.integers(3)]
    lines = []
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    for row in rows:
        writer = csv.writer(text := io.StringIO(), delimiter=sep, quoting=int(quoting))
        writer.writerow([pad + value + pad for value in row] + spare)
        lines += [text.getvalue()[:-2]] + [""] * (rng.random() < 0.05)
    above = [[], [], ["Results"], ["# made by hand, at noon", ""], [f"sep={sep}"]][rng.integers(5)]
    content = (end.join(above + lines) + end * rng.integers(3)).encode(
        rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    )
    target = "label" if has_header else str(at + 1)
    return gzip.compress(content) if rng.random() < 0.2 else content, target


@pytest.mark.parametrize("seed", range(150))
def test_a_table_reads_back_equal(read, seed):
    rng = np.random.default_rng(seed)
    columns, labels = random_table(rng)
    table = read(*written(rng, columns, labels))
    assert table.y.tolist() == labels.tolist()
    for (_, found), column in zip(table.X.items(), columns, strict=True):
        np.testing.assert_array_equal(found.to_numpy(column.dtype, na_value=None), column)
