"""Where the CPU goes in a run of `othello` under the cascade."""

import os
import shutil
import subprocess
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from arena.play.openings import PLIES, random_openings
from arena.play.sandboxed import SandboxedProgram
from arena.play.series import Conditions, NamedContestant, Tally, play_pairs
from arena.play.yardsticks import Builtin
from engines.programs import random
from evolve import api
from evolve.sandbox import Sandbox
from othello.notation import parse_moves
from tests.games import OTHELLO
from tests.helpers import CASCADE_FLAGS, ROOT, argv, program
from tests.perf.measure import Figure, cpu_seconds

INSTANT = program(
    "return square_of(lowest(legal_moves(*pack(board, player._value_))))",
    "from othello.bitboard import legal_moves, lowest, pack, square_of",
)


def profile():
    """All processes count, from starting up to the report. `SEED` chooses another run.

    Compiling is a program's loading and warm-up. Thinking is what both players' clocks were charged, less the relay.
    """
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        began = cpu_seconds()
        shutil.copy(Path(__file__).with_name("probe.py"), folder / "sitecustomize.py")
        variables = {"PYTHONPATH": f"{ROOT}{os.pathsep}{folder}", "PROBE_LOG": str(folder / "log")}
        command = argv(
            "evolve", "run", "othello", "--seed", os.environ.get("SEED", "0"), "--out", folder / "run", *CASCADE_FLAGS
        )
        subprocess.run(command, env=os.environ | variables, capture_output=True, check=True)
        seconds = cpu_seconds() - began
        logged = Counter()
        for kind, amount in map(str.split, (folder / "log").read_text().splitlines()):
            logged[kind] += float(amount)
        evaluated = api.status(folder / "run").evaluated
    compiling = logged["compiling"] / seconds
    thinking = (logged["clocks"] - relay_seconds() * logged["relayed"]) / seconds
    rest = 1 - compiling - thinking
    yield Figure("a default run", f"{evaluated} candidates in {seconds:.0f} CPU-s")
    yield Figure("  candidates' compiling", f"{compiling:.1%}")
    yield Figure("  players' thinking", f"{thinking:.1%}")
    yield Figure("  the rest", f"{rest:.1%}", "20%", rest < 0.2)


def relay_seconds():
    """Returns what a move costs on the clock of a sandboxed program that does not think, on one core as in a worker."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        with Sandbox() as sandbox, closing(SandboxedProgram(OTHELLO, INSTANT, sandbox, 9999)) as contestant:
            seats = NamedContestant("it", contestant), NamedContestant("random", Builtin(OTHELLO, random.ai))
            tally = Tally(list(play_pairs(*seats, random_openings(OTHELLO, 200, 0), Conditions())))
    finally:
        os.sched_setaffinity(0, cores)
    moves = sum(len(parse_moves(game.moves)) - PLIES for game in tally.games) / 2
    return sum(side.micros for side in tally.sides) / 1e6 / moves
