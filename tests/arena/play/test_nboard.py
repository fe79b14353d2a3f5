"""Our own NBoard server, its games in GGF, and the CPU time that a match reports."""

import random
import shlex

import pytest

from arena import api
from arena.games.othello.nboard_server import NBoardServer
from engines.memory import DISC
from engines.search import Searcher
from othello import ggf
from othello.position import Position
from tests.helpers import FIRST, argv, command, program

START = "BO[8 ---------------------------O*------*O--------------------------- *]"
BLACK_MUST_PASS = f"BO[8 O*{'-' * 60}OO *]"


def talk(sandbox, player, *lines, clock_ms=1000):
    return list(NBoardServer(str(player), sandbox, clock_ms).serve(lines))


def random_game(seed):
    rng, positions = random.Random(seed), [Position.after()]
    while positions[-1].legal:
        positions.append(positions[-1].play(rng.choice(positions[-1].legal_squares())))
    return positions


def test_a_written_game_reads_back_with_its_passes_or_without():
    games = [random_game(seed) for seed in range(20)]
    texts = [ggf.write_game(game[-1]) for game in games]
    assert any("[PA]" in text for text in texts) and all(START in text for text in texts)
    for game, text in zip(games, texts, strict=True):
        without_passes = text.replace("B[PA]", "").replace("W[PA]", "")
        assert ggf.read_game(text).positions == ggf.read_game(without_passes).positions == tuple(game)


@pytest.mark.parametrize(("clock", "seconds"), [("15:00", 900), ("1:00:30//02:00", 3630), ("45", 45), ("0", None)])
def test_a_games_clock_is_read(clock, seconds):
    assert ggf.read_game(f"(;TI[{clock}]PB[a]PW[b]{START}B[f5/-1.5/2.0];)").clock_seconds == seconds


@pytest.mark.slow
def test_a_conversation():
    lines = ["nboard 2", "dance", "", f"set game (;{START}B[F5];)\r", "move d6/1.0/2", "ping 7", "go", "go", "learn"]
    said = command("arena", "nboard", "greedy", input="\n".join([*lines, "quit", "ping 8"])).stdout.splitlines()
    assert (said[:2], said[4:]) == (["set myname othello-arena_greedy", "pong 7"], ["learned"])
    assert all(line.startswith("=== C") for line in said[2:4])  # Black's moves all lie there, so `go` played none


def test_a_side_with_no_move_passes_when_it_is_asked(sandbox):
    said = talk(sandbox, "greedy", f"set game (;{BLACK_MUST_PASS};)", "go", "hint 1", "move PA", "go", "move C1", "go")
    assert [line[:6] for line in said] == ["=== PA", "status", "=== C1", "=== PA"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("move A1", "not a legal move"),
        ("move PA", "cannot pass"),
        ("move z9", "not a square"),
        ("set game (;BO[10 ---- *];)", "no board of 8x8"),
    ],
)
def test_no_move_is_given_for_a_position_that_was_not_understood(sandbox, line, cause):
    failure, refusal, move = talk(sandbox, "greedy", line, "go", f"set game (;{START};)", "go")
    assert failure.startswith("status") and cause in failure
    assert "not known" in refusal and move.startswith("=== ")


def test_hints_end_with_the_exact_values_of_the_best_moves(sandbox):
    position = next(each for each in random_game(1) if each.empties <= 10 and len(each.legal_squares()) > 2)
    *_, best, second, cleared = talk(sandbox, "random", f"set game {ggf.write_game(position)}", "hint 2")
    (_, _, value, _, depth), next_value = best.split(), second.split()[2]
    assert float(next_value) <= float(value) == Searcher().solve(position.me, position.opp).value / DISC
    assert (depth, cleared) == ("100%", "status")


def test_hints_stop_at_the_depth_that_was_set(sandbox):
    assert [line.split()[-1] for line in talk(sandbox, "random", "set depth 4", "hint 1")] == ["2", "3", "4", "status"]


def test_a_programs_clock_runs_down_over_a_game_and_is_full_again_in_the_next(sandbox, tmp_path):
    body = f"if clock[player.value] < 9950: return None\ntime.sleep(0.06)\n{FIRST}"
    (tmp_path / "slow.py").write_text(program(body, "import time"))
    game = [f"set game (;TI[0:10]{START};)", "go", "move D3", "move C3", "go"]
    said = talk(sandbox, tmp_path / "slow.py", *game, *game, clock_ms=60_000)
    assert [line[:6] for line in said] == ["=== D3", "status"] * 2 and "no legal move" in said[1]


@pytest.mark.slow
def test_a_served_player_plays_its_own_games_and_its_cpu_time_is_counted(tmp_path):
    body = f"end = time.process_time() + 0.004\nwhile time.process_time() < end: pass\ntime.sleep(0.012)\n{FIRST}"
    (tmp_path / "busy.py").write_text(program(body, "import time"))
    (tmp_path / "plain.py").write_text(program())
    served = "nboard:3:" + shlex.join(argv("arena", "nboard", tmp_path / "busy.py"))
    through, direct = [], []
    result = api.match(served, "greedy", games=2, workers=1, on_games=through.extend)
    api.match(tmp_path / "plain.py", "greedy", games=2, workers=1, on_games=direct.extend)
    assert [game.moves for game in through] == [game.moves for game in direct]
    waited = sum(game.side(index % 2).micros for index, game in enumerate(through)) / 1e6
    assert result.cpu_seconds[1] < 0.1 < result.cpu_seconds[0] < 0.9 * waited
