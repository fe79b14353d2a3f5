"""What release 0.1 wrote, in format version 1. Later releases must open it, so never write these fixtures again."""

import json
import shutil
from collections import Counter

import pytest

from arena import api as arena
from arena.play.sources import stored_games
from evolve import api
from evolve.storage.run import Run
from evolve.study import plots
from othello.notation import format_moves
from tests.helpers import ROOT


@pytest.fixture(autouse=True)
def copies(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/fixtures/format-1", tmp_path / "copies"))
    return tmp_path / "copies"


def test_a_run_is_read(copies):
    status = api.status("run")
    assert (status.task, status.proposed, status.evaluated, status.failed, status.tokens) == ("othello", 5, 3, 2, 720)
    assert (status.start.id, status.best.id) == (1, 6)
    assert (status.cost, status.best.score, status.best.holdout.score) == pytest.approx((0.00084, 1.506977, 0.524031))
    assert api.export("run") == (copies / "run/best.py").read_text()
    assert "raise ValueError" in api.export("run@3")
    with Run(copies / "run") as run:
        assert [advice.text for advice in run.store.advice()] == ["Corners are worth taking."]
        assert run.store.exchanges(2)[0].completion.text.startswith("Prefer the rim.")
    assert "run@6 v greedy" in api.report("run").read_text()


def test_a_run_is_resumed():
    status = api.resume("run", iterations=1)
    assert (status.proposed, status.evaluated + status.failed, status.tokens) == (6, 6, 720)


@pytest.mark.parametrize("source", ["run", "games.jsonl"])
def test_games_are_rated_and_replayed(copies, source):
    file = copies / ("run/games.jsonl" if source == "run" else source)
    written = [json.loads(line) for line in file.read_text().splitlines()]
    seats = Counter(game[colour]["name"] for game in written for colour in ("black", "white"))
    assert {row.name: row.games for row in arena.leaderboard([source])} == seats
    assert [format_moves(game().moves) for game in stored_games(source, 8)] == [game["moves"] for game in written]


def test_the_games_kept_with_a_score_are_replayed():
    assert {frozenset(game().names) for game in stored_games("run@6", 8)} == {frozenset({"run@6", "greedy"})}


def test_a_studys_results_are_not_measured_again(copies, monkeypatch):
    monkeypatch.setattr(plots, "write", lambda *_: None)  # slow
    written = [json.loads(line) for line in (copies / "study/results.jsonl").read_text().splitlines()]
    as_then = {key: value for key, value in written[0]["settings"].items() if key != "task.name"}
    summary = api.study("study.yaml", "study", settings=as_then)
    assert [list(arm.ratings.values()) for arm in summary.arms] == [
        [line["curve"][-1]["rating"] for line in written if line["arm"] == name] for name in ("topk", "independent")
    ]
    assert not list(copies.glob("study/*-seed*"))


@pytest.mark.slow
def test_a_study_goes_on_under_the_defaults_that_it_began_with(copies, monkeypatch):
    monkeypatch.setattr(plots, "write", lambda *_: None)  # slow
    file = copies / "study.yaml"
    file.write_text(file.read_text() + "  added: {search.name: beam}\n")
    assert [len(arm.ratings) for arm in api.study(file, "study").arms] == [2, 2, 2]
    with Run(copies / "study/added-seed0") as added:
        assert added.settings.learning.seconds == 0  # a new study of this task would learn
