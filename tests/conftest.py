import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from evolve import api
from evolve.sandbox import Sandbox
from evolve.storage.run import Run
from tests.helpers import task_folder
from tests.mock_model import MockModel
from tests.services import VARIABLE, Services

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

for name in ("EGAROUCID", "EGAROUCID4", "EDAX", "NTEST", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
    os.environ.pop(name, None)
if VARIABLE not in os.environ:
    os.environ["DOCKER_HOST"] = "unix:///nonexistent/docker.sock"  # never the developer's own engine
os.environ["NO_PROXY"] = "127.0.0.1"
os.environ["PYTHONPATH"] = str(Path(__file__).parent.parent)  # for workers and fork servers that import `tests`
os.environ["DUMMY_SECRET"] = "dummy-secret-value"


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """The tests that use Docker or Ray take turns, since some of them kill it."""
    for item in items:
        if item.get_closest_marker("slow") and not config.getoption("slow"):
            item.add_marker(pytest.mark.skip("slow: give ARGS=--slow, as .ci/run does"))
        if item.get_closest_marker("services"):
            reason = "needs Docker and Ray, which .ci/run starts"
            item.add_marker(pytest.mark.skipif(VARIABLE not in os.environ, reason=reason))
            item.add_marker(pytest.mark.xdist_group("services"))


@pytest.fixture
def services():
    return Services(os.environ[VARIABLE])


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


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """Moves the cache, where a run's `task.tar` is unpacked, to `tmp_path / "cache"`."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


class Lab:
    """Runs of a small task folder against the mock model, one request at a time."""

    def __init__(self, root, model):
        self.task, self.path, self.model = task_folder(root / "my task"), root / "run", model
        self.settings = {"model.names": "m", "model.base_url": model.url, "model.concurrency": 1, "workers": 1}

    def run(self, *replies, **settings):
        """One iteration for each reply, unless told otherwise. `a__b` stands for the key `a.b`."""
        if replies:
            self.model.reply_with(*replies)
        settings = {key.replace("__", "."): value for key, value in settings.items()}
        return api.run(self.task, self.path, settings=self.settings | {"iterations": len(replies)} | settings)

    def step(self, *replies):
        """More iterations, each of which sees the result of the one before."""
        for reply in replies:
            self.model.reply_with(reply)
            status = api.resume(self.path, iterations=1)
        return status

    @property
    def programs(self):
        with Run(self.path) as run:
            return sorted(run.store.programs(), key=lambda program: program.id)


@pytest.fixture
def lab(tmp_path, model):
    return Lab(tmp_path, model)
