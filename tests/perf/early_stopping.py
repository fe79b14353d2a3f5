"""Early stopping against the full protocol, on the candidates of real runs."""

import asyncio
import tempfile
from pathlib import Path

from evolve.executor import Executor, all_of
from evolve.records import Job
from evolve.run import Run
from evolve.task import do_job
from tests.helpers import command
from tests.perf.measure import Figure, cpu_seconds

SEEDS, CHILDREN = range(5), 200


def early_stopping():
    """The whole run's CPU, its held-out measurement included, is set against judging its candidates in full."""
    early, full, kept = 0.0, 0.0, 0
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as folder:
            began = cpu_seconds()
            stages = "task.stages=random,greedy,heuristic,search:2,search:4,search:6"
            arguments = ["--seed", seed, "--iterations", CHILDREN, "--set", stages, "--set", "task.final_games=0"]
            command("evolve", "run", "othello", "--out", folder, *arguments, timeout=3600)
            middle = cpu_seconds()
            with Run(Path(folder)) as run:
                scores, top = judge_in_full(run), run.store.top(5)
            spent = middle - began, cpu_seconds() - middle
        holds = max(scores.values()) in [scores.get(program.id) for program in top]
        early, full, kept = early + spent[0], full + spent[1], kept + holds
        yield Figure(
            f"early stopping, seed {seed}",
            f"{spent[0]:.0f} of {spent[1]:.0f} CPU-s; best {'kept' if holds else 'lost'}",
        )
    yield Figure("  share of the full protocol's CPU", f"{early / full:.2f}", "1/3", early <= full / 3)
    yield Figure("  top five hold the full best", f"{kept} of {len(SEEDS)} seeds", "4", kept >= 4)


def judge_in_full(run):
    programs, settings = run.store.programs(), run.settings.task_settings | {"early_stopping": False}
    jobs = [Job("othello", program.source, settings, run.settings.seed) for program in programs]
    with Executor() as executor:
        results = asyncio.run(all_of(executor.run(do_job, job) for job in jobs))
    return {
        program.id: result.score for program, result in zip(programs, results, strict=True) if result.status == "ok"
    }
