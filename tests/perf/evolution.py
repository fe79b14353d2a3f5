"""What the default `othello` run gains on five seeds: against `master:4`, against its controls, and with more time.

The measurements share their runs, which stay in runs/perf. Delete that folder to measure anew.
"""

import json
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean

from scipy import stats

from arena.games.othello.table_list import read_tables
from evolve.tasks.registry import load_task
from tests.helpers import argv, command_json
from tests.perf.measure import Figure, PeakMemory
from tests.perf.unselected import random_tables, write_learner

SEEDS = range(5)
ROOT = Path("runs/perf")
ARMS = {
    "default": ["--workers", 2],
    "one-worker": ["--workers", 1],
    "independent": ["--workers", 1, "--search", "independent"],
    "long": ["--workers", 2, "--minutes", 30],
}
SEARCH_SECONDS = 60 * load_task("othello", {}).minutes


def default_runs():
    strong = inside = 0
    for seed in SEEDS:
        status = evolved("default", seed)
        result = match(player("default", seed), "master:4", 400, seed)
        best = status["best"]
        low, high = best["metrics"]["score_low"], best["metrics"]["score_high"]
        strong += result["wins"] + result["draws"] / 2 >= 0.64 * 400
        inside += low <= best["holdout"]["score"] <= high
        yield Figure(
            f"seed {seed}: {status['evaluated']} in {status['wall']:.0f} s", f"{format_result(result)} against master:4"
        )
        yield Figure("  rating", f"{low:.0f} to {high:.0f}; held out {best['holdout']['score']:.0f}")
        yield Figure("  on disk", f"{status['disk']:.0f} MB", "200 MB", status["disk"] <= 200)
        yield Figure("  memory, on two workers", f"{status['memory']:.0f} MB", "2 GB", status["memory"] <= 2000)
    yield Figure("64% against master:4", f"{strong} of {len(SEEDS)} seeds", "4", strong >= 4)
    yield Figure("held-out rating inside the interval", f"{inside} of {len(SEEDS)} seeds", "4", inside >= 4)


def controls():
    """Evolution on one worker and its two controls each get one core for the same time, two of them at once."""
    with ProcessPoolExecutor(2) as pool:
        runs = [pool.submit(evolved, arm, seed) for arm in ("one-worker", "independent") for seed in SEEDS]
        for future in runs + [pool.submit(unselected, seed) for seed in SEEDS]:
            future.result()
    for seed in SEEDS:
        evolved("default", seed)
    yield from compare("one-worker", "independent", 200)
    yield from compare("one-worker", "unselected", 200)
    yield from compare("default", "one-worker", 600)
    for seed in SEEDS:
        yield Figure(
            f"unselected against master:4, seed {seed}",
            format_result(match(player("unselected", seed), "master:4", 100, seed)),
        )


def long_run():
    for seed in SEEDS:
        evolved("default", seed)
    status = evolved("long", 0)
    yield Figure(f"30 minutes: {status['evaluated']} candidates", f"{status['disk']:.0f} MB on disk")
    leads = [match(player("long", 0), player("default", seed), 200, seed)["elo"] for seed in SEEDS]
    yield from mean_lead("long over default", leads)


def compare(first, second, games):
    leads = [match(player(first, seed), player(second, seed), games, seed)["elo"] for seed in SEEDS]
    yield from mean_lead(f"{first} over {second}", leads)


def mean_lead(name, leads):
    """The interval is Student's over the seeds, so it covers the luck of the runs as well as that of the games."""
    low, high = stats.ttest_1samp(leads, 0).confidence_interval()
    yield Figure(name, f"{fmean(leads):+.0f} ({low:+.0f} to {high:+.0f})", "above 0", low > 0)
    yield Figure("  by seed", ", ".join(f"{lead:+.0f}" for lead in leads))


def player(arm, seed):
    return ROOT / f"{arm}-{seed}" / "best.py"


def evolved(arm, seed):
    """Makes a run unless it is there. Returns its status, with its seconds and its megabytes on disk and in memory."""
    folder = player(arm, seed).parent
    record = folder.with_suffix(".json")
    if not record.exists():
        began = time.monotonic()
        command = argv("evolve", "run", "othello", "--seed", seed, "--out", folder, "--json", *ARMS[arm])
        run = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        with run, PeakMemory(run.pid, interval=2) as memory:
            status = json.load(run.stdout)
        disk = sum(path.stat().st_size for path in folder.iterdir()) / 1e6
        costs = {"wall": time.monotonic() - began, "disk": disk, "memory": memory.megabytes}
        record.write_text(json.dumps(status | costs))
    return json.loads(record.read_text())


def unselected(seed):
    """Makes the control that learns for the whole time, on random tables of the sizes that evolution ended with."""
    path = player("unselected", seed)
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        names = random_tables(read_tables(player("one-worker", seed).read_text()), seed)
        write_learner(path, names, SEARCH_SECONDS, seed)


def match(first, second, games, seed):
    return command_json("arena", "match", first, second, "--games", games, "--clock", 100, "--seed", seed, timeout=900)


def format_result(result):
    return "{wins}-{draws}-{losses}, Elo {elo:+.0f} ({elo_low:+.0f} to {elo_high:+.0f})".format(**result)
