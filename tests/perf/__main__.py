"""`make perf`, or `make perf ARGS=NAME` for one measurement. Run it on a quiet machine. Exits with 1 on a miss."""

import os
import subprocess
import sys

from tests.perf import chess_speed, evolution, games, judges, loop, profile, report, runs, scale, search, stored_games
from tests.services import BASE_TAR, VARIABLE

QUICK = [
    games.perft,
    chess_speed.chess_perft,
    games.sandboxed_games,
    games.memory,
    loop.iterations,
    loop.project,
    loop.slots,
    search.master,
    search.solver,
    judges.judges,
    report.report,
    stored_games.ratings,
    stored_games.game_files,
]
SCALE = [scale.workers, scale.docker, scale.coordinator]
SLOW = [evolution.default_runs, evolution.controls, evolution.long_run, runs.cascade_runs, profile.profile]
"""These take from six minutes to an hour, so they run only when named."""
MEASUREMENTS = {measure.__name__: measure for measure in QUICK + SCALE + SLOW}

if unknown := set(sys.argv[1:]) - set(MEASUREMENTS):
    sys.exit(f"there is no measurement {unknown.pop()}; choose from {', '.join(MEASUREMENTS)}")
missed = False
names = sys.argv[1:] or [measure.__name__ for measure in QUICK + SCALE]
can_start_services = BASE_TAR.exists() and VARIABLE not in os.environ
need_services = [name for name in names if MEASUREMENTS[name] in SCALE and can_start_services]
for name in names:
    if name in need_services:
        continue
    for figure in MEASUREMENTS[name]():
        verdict = f"target {figure.target}: {'met' if figure.met else 'MISSED'}" if figure.target else ""
        print(f"{figure.name:44}{figure.value:34}{verdict}".rstrip(), flush=True)
        missed |= bool(figure.target) and not figure.met
if need_services:  # last, so that Docker and Ray are not running beside the others
    python = [sys.executable, "-m"]
    missed |= bool(
        subprocess.call(["unshare", "--net", *python, "tests.services", *python, "tests.perf", *need_services])
    )
sys.exit(missed)
