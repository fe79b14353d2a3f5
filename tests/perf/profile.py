"""Where the CPU of a default run of `othello` goes, and how that compares with the checkout `BEFORE`."""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from arena.sandboxed import SandboxedProgram
from arena.series import Conditions, Seat, Tally, play_pairs
from engines.builtin import Builtin
from engines.programs import random
from evolve.sandbox import Sandbox
from othello.notation import parse_moves
from othello.openings import PLIES, openings
from tests.helpers import ROOT, argv, program
from tests.perf.measure import Figure, skipped

SEED, ITERATIONS = int(os.environ.get("SEED", "0")), int(os.environ.get("ITERATIONS", "300"))

COMPILE = "import arena.guest, engines.programs.master, engines.programs.search"
THOUGHTLESS = program(
    "return square_of(lowest(legal_moves(*pack(board, player._value_))))",
    "from othello.bitboard import legal_moves, lowest, pack, square_of",
)


class Profile(NamedTuple):
    scores: list
    seconds: float
    """Of CPU, in all processes, from starting up to the report."""
    logged: Counter

    @property
    def rate(self):
        return 60 * len(self.scores) / self.seconds


def profile():
    """One worker, so that the seed fixes the run. Both checkouts run at once, so the machine's mood is the same.

    Compiling is a program's loading and warm-up. Thinking is what both players' clocks were charged, less the relay.
    `SEED` and `ITERATIONS` choose another run.
    """
    before = os.environ.get("BEFORE")
    checkouts = [ROOT, Path(before).expanduser().resolve()] if before else [ROOT]
    with ThreadPoolExecutor() as pool:
        ours, *others = pool.map(run, checkouts)
    relay = relay_seconds()
    yield from figures("a default run", ours, relay, target=True)
    if not others:
        yield skipped("  to an older checkout", "set BEFORE to its folder")
    for theirs in others:
        yield from figures("the older checkout", theirs, relay)
        pairs = zip(ours.scores, theirs.scores, strict=False)
        same = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
        yield Figure("scores that agree, from the start", f"{same} of {len(ours.scores)}")
        yield Figure("candidates a minute, to the older", f"{ours.rate / theirs.rate:.2f}x")


def figures(name, run, relay, target=False):
    compiling = run.logged["compiling"] / run.seconds
    thinking = (run.logged["clocks"] - relay * run.logged["relayed"]) / run.seconds
    rest = 1 - compiling - thinking
    yield Figure(name, f"{run.rate:.1f} candidates per CPU-minute")
    yield Figure("  candidates' compiling", f"{compiling:.1%} of {run.seconds:.0f} CPU-s")
    yield Figure("  players' thinking", f"{thinking:.1%}")
    yield Figure("  the rest", f"{rest:.1%}", "20%" if target else "", rest < 0.2)


def run(checkout):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(Path(__file__).with_name("probe.py"), folder / "sitecustomize.py")
        variables = {"PYTHONPATH": f"{checkout}{os.pathsep}{folder}", "PROBE_LOG": str(folder / "log")}
        options = {"env": os.environ | variables, "cwd": folder, "stdout": subprocess.DEVNULL}
        subprocess.run([sys.executable, "-c", COMPILE], check=True, **options)
        arguments = ["--workers", 1, "--seed", SEED, "--iterations", ITERATIONS, "--out", "run"]
        with subprocess.Popen(argv("evolve", "run", "othello", *arguments), stderr=subprocess.DEVNULL, **options) as it:
            _, status, usage = os.wait4(it.pid, 0)
        assert status == 0, f"the run in {checkout} failed"
        logged = Counter()
        for kind, amount in map(str.split, (folder / "log").read_text().splitlines()):
            logged[kind] += float(amount)
        with closing(sqlite3.connect(folder / "run/run.db")) as database:
            scores = database.execute("SELECT score FROM results WHERE NOT holdout ORDER BY program_id").fetchall()
    return Profile(scores, usage.ru_utime + usage.ru_stime, logged)


def relay_seconds():
    """What a move costs on a sandboxed program's clock with no thinking at all, on one core as in a worker."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        with Sandbox() as sandbox, closing(SandboxedProgram(THOUGHTLESS, sandbox, 9999)) as contestant:
            seats = Seat("it", contestant), Seat("random", Builtin(random.ai))
            tally = Tally(list(play_pairs(*seats, openings(200, 0), Conditions())))
    finally:
        os.sched_setaffinity(0, cores)
    moves = sum(len(parse_moves(game.moves)) - PLIES for game in tally.games) / 2
    return sum(side.micros for side in tally.sides) / 1e6 / moves
