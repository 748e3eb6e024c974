import json
import shutil

import pytest
from sklearn.datasets import load_iris

import genbound
from genbound.report.page import GENERATOR
from genbound.runs import saving
from genbound.runs.record import checksum


@pytest.fixture(autouse=True)
def _without_drawing(monkeypatch):
    """Plots take most of the time of a save, and have tests of their own."""
    monkeypatch.setattr(saving, "page", lambda certificate, *_: f"{GENERATOR}\n{certificate.claim}")


@pytest.fixture(scope="session")
def iris():
    return load_iris(return_X_y=True, as_frame=True)


@pytest.fixture(scope="session")
def certificate(iris):
    return genbound.certify("tree", *iris, method="holdout", positive=1)


@pytest.fixture(scope="session")
def _first_run(certificate, iris, tmp_path_factory):
    genbound.save(certificate, folder := tmp_path_factory.mktemp("run"), *iris)
    return folder


@pytest.fixture
def run(_first_run, tmp_path):
    """A folder of this test's own that holds `certificate`."""
    return shutil.copytree(_first_run, tmp_path / "run")


@pytest.fixture
def edit(run):
    """Change the saved fields in place. A forger also seals them again."""

    def edit(change, *, seal=False):
        fields = json.loads((run / "certificate.json").read_text())
        change(fields)
        if seal:
            fields["checksum"] = checksum(fields)
        (run / "certificate.json").write_text(json.dumps(fields))

    return edit
