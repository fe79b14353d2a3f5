"""The challenge: a candidate must beat the best, pass the gates, and is then rated on other games."""

import random

import pytest

from arena import api as arena
from arena.judging.challenge import REFERENCE_RATING
from arena.stats.belief import Belief
from arena.stats.elo import expected_score
from evolve import api
from evolve.records import Job, Rival
from evolve.tasks.registry import load_task
from tests.helpers import FIRST, ROOT, program

SEARCH = (ROOT / "engines/programs/search.py").read_text()
SETTINGS = {
    "challenge": True,
    "openings": "balanced",
    "stages": ["random", "greedy", "heuristic", "search:3"],
    "games": 30,
    "win_rate": 0.6,
}


def searching(depth):
    return program(f"return _ai(board, player, clock, {depth})", f"{SEARCH}\n_ai = ai")


def judge(sandbox, source, best=None, score=900.0, cheap=True, **settings):
    rivals = (Rival(7, best, score),) if best else ()
    known = {"rating": score, "rating_deviation": 45} if score > 3 else {}
    job = Job("othello", source, SETTINGS | settings, 0, rivals=rivals, cheap=cheap, best_metrics=known)
    return load_task("othello", job.settings).evaluate(job, sandbox)


@pytest.mark.slow
def test_the_start_plays_at_chance_and_fails_the_first_gate(sandbox):
    result = judge(sandbox, load_task("othello", SETTINGS).starts()["default"], cheap=False, games=200, win_rate=0.9)
    assert 0.35 < result.metrics["win_rate:random"] < 0.6 and result.score < 1


@pytest.mark.slow
def test_a_stronger_program_takes_over_and_is_rated_with_an_interval(sandbox):
    result = judge(sandbox, searching(5), best=searching(1))
    metrics = result.metrics
    assert "beat #7" in result.message and result.score > 900 and metrics["stages_passed"] == 3
    assert metrics["score_low"] < metrics["rating"] < metrics["score_high"] and metrics["rating"] > REFERENCE_RATING


@pytest.mark.slow
def test_the_same_program_cannot_become_the_best(sandbox):
    result = judge(sandbox, searching(3), best=searching(3))
    assert result.message.startswith("did not beat #7")
    assert result.metrics["score_low"] <= result.score < 900 <= result.metrics["score_high"]


def test_below_the_gates_a_higher_score_must_be_confirmed_against_the_best(sandbox):
    result = judge(sandbox, program(), best=searching(3), score=0.001)
    assert result.score < 0.001 and "did not beat #7" in result.message


@pytest.mark.parametrize("duel_first", [False, True])
def test_below_the_gates_a_duel_alone_can_be_made_to_pick_the_best(sandbox, duel_first):
    gates = {"stages": ["random", "greedy", "search:5", "search:6"], "duel_below_gates": duel_first}
    result = judge(sandbox, searching(2), best=program(), score=2.99, **gates)
    assert (result.score > 2.99, "beat #7" in result.message) == (duel_first, duel_first)


def test_a_program_too_slow_for_the_mutants_clock_is_judged_on_the_full_one(sandbox):
    slow = program(f"time.sleep(0.002)\n{FIRST}", "import time")
    result = judge(sandbox, slow, best=searching(3), clock_ms=500, games=4)
    assert result.metrics["clock_ms"] == 500 and "time_limit" not in result.feedback


def test_a_beliefs_interval_holds_the_true_rating_about_95_times_in_100():
    rng, inside = random.Random(0), 0
    for _ in range(400):
        truth = rng.gauss(1100, 100)
        points = sum(rng.random() < expected_score(truth - 1000) for _ in range(40))
        low, high = Belief(1100, 100).after(1000, points, 40).interval
        inside += low <= truth <= high
        assert high - low < 300
    assert 365 <= inside <= 392


@pytest.mark.slow
def test_a_short_run_learns_and_its_exported_best_plays_alone(tmp_path):
    settings = {"iterations": 5, "workers": 2, "learning.seconds": 0.5, "task.games": 20, "task.final_games": 2}
    status = api.run("othello", tmp_path / "run", settings=settings)
    assert status.failed == 0 and status.best.holdout.score > 2 > 1 > status.start.holdout.score
    assert "Learned tables" in (tmp_path / "run/report.html").read_text()
    (tmp_path / "player.py").write_text(api.export(tmp_path / "run"))
    (tmp_path / "run").rename(tmp_path / "gone")
    assert arena.match(tmp_path / "player.py", "greedy", games=20, clock_ms=100).wins >= 17
