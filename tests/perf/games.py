"""The speed of the rules and of sandboxed play, beside peers, and a run's memory."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import rust_reversi

from arena import api
from tests.helpers import ROOT, argv, command_json
from tests.perf.measure import Figure, PeakMemory, cpu_seconds, skipped

REPEATS = 3

ALFRED_GAMES = """
import time
from othello.ai import greedy, random
from othello.game import Game
began = time.process_time()
for number in range(60):
    Game((greedy, random) if number % 2 else (random, greedy), time_limit_ms=9999).play()
print(60 / (time.process_time() - began))
"""


def perft():
    """Takes the best of three tries on one core. Every engine here counts the last ply without playing it."""
    ours = max(speed(lambda: api.perft(11).leaves) for _ in range(REPEATS))
    yield Figure("perft 11", f"{ours / 1e6:.0f}M leaves/s")
    rust = max(speed(lambda: rust_perft(rust_reversi.Board(), 9)) for _ in range(REPEATS))
    yield Figure("  to rust-reversi, from Python", f"{ours / rust:.0f}x its {rust / 1e6:.0f}M")
    if path := os.environ.get("EDAX"):
        edax = max(edax_perft(Path(path).expanduser().resolve()) for _ in range(REPEATS))
        yield Figure("  to Edax", f"{ours / edax:.2f}x its {edax / 1e6:.0f}M", "1.4x", ours >= 1.4 * edax)
    else:
        yield skipped("  to Edax", "set EDAX to its binary")


def sandboxed_games():
    """The whole `arena match` command is counted: starting up, workers, fork servers and candidates."""
    games = 10_000
    before = cpu_seconds()
    result = command_json("arena", "match", ROOT / "engines/programs/greedy.py", "random", "--games", games)
    ours = games / (cpu_seconds() - before)
    assert set(result["reasons"]) <= {"none_empty", "two_passes"}
    yield Figure("sandboxed greedy against random", f"{ours:.0f} games per CPU-second")
    if path := os.environ.get("ALFRED"):
        # Its package has the same name as ours and no __init__.py, so it is pinned to its own folder.
        folder = str(Path(path).expanduser() / "src/othello")
        pin = f"import sys, types; sys.modules['othello'] = m = types.ModuleType('othello'); m.__path__ = [{folder!r}]"
        theirs = float(subprocess.check_output([sys.executable, "-c", pin + ALFRED_GAMES]))
        yield Figure("  to alfredclwong/othello", f"{ours / theirs:.0f}x its {theirs:.1f}", "20x", ours >= 20 * theirs)
    else:
        yield skipped("  to alfredclwong/othello", "set ALFRED to a clone of it")


def memory():
    """Measures a run with one worker, so that the coordinator's memory counts wholly against that worker."""
    with tempfile.TemporaryDirectory() as folder:
        arguments = argv("evolve", "run", "othello", "--minutes", 0.5, "--workers", 1, "--out", folder)
        arguments += ["--set", "task.stages=random,greedy,heuristic,search:2"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(arguments, **quiet) as run, PeakMemory(run.pid) as peak:
            assert run.wait() == 0
    yield Figure("a one-worker run, all processes", f"{peak.megabytes:.0f} MB", "1000 MB", peak.megabytes < 1000)


def speed(count):
    began = time.process_time()
    return count() / (time.process_time() - began)


def rust_perft(board, depth):
    if depth == 1:
        return len(board.get_legal_moves_vec()) or 1
    if board.is_game_over():
        return 1
    if board.is_pass():
        board.do_pass()
        return rust_perft(board, depth - 1)
    return sum(rust_perft(child, depth - 1) for child in board.get_child_boards())


def edax_perft(binary):
    """Returns Edax's leaves a second, by its own clock. It is killed, since `quit` would drop the queued command."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([binary, "-n", "1", "-book-usage", "off"], cwd=binary.parent, text=True, **pipes) as edax:
        print("perft 11", file=edax.stdin, flush=True)
        row = next(line for line in edax.stdout if re.match(r"\s*11,", line))
        edax.kill()
    minutes, seconds = re.search(r"(\d+):(\d+\.\d+)", row).groups()
    return int(row.split(",")[1]) / (60 * int(minutes) + float(seconds))
