import json

import numpy as np
import pandas as pd
import pytest

import genbound
from genbound.cli import main
from genbound.runs.record import checksum

TRUTH = [1] * 53 + [0] * 90
PREDICTED = [1] * 51 + [0] * 92
FRAME = pd.DataFrame({"y": TRUTH, "guess": PREDICTED, "site": np.arange(143) % 20})


@pytest.fixture
def run(tmp_path, capsys):
    def run(content, *flags, status=0, columns=("y", "guess")):
        path = tmp_path / "predictions"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        named = ["--truth", columns[0], "--predicted", columns[1]]
        assert main(["evaluate", str(path), *named, "--json", *flags]) == status
        output = capsys.readouterr()
        return output.err if status else json.loads(output.out)

    return run


def pairs(*rows):
    return "y,guess\n" + "".join(f"{row}\n" for row in rows)


@pytest.mark.parametrize(
    "content",
    [
        FRAME.to_csv(),
        FRAME.astype({"guess": float}).to_csv(sep=";", decimal=","),
        FRAME.astype({"y": "float32", "guess": "category"}).to_parquet(row_group_size=10),
    ],
    ids=["csv", "floats", "parquet"],
)
@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        ([], {}),
        (["--positive", "1.0", "--n-candidates", "4"], {"positive": 1, "n_candidates": 4}),
        (["--per-class", "--delta", "0.1"], {"per_class": True, "delta": 0.1}),
        (["--groups", "site", "--seed", "3"], {"groups": FRAME.site, "random_state": 3}),
        (["--inequality", "anytime"], {"inequality": "anytime"}),
        (["--tolerance", "0.5"], {"tolerance": 0.5}),
        (["--loss", "squared", "--loss-max", "2"], {"loss": "squared", "loss_max": 2}),
    ],
)
def test_it_prints_the_certificate_that_the_library_gives(run, content, flags, settings):
    expected = genbound.certify_predictions(TRUTH, PREDICTED, **settings)
    assert run(content, *flags) == json.loads(json.dumps(expected.to_dict()))


@pytest.mark.parametrize(
    ("row", "n_errors", "note"),
    [
        ("1,+1.00", 0, "count as one class"),
        ("true,TRUE", 0, ""),
        ("café, cafe\u0301", 0, ""),
        ("1,None", 1, "missing prediction counts as a failure (1 row)"),
        ("1.1,1.10", 1, "differ only in spelling"),
        ("yes,Yes", 1, "differ only in spelling"),
        ("9007199254740993,9007199254740992", 1, ""),
        ("1,", 1, "missing prediction counts as a failure (1 row)"),
        ("1,NaN", 1, "missing prediction counts as a failure (1 row)"),
    ],
)
def test_which_labels_are_the_same(run, row, n_errors, note):
    certificate = run(pairs(*["0,0", "1,1"] * 20, row))
    assert (certificate["n_rows"], certificate["evidence"]["n_errors"]) == (41, n_errors)
    assert note in " ".join(certificate["notes"])


def test_text_compares_labels_as_they_are_written(run):
    assert run(pairs(*["0,0", "1,1"] * 5, "1,1.0"), "--text-labels")["evidence"]["n_errors"] == 1


def test_rows_without_a_true_value_are_counted(run):
    certificate = run(pairs(*["0,0", "1,1"] * 5, "NA,NA", ",", "?,1"))
    assert certificate["n_rows"] == 10
    assert "2 rows without a label, first data row 11" in certificate["notes"][0]


@pytest.mark.parametrize(
    "gap", ["NA", "N/A", "n/a", "na", "#N/A", "NaN", "nan", "NULL", "null", "None", "<NA>", "NaT"]
)
def test_a_gap_among_words_is_never_a_right_answer(run, gap):
    content = pairs(*["cat,cat", "dog,cat", f"{gap},{gap}", f"{gap},{gap}"] * 10, f"dog,{gap}")
    certificate = run(content)
    assert (certificate["n_rows"], certificate["evidence"]["n_errors"]) == (21, 11)
    assert f"If '{gap}' is a class, pass --text-labels" in certificate["notes"][0]
    as_class = run(content, "--text-labels")
    assert (as_class["n_rows"], as_class["evidence"]["n_errors"]) == (41, 11)
    assert f"'{gap}' counts as a class" in as_class["notes"][0]


def test_none_among_numbers_is_no_label(run):
    content = pairs(*["0,0"] * 15, *["0,1", "1,0"] * 2, *["1,1"] * 18, *["None,0"] * 3)
    assert run(content)["bound"] == pytest.approx(0.230543, abs=1e-6)


@pytest.mark.parametrize(("other", "word", "noted"), [("soft", "none", True), ("+", "-", False)])
def test_a_word_that_is_often_a_class_stays_one(run, other, word, noted):
    certificate = run(pairs(*[f"{other},{other}", f"{word},{word}"] * 10))
    assert certificate["n_rows"] == 20
    assert ("counts as a class" in " ".join(certificate["notes"])) == noted


def test_a_run_is_verified_with_the_gaps_that_it_was_made_with(run, tmp_path):
    content = pairs(*["cat,cat", "dog,cat", "NA,NA"] * 10)
    for name, flags in (("new", []), ("old", ["--text-labels"])):
        run(content, "--out", str(tmp_path / name), *flags)
    # The first release took NA for a class unasked.
    fields = json.loads((record := tmp_path / "old" / "certificate.json").read_text())
    del fields["source"]["predictions"]["gap_words"]
    fields["source"]["predictions"]["as_text"] = False
    record.write_text(json.dumps(fields | {"checksum": checksum(fields)}))
    for name in ("new", "old"):
        assert main(["verify", str(tmp_path / name), str(tmp_path / "predictions")]) == 0


def test_labels_mean_the_same_in_every_batch(run):
    content = pairs(*["0,0.0", "1,1.0"] * 300_000, "1,1.0", "other,other", "1,other", "1,", "NA,1")
    certificate = run(content, "--positive", "1")
    assert (certificate["n_rows"], certificate["evidence"]["n_errors"]) == (600_004, 2)
    sensitivity = certificate["evidence"]["classes"][0]
    assert (sensitivity["n_evidence"], sensitivity["n_errors"]) == (300_003, 2)


def test_quantities_are_recognised(run):
    y = np.random.default_rng(0).normal(size=200)
    content = pd.DataFrame({"y": y, "guess": y * 0.9}).to_csv()
    assert run(content)["bound"] == genbound.certify_predictions(y, y * 0.9).bound
    assert run(content + "200,1,\n", "--tolerance", "9")["evidence"]["n_errors"] == 1


def test_many_numbered_classes_need_no_flag(run):
    assert run(pairs(*[f"{i},{i}" for i in range(1000)] * 5))["evidence"]["n_errors"] == 0


def test_without_a_header_the_first_row_counts(run):
    content = "cat,dog\n" + "cat,cat\ndog,dog\n" * 10
    assert run(content, columns=("1", "2"))["evidence"]["n_errors"] == 1


def test_a_saved_run_is_verified_against_its_file(run, tmp_path):
    run(FRAME.to_csv(sep=":"), "--sep", ":", "--positive", "1", "--out", str(tmp_path / "run"))
    verify = ["verify", str(tmp_path / "run"), str(tmp_path / "predictions")]
    assert main(verify) == 0
    FRAME.assign(guess=TRUTH).to_csv(tmp_path / "predictions", sep=":")
    assert main(verify) == 1


def test_require_sets_the_status(run):
    assert run(FRAME.to_csv(), "--require", "0.05")["bound"] < 0.05
    assert "does not meet" in run(FRAME.to_csv(), "--require", "0.04", status=1)


@pytest.mark.parametrize(
    ("content", "flags", "columns", "message"),
    [
        (FRAME.to_csv(), [], ("y", "Y"), "different columns"),
        (FRAME.to_csv(), [], ("y", "gues"), "Did you mean 'guess'"),
        (FRAME.to_csv(), ["--positive", "2"], None, "not among the labels"),
        (FRAME.to_csv() + "1,1\n", [], None, "Line 145 has 2 cells"),
        (FRAME.to_csv() + "143,1,1,\n", ["--groups", "site"], None, "missing in data row 144"),
        (pairs(*["0,0.25", "1,0.75"] * 9), [], None, "look like scores"),
        (pairs(*(f"{i},{i}" for i in range(50))), [], None, "Pass --task"),
        (pairs("1.5,2", "2.5,high"), ["--tolerance", "1"], None, "data row 2 has 'high'"),
        (pairs(), [], None, "no rows"),
        (pairs(*(f"a,w{i}" for i in range(100_001))), [], None, "too many classes in column"),
        (pairs(",1", "?,0"), [], None, "holds no label"),
        ("0,1\n0,0\n1,1\n", [], ("1", "2"), "Pass --header"),
        ("ant,bee\ncat,cat\ndog,dog\n", [], ("1", "2"), "Pass --header"),
        ("1 1:2\n0 2:1\n", [], ("1", "2"), "LIBSVM"),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_bad_input_is_one_line(run, content, flags, columns, message):
    error = run(content, *flags, status=2, columns=columns or ("y", "guess"))
    assert message in error
    assert error.count("\n") == 1
