"""Measures what the loop itself costs, on a task folder that costs nothing, against a mock model in this process."""

import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from evolve import api
from tests.helpers import argv, diff, rewrite, task_folder
from tests.mock_model import MockModel
from tests.perf.measure import Figure, PeakMemory

GUARD_MS = 16
"""The CPU that an iteration may take. It lies a little above the measured cost, so as to catch a regression."""

BODY = "".join(
    f"def step_{n}(values, limit):\n"
    f'    """Keeps what is left of the values once round {n} has scaled them."""\n'
    f"    scaled = [value * {n * 37 % 11} + {n} for value in values]\n"
    f"    return [value for value in scaled if value < limit - {n}]\n\n\n"
    for n in range(9)
)


def reply(number):
    """Returns a reply with a new program of 2 kB. The scores rise, with noise."""
    return rewrite(f"{BODY}x = {number + number * 7919 % 500}.{number}1", f"Attempt {number} scales the values anew.")


@contextmanager
def running(model, count, *flags):
    with tempfile.TemporaryDirectory() as folder:
        task = task_folder(Path(folder) / "task", start=f"{BODY}x = 0\n")
        out = Path(folder) / "run"
        command = argv("evolve", "run", task, "--model", "m", "--base-url", model.url, "--iterations", count, *flags)
        with subprocess.Popen([*command, "--out", out], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
            yield run, out
        assert api.status(out).evaluated == count


def iterations():
    """The whole command is counted, start-up too: coordinator, workers, fork servers and candidates."""
    costs = []
    for count in (2000, 20_000):
        with MockModel() as model, running(model, count) as (run, out), PeakMemory(run.pid) as peak:
            model.answer = lambda request, number: reply(number)
            before = sum(os.times()[2:4])
            assert run.wait() == 0
            costs.append((sum(os.times()[2:4]) - before) / count * 1000)
            disk = sum(file.stat().st_size for file in out.iterdir()) / 1e6 * 2000 / count
        cost = costs[-1]
        yield Figure(f"{count:,} iterations: CPU for each", f"{cost:.1f} ms", f"{GUARD_MS} ms", cost <= GUARD_MS)
        yield Figure("  disk for each 2,000", f"{disk:.1f} MB", "25 MB", disk <= 25)
    yield Figure("  CPU for each, to that at 2,000", f"{costs[1] / costs[0]:.2f}x", "1.1x", costs[1] <= 1.1 * costs[0])
    yield Figure("  memory, all processes", f"{peak.megabytes:.0f} MB", "400 MB", peak.megabytes <= 400)


def project():
    """Each of 1,000 children changes one of 200 files, of 2 kB each. Prompts have their default budget."""
    count = 1000
    with MockModel() as model, tempfile.TemporaryDirectory() as folder:
        evaluator = (
            "import os\ndef evaluate(path): return sum(each.stat().st_size for each in os.scandir(path + '/pkg'))"
        )
        files = {f"initial_program/pkg/m{n}_py": BODY.replace("step", f"step{n}") for n in range(200)}
        task, out = task_folder(Path(folder, "task"), evaluator, None, **files), Path(folder, "run")
        model.answer = lambda request, number: f"pkg/m{number % 200}.py\n{diff('', f'x{number} = {number}')}"
        command = argv("evolve", "run", task, "--model", "m", "--base-url", model.url, "--iterations", count)
        before = sum(os.times()[2:4])
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([*command, "--out", out], **quiet) as run, PeakMemory(run.pid) as peak:
            assert run.wait() == 0
        cost = (sum(os.times()[2:4]) - before) / count * 1000
        disk = sum(file.stat().st_size for file in out.rglob("*")) / 1e6
        assert api.status(out).evaluated == count
    yield Figure("200 files: CPU for each iteration", f"{cost:.1f} ms", "50 ms", cost < 50)
    yield Figure("  disk for 1,000", f"{disk:.1f} MB", "50 MB", disk < 50)
    yield Figure("  memory, all processes", f"{peak.megabytes:.0f} MB")


def slots():
    """Measures how busy the request slots are, as the server sees it, from the first request to the last reply."""
    for count, seconds in ((32, 1), (256, 10)):
        spans = []

        def answer(request, number, seconds=seconds, spans=spans):
            began = time.monotonic()
            time.sleep(seconds)
            spans.append((began, time.monotonic()))
            return reply(number)

        with MockModel() as model, running(model, 50 * count, "--concurrency", count) as (run, _):
            model.answer = answer
            assert run.wait() == 0
        use = sum(end - began for began, end in spans) / count / (max(end for _, end in spans) - min(spans)[0])
        yield Figure(f"use of {count} slots, {seconds} s replies", f"{use:.1%}", "95%", use >= 0.95)
