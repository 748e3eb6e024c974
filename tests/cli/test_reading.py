import gzip
import io
import json
import os
import subprocess
import sys
import threading

import pytest
from sklearn.datasets import load_wine

from genbound.cli import main

WINE = load_wine(as_frame=True).frame


@pytest.fixture
def certificate(capsys):
    def certificate(path, *flags, target="target"):
        command = ["certify", str(path), "--target", target, "--model", "logistic", "--json"]
        assert main([*command, "--method", "holdout", *flags]) == 0
        found = json.loads(capsys.readouterr().out)
        return {key: found[key] for key in ("bound", "evidence", "n_rows")}

    return certificate


def test_any_form_gives_the_certificate_of_the_clean_file(tmp_path, certificate, monkeypatch):
    path = tmp_path / "wine"
    WINE.to_csv(path, index=False)
    clean = certificate(path)
    # The wines are sorted by class, so the index would give the label away.
    WINE.to_csv(path, sep=";", decimal=",", encoding="utf-16")
    assert certificate(path) == clean
    WINE.to_csv(path, sep=":", header=False)
    assert certificate(path, "--sep", ":", target="15") == clean
    WINE.to_excel(path, engine="openpyxl")
    assert certificate(path) == clean
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(WINE.to_parquet())))
    )
    assert certificate("-") == clean


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_is_read_once(tmp_path, certificate):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[WINE.to_csv()], daemon=True).start()
    assert certificate(pipe)["n_rows"] == len(WINE)


def test_the_flags_load_no_heavy_library():
    code = (
        "import sys, genbound.cli.flags; print({'pandas', 'pyarrow', 'sklearn'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
