import pytest


@pytest.fixture
def one_shuffle(monkeypatch):
    """Leave the digest out of the shuffle, so that a test can edit rows and keep the split."""
    monkeypatch.setattr("genbound.data.split._digest", lambda rows: 0)
