"""Noisy scores: who is measured how often, and who becomes the best."""

import random
from statistics import fmean

import pytest

from evolve import api
from evolve.records import Job, Result, Rival
from evolve.tasks.repeats import measure_repeatedly
from tests.helpers import command, diff, task_folder

NOISY = """
import random, runpy

def evaluate(path):
    x = runpy.run_path(path)["x"]
    return {"combined_score": x + random.Random(f"{x} {random.random()}").gauss(0, 1), "x": x}
"""


def measured(rng, true_score, best=None, noise=1):
    rivals = {"rivals": (Rival(1, "", best.score),), "best_metrics": best.metrics} if best else {}
    return measure_repeatedly(lambda seed: Result("ok", rng.gauss(true_score, noise)), Job("", "", {}, 0, **rivals), 50)


def test_one_better_child_among_forty_that_do_nothing_wins_at_a_fraction_of_the_cost():
    winners, costs = [], []
    for seed in range(20):
        rng = random.Random(seed)
        best, winner, children = measured(rng, 0), 0, rng.sample([0] * 40 + [1], 41)
        cost = best.metrics["measurements"]
        for true_score in children:
            child = measured(rng, true_score, best)
            cost += child.metrics["measurements"]
            if child.score > best.score:
                best, winner = child, true_score
        winners.append(winner)
        costs.append(cost / (42 * 50))
    assert sum(winners) >= 19 and fmean(costs) < 1 / 3


def test_a_poor_child_is_measured_once_and_a_score_with_no_noise_five_times():
    rng = random.Random(0)
    assert measured(rng, -6, measured(rng, 0)).metrics["measurements"] == 1
    exact = measured(rng, 1, noise=0)
    counts = [measured(rng, score, exact, noise=0).metrics["measurements"] for score in (0.999, 1, 1.001)]
    assert (exact.metrics["measurements"], counts) == (5, [1, 1, 5])


def test_a_run_confirms_its_best_and_one_failure_among_the_repeats_fails_a_child(lab):
    task_folder(lab.task, NOISY)
    flaky = "import random\nx = 100\nassert random.random() < 0.8"
    replies = [diff("x = 1", new) for new in ("x = 1.0001", "x = -20", flaky, "x = 5")]
    status = lab.run(*replies, task__repeats=20)
    start, alike, poor, failed, better = (program.result for program in lab.programs)
    assert (status.best.id, better.metrics["measurements"], poor.metrics["measurements"]) == (5, 20, 1)
    assert alike.score < start.score and failed.status == "error"
    assert better.metrics["score_low"] < 5 < better.metrics["score_high"] and "x 5 (the mean of 20" in better.message


@pytest.mark.slow
def test_a_run_warns_only_of_a_start_whose_score_varies(tmp_path):
    def warns(name, *flags, **files):
        task = task_folder(tmp_path / name, start="x = 5\n", **files)
        return "task.repeats" in command("evolve", "run", task, "--iterations", 1, "--out", task / "run", *flags).stderr

    timing = "import time\ndef evaluate(path): return time.time()"
    assert warns("noisy", evaluator=timing)
    assert not warns("steady") and not warns("repeated", "--set", "task.repeats=2", evaluator=timing)
    assert api.status(tmp_path / "noisy/run").proposed == 1
