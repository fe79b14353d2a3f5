"""A run that release 1 stored resumes under the rules that it was stored with, so its old and new scores compare."""

import json
import shutil
import sqlite3
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest
import yaml

from arena import api as arena
from evolve import api
from tests.helpers import FIRST, program, rewrite
from tests.mock_model import MockModel
from tests.release.support import RELEASE_1

# What release 1 stored in the Othello run, by program: the status, the score and the mean disc margin.
STORED_RESULTS = {
    1: ("ok", 0.10930232558139534, 6.5),
    2: ("ok", 0.5162790697674419, 11.0),
    3: ("error", None, None),
    5: ("ok", 0.08837209302325581, -7.0),
    6: ("ok", 1.5069767441860464, 5.0),
}
BEST = 6
OPENINGS_KEPT_WITH_THE_BEST = {"e6f6c4e7g7g6f7h7", "d3e3f2c5f6e2f4c4"}


class Recorder(api.Observer):
    """Keeps the run's settings, each new child, and the best program's result in selection."""

    def __init__(self):
        self.children = []

    @contextmanager
    def watching(self, run):
        self.settings = run.settings.model_dump(mode="json")
        yield
        self.best_result = next(result for label, result in run.featured().items() if label.startswith("best"))

    def finished(self, program, improved):
        self.children.append(program)


def stored_settings(folder):
    return yaml.safe_load((folder / "settings.yaml").read_text())


def closing_games(folder):
    return [json.loads(line) for line in (folder / "games.jsonl").read_text().splitlines()]


def mock_settings(model):
    return {"model.names": "mock", "model.base_url": model.url, "prompt.advice_every": 0}


def assert_contains(settings, expected):
    assert {key: settings.get(key, "the setting is gone") for key in expected} == expected


@pytest.fixture(scope="module")
def resumed(tmp_path_factory):
    """The Othello run, resumed with a model that replies with the stored programs.

    One parameter is renamed in each, so that it plays the same moves but is not refused as a duplicate. The new name is
    shorter, so the copy of the best program becomes the best, and is measured on the held-out openings too.
    """
    folder = shutil.copytree(RELEASE_1 / "run", tmp_path_factory.mktemp("protocol") / "run")
    before, recorder = api.status(folder), Recorder()
    copies = {key: api.export(f"{folder}@{key}").replace("clock", "_").strip() for key in STORED_RESULTS}
    with MockModel() as model:
        model.reply_with(*map(rewrite, copies.values()))
        after = api.resume(folder, iterations=len(copies), settings=mock_settings(model), observer=recorder)
    children = {child.source.strip(): child for child in recorder.children}
    copy_of = {key: children[source] for key, source in copies.items()}
    return SimpleNamespace(folder=folder, before=before, after=after, recorder=recorder, copy_of=copy_of)


@pytest.mark.slow
def test_resuming_keeps_the_stored_settings(resumed):
    stored = stored_settings(RELEASE_1 / "run")
    for settings in (resumed.recorder.settings, stored_settings(resumed.folder)):
        assert settings["seed"] == stored["seed"]
        assert_contains(settings["task"], stored["task"])
        assert_contains(settings["search"], stored["search"])


@pytest.mark.parametrize("program", STORED_RESULTS)
def test_a_stored_program_gets_its_stored_score_again(resumed, program):
    result = resumed.copy_of[program].result
    assert (result.status, result.score, result.metrics.get("margin")) == STORED_RESULTS[program]


def test_a_new_child_meets_the_same_stages_and_openings(resumed):
    assert resumed.after.best.id == resumed.copy_of[BEST].id
    stored_metrics = dict(resumed.before.best.metrics)
    del stored_metrics["ms_per_game"]
    assert_contains(resumed.after.best.metrics, stored_metrics)
    games = resumed.recorder.best_result.attachments["games"]
    assert {game["opening"] for game in games} == OPENINGS_KEPT_WITH_THE_BEST


def test_a_new_best_is_measured_on_the_same_held_out_openings(resumed):
    assert resumed.after.best.id != BEST
    assert resumed.after.best.holdout.score == resumed.before.best.holdout.score == 0.524031007751938


def test_the_closing_round_robin_keeps_its_games_and_openings(resumed):
    stored, now = closing_games(RELEASE_1 / "run"), closing_games(resumed.folder)
    assert now[: len(stored)] == stored
    assert {game["opening"] for game in now[len(stored) :]} == {game["opening"] for game in stored}


@pytest.fixture
def folder_run(tmp_path, own_cache):
    """A run that shortened a Golomb ruler, printed by a shell script. Its task's folder is gone, but for `task.tar`."""
    return shutil.copytree(RELEASE_1 / "folder-run", tmp_path / "folder-run")


def test_a_folder_run_opens(folder_run):
    status = api.status(folder_run)
    assert (status.task, status.proposed, status.evaluated, status.failed) == ("/home/user/ruler", 5, 2, 3)
    assert (status.tokens, status.cost) == (720, pytest.approx(0.00084))
    assert (status.start.id, status.start.score, status.best.id, status.best.score) == (1, -60, 6, -30)
    assert_contains(status.best.metrics, {"combined_score": -30, "length": 30})
    assert api.export(folder_run) == (RELEASE_1 / "folder-run/best.sh").read_text()
    assert "LAST=13" in api.export(f"{folder_run}@5")


def test_a_folder_run_is_reported(folder_run):
    report = api.report(folder_run).read_text()
    for failure in ("does not match", "duplicate", "not six marks"):
        assert failure in report


def test_a_folder_run_resumes_from_its_copy_of_the_task(folder_run):
    recorder = Recorder()
    status = api.resume(folder_run, iterations=4, settings={"model.names": "mutation"}, observer=recorder)
    assert (status.proposed, status.evaluated + status.failed, status.tokens) == (9, 9, 720)
    scored = [child for child in recorder.children if child.scored]
    assert scored
    for child in scored:
        assert f"LAST={-child.score:.0f} " in child.source
    assert (folder_run / "best.sh").read_text() == api.export(folder_run)
    stored_task = stored_settings(RELEASE_1 / "folder-run")["task"]
    del stored_task["name"]  # it now names the unpacked copy
    assert_contains(stored_settings(folder_run)["task"], stored_task)


def test_a_stored_program_still_counts_as_a_duplicate(folder_run, model):
    recorder = Recorder()
    model.reply_with(f"The start again.\n```sh\n{api.export(f'{folder_run}@1')}```")
    api.resume(folder_run, iterations=1, settings=mock_settings(model), observer=recorder)
    [child] = recorder.children
    assert child.result.status == "invalid"
    assert "duplicate" in child.result.message


@pytest.mark.slow
def test_a_stored_run_still_allows_a_slow_first_call(tmp_path):
    """New runs stop a warm-up call that thinks for much longer than the clock, and release 1 did not."""
    run = shutil.copytree(RELEASE_1 / "run", tmp_path / "run")
    slow = program(f"if not calls: calls.append(time.sleep(1.5))\n{FIRST}", "import time\ncalls = []")
    with closing(sqlite3.connect(run / "run.db", isolation_level=None)) as database:
        database.execute("UPDATE programs SET source = ? WHERE id = 2", [slow])
        database.execute("DELETE FROM results WHERE program_id = 2")
    api.resume(run, iterations=0, workers=1)
    assert api.status(run).failed == 2
    assert not arena.match(f"{run}@2", "random", games=2, clock_ms=100, workers=1).details
