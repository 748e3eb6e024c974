import pytest


@pytest.fixture
def one_shuffle(monkeypatch):
    """Leave the digest out of the shuffle, so that a test can edit rows and keep the split."""
    monkeypatch.setattr("genbound.workflows.shuffling._digest", lambda rows: 0)
