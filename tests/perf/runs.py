"""Five-minute runs of `othello` under the cascade on five seeds, and what early stopping saves in them."""

import asyncio
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

from evolve.execution.concurrency import gather
from evolve.execution.executor import Executor
from evolve.records import Job
from evolve.storage.run import Run
from evolve.tasks.jobs import do_job
from tests.helpers import CASCADE_FLAGS, command_json
from tests.perf.measure import Figure, cpu_seconds

SEEDS, FIRST, SAMPLED = range(5), 200, 10
START_UP = 3.0
"""CPU seconds for a worker and its fork server, rounded up."""


def cascade_runs():
    with tempfile.TemporaryDirectory() as root:
        folders = [Path(root) / str(seed) for seed in SEEDS]
        strong = 0
        candidates = []
        for seed, folder in enumerate(folders):
            began = time.monotonic()
            status = command_json(
                "evolve", "run", "othello", "--seed", seed, "--out", folder, *CASCADE_FLAGS, timeout=3600
            )
            held = status["best"]["holdout"]
            strong += held["metrics"]["stages_passed"] >= 3
            candidates.append(status["evaluated"])
            yield Figure(f"seed {seed}: {candidates[-1]} in {time.monotonic() - began:.0f} s", held["message"])
        yield Figure("  fewest candidates", str(min(candidates)), "200", min(candidates) >= 200)
        yield Figure("  90% against the baselines, held out", f"{strong} of {len(SEEDS)} seeds", "4", strong >= 4)
        yield from early_stopping(folders)


def early_stopping(folders):
    """A run's first 200 candidates are judged again in full, and so is every tenth of the rest, for its cost alone.

    The run's own cost is its time on the clock for every core, so it includes the loop and any idling.
    """
    totals = [0.0] * 4
    kept = 0
    for folder in folders:
        with Run(folder) as run, Executor() as executor, closing(sqlite3.connect(folder / "run.db")) as database:
            programs = [program for program in run.store.programs() if program.result]
            times = [at * executor.workers for (at,) in database.execute("SELECT at FROM results WHERE NOT holdout")]
            scores, first = judge_in_full(run, programs[:FIRST])
            rest = SAMPLED * judge_in_full(run, programs[FIRST + SAMPLED // 2 :: SAMPLED])[1]
        top = sorted((program for program in programs[:FIRST] if program.scored), key=lambda program: program.rank)[:5]
        holds = max(scores.values()) in [scores.get(program.id) for program in top]
        costs = sorted(times)[:FIRST][-1], first, max(times), first + rest
        totals = [total + cost for total, cost in zip(totals, costs, strict=True)]
        kept += holds
        value = "{:.0f} of {:.0f} CPU-s, then {:.0f} of {:.0f}".format(*costs)
        yield Figure(f"early stopping, seed {folder.name}", f"{value}; best {'kept' if holds else 'lost'}")
    yield Figure(f"  share of the CPU, first {FIRST}", f"{totals[0] / totals[1]:.2f}")
    yield Figure("  share of the CPU, whole runs", f"{totals[2] / totals[3]:.2f}", "1/3", totals[2] <= totals[3] / 3)
    yield Figure("  top five hold the full best", f"{kept} of {len(folders)} seeds", "4", kept >= 4)


def judge_in_full(run, programs):
    """Returns the programs' scores with no early stopping, and the CPU seconds taken, less the workers' start-up."""
    settings = run.settings.task_settings | {"early_stopping": False}
    jobs = [Job("othello", program.source, settings, run.settings.seed) for program in programs]
    began = cpu_seconds()
    with Executor() as executor:
        results = asyncio.run(gather(executor.run(do_job, job) for job in jobs))
    scores = {program.id: result.score for program, result in zip(programs, results, strict=True) if result.score}
    return scores, max(cpu_seconds() - began - START_UP * executor.workers, 0)
