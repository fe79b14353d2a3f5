"""The report of a long run with a model."""

import random
import tempfile
import time
from pathlib import Path

from arena.games.othello.players import master_source
from evolve.config.settings import load_settings
from evolve.records import Completion, Exchange, Program, Prompt, Result
from evolve.storage.run import REPORT, Run
from tests.browser import CHROMIUM, opened
from tests.helpers import command, diff
from tests.perf.measure import Figure

PROGRAMS = 10_000


def simulate(path, count):
    """Stores a run of 4 kB programs. Each has three lines changed, a prompt of three programs and 1 kB of reasoning."""
    rng = random.Random(0)
    words = master_source().split()

    def prose(length):
        return " ".join(rng.choices(words, k=length))

    with Run.create(path, load_settings({"task": {"name": "simulated"}, "model": {"names": ["m"]}})) as run:
        elite = run.store.add([Program(master_source(), "start", result=Result("ok", 0.0))], 0)
        for number in range(count):
            parent, *others = rng.choices(elite, k=3)
            lines = parent.source.split("\n")
            reasoning = prose(130)
            reply = reasoning
            for at in rng.sample(range(len(lines)), 3):
                old, lines[at] = lines[at], prose(6)
                reply += diff(old, lines[at])
            score = parent.score + rng.gauss(-1, 0.6)
            result = Result("ok", score, {"games": 100}, prose(12), prose(60))
            if rng.random() < 0.1:
                result = Result.failure("error", f"ZeroDivisionError at line {rng.randrange(90)}")
            draws = {"model": "m", "island": str(rng.randrange(4)), "variation": rng.choice("abcde")}
            inspirations = tuple(other.id for other in others)
            child = Program("\n".join(lines), "model", reasoning, parent.id, inspirations, draws, result=result)
            prompt = Prompt("Improve it.", "\n".join(f"{p.reasoning}\n{p.source}" for p in (parent, *others)))
            [child] = run.store.add([child], number, Exchange("m", prompt, Completion(reply, 4000, 400)))
            elite = sorted([*elite, child] if child.scored else elite, key=lambda program: program.rank)[:30]


def report():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "run"
        simulate(path, PROGRAMS)
        began = time.perf_counter()
        command("evolve", "report", path)
        seconds = time.perf_counter() - began
        megabytes = (path / REPORT).stat().st_size / 1e6
        yield Figure(f"the report of {PROGRAMS:,} programs", f"{seconds:.1f} s", "20 s", seconds < 20)
        yield Figure("its size", f"{megabytes:.1f} MB", "30 MB", megabytes < 30)
        if CHROMIUM:
            with opened(path / REPORT) as page:
                for drawn in ("#tree[data-shown]", "#progress[data-shown]", "#text code", "#origins code"):
                    page.wait_for_selector(drawn)
                seconds = page.evaluate("performance.now()") / 1000
            yield Figure("opening it in Chromium", f"{seconds:.1f} s", "3 s", seconds < 3)
