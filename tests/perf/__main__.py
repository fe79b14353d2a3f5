"""`make perf`, or `make perf ARGS=NAME` for one measurement. Run it on a quiet machine. Exits with 1 on a miss."""

import sys

from tests.perf import games, judges, loop, profile, report, runs, search

QUICK = [
    games.perft,
    games.sandboxed_games,
    games.memory,
    loop.iterations,
    loop.slots,
    search.master,
    search.solver,
    judges.judges,
    report.report,
]
SLOW = [runs.default_runs, profile.profile]  # from ten minutes to an hour, so only when named
MEASUREMENTS = {measure.__name__: measure for measure in QUICK + SLOW}

if unknown := set(sys.argv[1:]) - set(MEASUREMENTS):
    sys.exit(f"there is no measurement {unknown.pop()}; choose from {', '.join(MEASUREMENTS)}")
missed = False
for name in sys.argv[1:] or [measure.__name__ for measure in QUICK]:
    for figure in MEASUREMENTS[name]():
        verdict = f"target {figure.target}: {'met' if figure.met else 'MISSED'}" if figure.target else ""
        print(f"{figure.name:40}{figure.value:34}{verdict}".rstrip(), flush=True)
        missed |= bool(figure.target) and not figure.met
sys.exit(missed)
