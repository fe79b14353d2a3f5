"""GTP in both directions, the real GRhino, and stand-ins for Egaroucid4 and NTest."""

import shlex
import sys

import pytest

from arena import api
from arena.play.players import resolve
from engines.gtp import GRHINO
from evolve import api as evolve
from evolve.errors import Fault, UserError
from tests.games import OTHELLO
from tests.helpers import ROOT, argv, command

needs_grhino = pytest.mark.skipif(not GRHINO.find(), reason="needs GRhino: apt install grhino")


def moves(a, b, **options):
    games = []
    result = api.match(a, b, workers=1, on_games=games.extend, **options)
    assert set(result.reasons) <= {"none_empty", "two_passes"}
    return [game.moves for game in games]


@pytest.fixture(params=["egaroucid4", "ntest", "strict_gtp"])
def fake(request, tmp_path, monkeypatch):
    binary = tmp_path / "my engine"
    binary.write_text(f"#!{sys.executable}\nfrom tests import fake_engines\nfake_engines.{request.param}()\n")
    binary.chmod(0o755)
    monkeypatch.setenv("EGAROUCID4", str(binary))
    monkeypatch.setenv("NTEST", str(binary))
    (tmp_path / "coefficients").mkdir()
    (tmp_path / "coefficients/JAa.cof").touch()
    return f"gtp:{shlex.quote(str(binary))}" if request.param == "strict_gtp" else f"{request.param}:4"


@pytest.mark.slow
def test_an_engine_that_breaks_down_is_restarted_and_its_game_replayed(fake, tmp_path):
    clean = moves("search:2", fake, games=6)
    expected = {"egaroucid4:4": {"4 8"}, "ntest:4": {"book 0", "set depth 4", "pass"}}.get(fake, {"pass"})
    assert expected <= set((tmp_path / "log").read_text().splitlines())
    (tmp_path / "faults").write_text("ok ok ok die " + "ok " * 80 + "nonsense")
    assert moves("search:2", fake, games=6) == clean
    (tmp_path / "faults").write_text("die " * 9)
    with pytest.raises(Fault, match="exited"):
        api.match("random", fake, workers=1)


@pytest.mark.parametrize("protocol", ["gtp", "nboard"])
def test_a_command_may_name_a_program_in_the_present_folder(protocol, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my-engine").symlink_to(argv("arena")[0])
    assert resolve(OTHELLO, f"{protocol}:./my-engine --fast").source == "./my-engine --fast"


def test_ntest_without_its_weights_says_where_they_go(monkeypatch):
    monkeypatch.setenv("NTEST", "/bin/cat")
    with pytest.raises(Fault, match="has no weights: copy coefficients"):
        api.match("random", "ntest:2", workers=1)


@needs_grhino
def test_grhino_plays_by_name_as_by_command_and_as_a_stage():
    assert moves("random", "grhino:1", games=10) == moves("random", f"gtp:{GRHINO.find()} -l 1 -b 0", games=10)
    assert api.match("master:4", "grhino:1", games=10).wins >= 8
    result = evolve.evaluate("othello", "greedy", settings={"task": {"stages": "grhino:2", "games": 4}})
    assert result.metrics["win_rate:grhino:2"] == 0


@pytest.mark.slow
@pytest.mark.parametrize(("player", "size"), [("search:2", 8), (ROOT / "engines/programs/greedy.py", 6)])
def test_a_player_served_over_gtp_plays_its_own_games(player, size):
    served = "gtp:" + shlex.join(argv("arena", "gtp", player))
    assert moves(served, "heuristic", games=8, size=size) == moves(player, "heuristic", games=8, size=size)


def test_a_gtp_conversation():
    script = {
        "1 protocol_version": "=1 2",
        "boardsize 6": "? search:1 plays on 8x8 only, not on 6x6",
        "known_command undo  # a comment": "= true",
        "play B F5\r": "=",
        "play b d6": "? illegal move",
        "play w a1": "? illegal move",
        "play w pass": "? illegal move",
        "play w": "? syntax error",
        "genmove b": "? it is the other side's turn",
        "undo": "=",
        "time_left b 5 0": "=",
        "genmove black": "= d3",
        "7 dance": "?7 unknown command",
        "quit": "=",
    }
    said = command("arena", "gtp", "search:1", input="\n\n".join([*script, "name"])).stdout
    assert said.split("\n\n") == [*script.values(), ""]


@pytest.mark.parametrize(
    ("player", "cause"),
    [
        ("gtp:no-such-engine", "can be run"),
        ("gtp:'a", "not a command"),
        ("nboard:4:", "nboard:edax -nboard"),
        ("edax:3", "set EDAX"),
    ],
)
def test_a_missing_engine_is_named(player, cause, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UserError, match=cause):
        api.match("random", player)
