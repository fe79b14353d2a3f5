import random
import re
from itertools import accumulate, product
from types import SimpleNamespace

import pytest

from arena.judging.cascade import rank
from arena.judging.stopping import MODERATE_EVIDENCE, likely_to_pass, unlikely_to_score
from evolve.records import Job
from evolve.tasks.registry import load_task
from othello.notation import parse_moves
from othello.openings import fingerprint
from othello.position import Position
from tests.helpers import FIRST, ROOT, program

STAGES = ["random", "greedy", "heuristic", "search:6"]
SEARCH = (ROOT / "engines/programs/search.py").read_text()


def judge(sandbox, source, holdout=False, task="othello", to_beat=None, **settings):
    settings = {"stages": STAGES, "games": 20} | settings
    return load_task(task, settings).evaluate(Job(task, source, settings, 0, holdout, to_beat), sandbox)


def test_rank_orders_by_stages_then_points_then_margin():
    standings = list(product((0, 1, 2), (0, 1, 99, 100), (-64, -0.01, 0, 64)))
    scores = [rank(*standing, games=100) for standing in standings]
    assert scores == sorted(set(scores))
    assert [int(score) for score in scores] == [passed for passed, _, _ in standings]


def test_the_start_plays_at_chance_and_its_result_names_the_clock(sandbox):
    result = judge(sandbox, load_task("othello", {}).starts()["default"], games=200)
    assert 0.4 < result.metrics["win_rate:random"] < 0.65
    assert (result.metrics["stages_passed"], result.metrics["games"]) == (0, 200)
    assert "100 ms clock, capped from 9999" in result.message


def test_the_skeleton_plays_the_full_protocol(sandbox):
    settings = load_task("othello-skeleton", {}).settings
    assert (settings.clock_ms, settings.games, settings.win_rate) == (9999, 100, 0.9)
    result = judge(sandbox, program(f"assert 9000 < clock[player.value] <= 9999\n{FIRST}"), task="othello-skeleton")
    assert result.status == "ok"
    assert "A fault" not in result.feedback


def test_a_strong_program_climbs_until_a_stage_stops_it(sandbox):
    result = judge(sandbox, SEARCH, win_rate=0.8)
    assert (result.metrics["stages_passed"], result.metrics["games"], int(result.score)) == (3, 80, 3)
    assert result.metrics["win_rate:search:6"] < 0.8


def test_a_stage_is_passed_at_exactly_the_win_rate(sandbox):
    rate = judge(sandbox, program()).metrics["win_rate:random"]
    assert "win_rate:greedy" in judge(sandbox, program(), win_rate=rate).metrics
    assert "win_rate:greedy" not in judge(sandbox, program(), win_rate=rate + 0.01).metrics


def test_points_are_floored_but_the_margin_still_breaks_ties(sandbox):
    weak = judge(sandbox, program(), stages=["search:4"])
    forfeiting = judge(sandbox, program(f"assert player is Player.BLACK\n{FIRST}"), stages=["search:4"])
    assert weak.metrics["stage_score"] == forfeiting.metrics["stage_score"] == 0
    assert weak.score > forfeiting.score > 0
    assert "AssertionError" in forfeiting.feedback


def test_scores_repeat_and_the_holdout_has_other_openings(sandbox):
    first, again, held = (judge(sandbox, program(), holdout) for holdout in (False, False, True))
    assert first.score == again.score != held.score
    for result, half in ((first, 0), (held, 1)):
        for game in result.attachments["games"]:
            assert fingerprint(Position.after(parse_moves(game["opening"])))[0] % 2 == half


@pytest.mark.parametrize(
    ("source", "status", "cause"),
    [
        ("def ai(:", "invalid", "SyntaxError"),
        ("import os; os._exit(1)", "error", "exited with status 1"),
        (program("return 3, 3"), "invalid", "forfeited its first 3 games (illegal_limit)"),
        (program("raise KeyError('lost')"), "error", "KeyError: 'lost'"),
        (program(f"import time; time.sleep(0.05)\n{FIRST}"), "timeout", "(time_limit)"),
    ],
)
def test_a_failure_has_a_cause_and_no_score(sandbox, source, status, cause):
    result = judge(sandbox, source)
    assert (result.status, result.score) == (status, None)
    assert cause in result.message


@pytest.mark.slow
@pytest.mark.parametrize("stages", [STAGES, STAGES[:2]], ids=["stopped by a stage", "past them all"])
def test_early_stopping_saves_games_but_a_new_best_gets_its_full_score(sandbox, stages):
    def against(to_beat, source=SEARCH, **more):
        return judge(sandbox, source, to_beat=to_beat, stages=stages, games=60, **more)

    full = against(None)
    assert not full.metrics["stopped_early"]
    for to_beat in (0.5, full.score):
        assert against(to_beat).score == full.score
        assert against(to_beat).message.split(", ")[-3:-1] == full.message.split(", ")[-3:-1]
    assert against(9.9, early_stopping=False).message == full.message
    for weaker in (program(), SEARCH.replace("DEPTH = 4", "DEPTH = 1")):
        estimate, exact = against(full.score, weaker), against(None, weaker)
        assert estimate.score < full.score
        assert estimate.metrics["games"] <= exact.metrics["games"] * 0.6
        assert "stopped early" in estimate.message


def simulate(rule, win_rate, seed):
    """Returns whether the rule ever stops a stage of 100 games, and the stage's wins had it been played out."""
    rng = random.Random(seed)
    wins = [rng.random() < win_rate for _ in range(100)]
    sums = list(accumulate(wins))
    tallies = (SimpleNamespace(games=range(n), credit=sums[n - 1], wins=sums[n - 1], draws=0) for n in range(4, 100, 2))
    return any(map(rule, tallies)), sums[-1]


def test_the_stopping_rules_seldom_drop_a_winner():
    runs = [simulate(lambda tally: unlikely_to_score(tally, 100, 40), 0.68, seed) for seed in range(600)]
    winners = [stopped for stopped, wins in runs if wins >= 70]
    assert 0 < sum(winners) < 0.12 * len(winners)
    assert all(stopped for stopped, wins in runs if wins < 66)
    assert (
        sum(simulate(lambda tally: likely_to_pass(tally, 0.9, MODERATE_EVIDENCE), 0.6, seed)[0] for seed in range(200))
        < 10
    )


def test_feedback_shows_losses_time_and_a_lost_games_worst_move(sandbox):
    result = judge(sandbox, program(), stages=["search:4"])
    assert re.search(r"Losses to search:4: .*\d+ by none_empty", result.feedback)
    assert "ms on average" in result.feedback
    forced, rest, number, played, better = re.search(
        r": \[(\w{16})\](\w+)\n.*\n.* move (\d+): (\w+) in place of (\w+)", result.feedback
    ).groups()
    moves = forced + rest
    before = Position.after(parse_moves(moves)[: int(number) - 1])
    assert parse_moves(played) == (parse_moves(moves)[int(number) - 1],) == (before.legal_squares()[0],)
    assert parse_moves(better)[0] in before.legal_squares()[1:]
