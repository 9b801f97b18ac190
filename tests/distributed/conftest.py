import pytest
from shared_cases import TINY, logs

from briskmetrics._distributed import run


@pytest.fixture(scope="session")
def frame():
    return logs()


@pytest.fixture
def tiny_limits(monkeypatch):
    monkeypatch.setattr(run, "LIMITS", TINY)
