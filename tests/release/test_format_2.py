"""What release 0.2 wrote, in format version 2. Later releases must open it, so never write these fixtures again."""

import json
import re
import shutil

import pytest

from arena import api as arena
from evolve import api
from tests.helpers import rewrite
from tests.release.support import RELEASE_2

# The ids of each run's programs, best first, and the best score.
RUNS = {
    "run": ([3, 2, 4, 1], 617.0169196244083),
    "chess-run": ([3, 1, 2], 2.1627906976744184),
    "learning-run": ([4, 3, 2, 1], -0.001249800885088943),
    "project-run": ([6, 7, 1, 2, 3, 5, 4], 210),
}


@pytest.fixture(autouse=True)
def copies(tmp_path, monkeypatch, own_cache):
    monkeypatch.chdir(shutil.copytree(RELEASE_2, tmp_path / "copies"))
    return tmp_path / "copies"


@pytest.mark.parametrize("run", RUNS)
def test_a_run_is_read_and_reported(run):
    ids, best_score = RUNS[run]
    assert [row["id"] for row in api.list_programs(run)] == ids
    assert api.status(run).best.score == best_score
    data = re.search(r'id="data">(.*?)</script>', api.report(run).read_text())[1]
    assert sorted(json.loads(data)["archived"]) == sorted(ids)


@pytest.mark.parametrize("run", ["run", "chess-run", "learning-run"])
def test_a_program_is_exported_with_what_it_learned(copies, run):
    assert api.export(run) == (copies / run / "best.py").read_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("run", "game", "opponent"), [("run", "othello", "heuristic"), ("chess-run", "chess", "random")]
)
def test_a_stored_player_still_uses_what_it_learned(run, game, opponent):
    result = arena.match(f"{run}/best.py", opponent, game=game, games=6, clock_ms=1000, workers=1)
    assert result.wins >= 4
    assert not result.details


@pytest.mark.slow
@pytest.mark.parametrize("run", ["run", "chess-run"])
def test_a_games_run_is_resumed(run):
    before = api.status(run)
    after = api.resume(run, iterations=1)
    assert (after.proposed, after.failed) == (before.proposed + 1, 0)


def test_a_child_inherits_a_stored_state(model):
    model.reply_with(rewrite("from evolve.state import load\n\ndef answer():\n    return load(__file__)['point']"))
    api.resume("learning-run", iterations=1, settings={"model.names": "mock", "model.base_url": model.url})
    [child] = [row for row in api.list_programs("learning-run") if row["id"] == 5]
    _, best_score = RUNS["learning-run"]
    assert child["score"] == best_score


def test_a_project_keeps_its_files_front_and_held_out_score(copies):
    rows = {row["id"]: row for row in api.list_programs("project-run")}
    assert {number for number, row in rows.items() if row["on_front"]} == {2, 3, 4, 5, 6, 7}
    assert (rows[6]["origin"], rows[7]["origin"], rows[6]["metrics"]["private.width"]) == ("user", "tune", 15)
    assert api.status("project-run").best.holdout.score == 50
    api.export("project-run", "exported")
    for name in ("width.py", "height.py"):
        assert (copies / "exported" / name).read_text() == (copies / "project-run/best" / name).read_text()


def test_a_project_resumes_with_its_hint(model):
    model.reply_with("No change.", "No change.")
    api.resume("project-run", iterations=1, settings={"model.names": "mock", "model.base_url": model.url})
    assert "Try a square." in model.prompts[0]


def test_a_project_goes_on_tuning():
    status = api.resume("project-run", iterations=7)
    assert status.failed == 0
    assert [row["origin"] for row in api.list_programs("project-run")].count("tune") > 1


def test_games_of_both_kinds_are_rated_and_replayed(copies):
    written = [json.loads(line) for line in (copies / "games.jsonl").read_text().splitlines()]
    assert sorted(row.name for row in arena.leaderboard(["games.jsonl"])) == ["greedy", "greedy", "random", "search:1"]
    assert list(arena.convert("games.jsonl", "moves")) == [game["moves"] for game in written]
