"""No flag turns a word into no value, or rounds a number."""

import json

import pytest

from genbound.cli import main

EVALUATE = "evaluate table --truth y --predicted guess"


@pytest.fixture(autouse=True)
def _table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = (f"{label},{label},{i // 4}\n" for i, label in enumerate(["none", "soft"] * 20))
    (tmp_path / "table").write_text("y,guess,none\n" + "".join(rows))


@pytest.mark.parametrize(
    "line",
    [
        f"{EVALUATE} --require null",
        f"{EVALUATE} --require None",
        f"{EVALUATE} --require nan",
        f"{EVALUATE} --n-candidates 2.4",
        f"{EVALUATE} --n-candidates 24e-1",
        f"{EVALUATE} --seed 0.5",
        f"{EVALUATE} --tolerance null",
        f"{EVALUATE} --task none",
        f"{EVALUATE} --skip 0.4",
        "certify table --target y --require none",
        "compare table --target y --loss-max none",
        "stability table --target y --n-changes 2.5",
        "lab coverage --trials 1.5",
        "plan --max-error 0.05 --delta none",
        "bound binomial-upper --n-errors 1 --n 10 --log-delta null",
    ],
)
def test_a_value_that_would_be_changed_is_refused(line, capsys):
    assert main(line.split()) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert all(word in err for word in line.split()[-2:])


def test_none_may_name_a_column_a_class_and_a_folder(capsys, tmp_path):
    flags = "--groups none --positive none --out null --n-candidates 20.0 --json"
    assert main(f"{EVALUATE} {flags}".split()) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["per_group"], printed["n_candidates"]) == (True, 20)
    assert printed["class_claims"][0]["label"] == "none"
    assert main(["verify", "null", "none"]) == 2
    assert "Cannot read 'none'" in capsys.readouterr().err
