import os
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from arena import api as arena
from arena.games.othello.players import at_level
from arena.play.openings import random_openings
from arena.play.series import Conditions, NamedContestant, Tally, play_pairs
from arena.play.yardsticks import Builtin
from engines import egaroucid
from engines.programs import greedy
from evolve import api as evolve
from evolve.errors import Fault, UserError
from tests.games import OTHELLO
from tests.helpers import argv, command_json, eventually, gone


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (folder := tmp_path / "my engines").mkdir()
    (folder / "resources").mkdir()
    (folder / "resources/eval.egev2").touch()
    binary = folder / "Egaroucid_for_Console.out"
    binary.write_text(f"#!{sys.executable}\nfrom tests.fake_egaroucid import main\nmain()\n")
    binary.chmod(0o755)
    monkeypatch.setenv("EGAROUCID", str(binary))
    return folder


def log(folder):
    return (folder / "log").read_text().splitlines()


def series(levels=(1,), timeout=60):
    with closing(egaroucid.Console(egaroucid.CONSOLE.find(), timeout)) as console:
        engines = [NamedContestant(f"egaroucid:{level}", at_level(console, level)) for level in levels]
        pairs = (
            play_pairs(
                NamedContestant("greedy", Builtin(OTHELLO, greedy.ai)),
                engine,
                random_openings(OTHELLO, 1, 0),
                Conditions(clock_ms=1),
            )
            for engine in engines
        )
        return Tally([game for pair in pairs for game in pair])


def test_one_process_serves_every_level_and_is_told_to_quit(folder):
    tally = series(levels=(1, 5))
    start, *rest = log(folder)
    assert start.endswith("-q -nobook -t 1 -l 1")
    assert rest == ["level 5", "clearcache", "quit"]
    assert gone(int(start.split()[1]))
    assert set(tally.reasons) <= {"none_empty", "two_passes"}
    assert (tally.games[0].white.name, tally.games[0].white.version) == ("egaroucid:1", "7.8.0")


@pytest.mark.parametrize("fault", ["die", "stall", "ps", "??", "d4", "nonsense"])
def test_a_breakdown_is_replayed_and_gives_nobody_a_win(folder, fault):
    clean = series()
    (folder / "faults").write_text(f"ok ok ok {fault}")
    assert [game.moves for game in series(timeout=3).games] == [game.moves for game in clean.games]
    assert sum(line.startswith("start") for line in log(folder)) == 3


def test_an_engine_that_keeps_dying_stops_the_match(folder):
    (folder / "faults").write_text("die " * 10)
    with pytest.raises(Fault, match="Egaroucid exited"):
        arena.match("random", "egaroucid:1", workers=1)


@pytest.mark.slow
def test_missing_weights_are_named_before_a_run_starts(folder, tmp_path):
    shutil.rmtree(folder / "resources")
    with pytest.raises(Fault, match="can't open eval"):
        evolve.run("othello", tmp_path / "run")
    assert not (tmp_path / "run").exists()
    [check] = [check for check in command_json("evolve", "doctor", status=1) if check["name"] == "egaroucid"]
    assert check["ok"] is False


@pytest.mark.slow
def test_doctor_asks_it_for_a_move(folder):
    checks = {check["name"]: check for check in command_json("evolve", "doctor")}
    assert checks["sandbox"]["ok"] is True
    assert checks["egaroucid"]["detail"].endswith("version 7.8.0, opened with e6")


@pytest.mark.slow
def test_it_becomes_the_upper_stages(folder):
    result = evolve.evaluate("othello-skeleton", "greedy", settings={"task.games": 2, "task.win_rate": 0})
    stages = [key.removeprefix("win_rate:") for key in result.metrics if key.startswith("win_rate")]
    assert stages[:5] == ["random", "greedy", "heuristic", "egaroucid:1", "egaroucid:2"]
    assert log(folder)[-1] == "quit"


def test_how_it_is_found(folder, monkeypatch):
    binary = egaroucid.CONSOLE.find()
    monkeypatch.setenv("EGAROUCID", str(folder))
    assert egaroucid.CONSOLE.find() == binary
    monkeypatch.setenv("EGAROUCID", str(folder / "nothing"))
    with pytest.raises(UserError, match="EGAROUCID="):
        arena.match("random", "egaroucid:1")
    monkeypatch.delenv("EGAROUCID")
    monkeypatch.setenv("PATH", str(folder))
    assert egaroucid.CONSOLE.find() == binary
    monkeypatch.setenv("PATH", os.devnull)
    with pytest.raises(UserError, match="get it from https"):
        arena.match("random", "egaroucid:1")


@pytest.mark.slow
def test_it_dies_with_a_killed_match(folder):
    with subprocess.Popen(argv("arena", "match", "random", "egaroucid:1", "--games", 2000, "--workers", 1)) as match:
        engine = int(eventually(lambda: (folder / "log").exists() and log(folder))[0].split()[1])
        match.kill()
    eventually(lambda: gone(engine), seconds=10)
