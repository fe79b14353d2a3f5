"""What more workers buy, what Docker costs, and how many results one coordinator can take."""

import os
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import median
from unittest import mock

from arena.play.openings import random_openings
from arena.play.sandboxed import SandboxedProgram
from arena.play.series import Conditions, NamedContestant, play_pairs
from arena.play.yardsticks import Builtin
from engines.programs import random
from evolve import api
from evolve.sandbox import Sandbox
from evolve.tasks.jobs import do_job
from evolve.ui.progress import Observer
from tests.games import OTHELLO
from tests.helpers import CASCADE, program, task_folder
from tests.perf.measure import Figure, skipped
from tests.sandboxed_code import SINGLE_PROCESS
from tests.scripted import script_folder
from tests.services import RAY, VARIABLE

JOBS, GAMES, RESULTS = 39, 200, 3000
HAS_SERVICES = VARIABLE in os.environ
REMEDY = "run .ci/run once, and this as root"

BUSY = """
import time
def evaluate(path):
    began = time.process_time()
    while time.process_time() < began + 2:
        pass
    return {"combined_score": 1}
"""


def workers():
    """Whole runs of 40 jobs that each take 2 s of CPU, with the workers' start-up, and the start judged alone."""
    for where, ray, target in (("locally", None, 1.8), ("on Ray", RAY, 1.6)):
        if ray and not HAS_SERVICES:
            yield skipped("two workers to one, on Ray", REMEDY)
            continue
        seconds = []
        for count in (1, 2):
            with tempfile.TemporaryDirectory() as folder:
                task = task_folder(Path(folder, "task"), BUSY, "x = 1  # tune 1..100000\n")
                status = api.run(task, Path(folder, "run"), settings={"iterations": JOBS, "workers": count}, ray=ray)
            assert status.evaluated == JOBS
            seconds.append(status.seconds)
        one, two = seconds
        value = f"{one / two:.2f}x ({one:.1f} s, {two:.1f} s)"
        yield Figure(f"two workers to one, {where}", value, f"{target}x", one / two >= target)


def docker():
    """Measures the wall time that Docker adds to Landlock's, once the images are built."""
    if not HAS_SERVICES:
        yield skipped("what Docker adds", REMEDY)
        return
    _, *costs = map(_costs, ("docker", "docker", "landlock"))  # the first builds the images
    first, later, game, trip = (ours - theirs for ours, theirs in zip(*costs, strict=True))
    yield Figure("Docker adds to a worker's first candidate", f"{first:.2f} s", "1.5 s", first <= 1.5)
    yield Figure("  to each later one", f"{later * 1000:.0f} ms", "1.5 s", later <= 1.5)
    yield Figure("  to a move of a game", f"{game * 1e6:.0f} µs")
    yield Figure("  to a bare round trip", f"{trip * 1e6:.0f} µs")
    messages = _messages_beyond_moves()
    yield Figure(f"  messages beyond moves, in {GAMES} games", str(messages), "0", messages == 0)
    with tempfile.TemporaryDirectory() as folder:
        task = script_folder(Path(folder))
        spent = []
        (task / "initial_program.sh").write_text("x=1  # tune 1..100000\n")
        for count in (0, 0, 20):
            with tempfile.TemporaryDirectory() as out:
                settings = {"iterations": count, "workers": 1, "sandbox": "docker"}
                spent.append(api.run(task, out, settings=settings).seconds)
    each = (spent[2] - spent[1]) / 20
    yield Figure("  a candidate of an evaluate.sh, in all", f"{each:.2f} s", "1.5 s", each <= 1.5)


def _costs(name):
    """Returns a sandbox's seconds for its first load, a later load, a move of a game, and a bare round trip."""
    loads = []
    with Sandbox(name) as sandbox:
        for _ in range(21):
            began = time.perf_counter()
            with closing(SandboxedProgram(OTHELLO, program(), sandbox, 9999)) as contestant:
                contestant.load()
            loads.append(time.perf_counter() - began)
        with closing(SandboxedProgram(OTHELLO, program(), sandbox, 9999)) as contestant:
            contestant.load()
            began = time.perf_counter()
            moves = _play(contestant)
            move = (time.perf_counter() - began) / moves
        with sandbox.spawn(SINGLE_PROCESS) as process:
            began = time.perf_counter()
            for _ in range(moves):
                process.ask(b"", 10**9)
            trip = (time.perf_counter() - began) / moves
    return loads[0], median(loads[1:]), move, trip


def _play(contestant):
    """Returns how many moves it was asked for."""
    with mock.patch.object(contestant, "choose", wraps=contestant.choose) as choose:
        seats = NamedContestant("it", contestant), NamedContestant("random", Builtin(OTHELLO, random.ai))
        list(play_pairs(*seats, random_openings(OTHELLO, GAMES // 2, 0), Conditions()))
    return choose.call_count


def _messages_beyond_moves():
    with Sandbox("docker") as sandbox, closing(SandboxedProgram(OTHELLO, program(), sandbox, 9999)) as contestant:
        contestant.load()
        container = contestant._process._container
        with mock.patch.object(container, "write", wraps=container.write) as write:
            moves = _play(contestant)
            return write.call_count - moves


class Meter(Observer):
    """Records the CPU time of all the coordinator's threads as each result arrives."""

    def __init__(self):
        self.readings = []

    def finished(self, program, improved):
        self.readings.append(time.process_time())


_REAL = []


def simulate(sandbox, job):
    """A worker judges its first program, and gives that result for the rest, with scores that wander upwards."""
    _REAL.append(_REAL[0] if _REAL else do_job(sandbox, job))
    return replace(_REAL[0], score=len(_REAL) / 1e4 * int.from_bytes(os.urandom(1)) / 255)


def coordinator():
    """A run under the cascade whose judging is simulated: real mutation, selection, transport and commits."""
    settings = CASCADE | {"iterations": RESULTS, "workers": 2, "task.final_games": 0}
    places = {"locally": None}
    if HAS_SERVICES:
        places["on Ray"] = RAY
    for where, ray in places.items():
        meter = Meter()
        with tempfile.TemporaryDirectory() as out, mock.patch("evolve.tasks.jobs.do_job", simulate):
            api.run("othello", out, settings=settings, ray=ray, observer=meter)
        later = meter.readings[RESULTS // 3 :]  # once programs have grown
        rate = (len(later) - 1) / (later[-1] - later[0])
        yield Figure(f"one coordinator, {where}", f"{rate:.0f} results per CPU-second")
