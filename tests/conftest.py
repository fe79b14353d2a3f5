import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from evolve.sandbox import Sandbox
from tests.mock_model import MockModel

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

for name in ("EGAROUCID", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
    os.environ.pop(name, None)
os.environ["NO_PROXY"] = "127.0.0.1"
os.environ["PYTHONPATH"] = str(Path(__file__).parent.parent)  # for workers and fork servers that import `tests`
os.environ["DUMMY_SECRET"] = "dummy-secret-value"


@pytest.fixture(scope="session")
def sandbox():
    with Sandbox() as shared:
        yield shared


@pytest.fixture
def model():
    with MockModel() as server:
        yield server


@pytest.fixture
def own_tmp(monkeypatch):
    """Every process that the test starts has this TMPDIR, by which `leftovers` knows it."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("TMPDIR", folder)
        yield Path(folder)
