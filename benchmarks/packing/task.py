"""The task `packing`: its judge, its picture in the report, and its grammar for mutation."""

import json
import math
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.resources import files
from typing import Any, ClassVar

import numpy as np
from pydantic import Field, StrictFloat

from benchmarks.packing import moves
from benchmarks.packing.geometry import ROUNDING, fit
from benchmarks.replies import Rejected, Reply, ask, read
from evolve.api import (  # fmt: skip
    Caps,
    Executor,
    Form,
    Grammar,
    Job,
    Picture,
    Profile,
    Program,
    Range,
    Result,
    Run,
    Sandbox,
    Section,
    Task,
    render,
)
from evolve.state import detach

RECORDS = {
    24: 2.530311586971, 25: 2.587275055266, 26: 2.635983084918, 27: 2.685978684198, 28: 2.737739985536,
    30: 2.842668747462, 32: 2.939572771206,
}  # fmt: skip
"""The best known sums, from Packomania."""

_ALPHAEVOLVE = 2.635
"""AlphaEvolve's sum for 26 circles, truncated. The score is a sum divided by this, as in other frameworks."""
_PROFILE = Profile(
    "benchmarks.packing.runner:serve", preloaded=("scipy.optimize", "scipy.spatial"), caps=Caps(1024, output_mb=4)
)
_PROFILE_WITH_SOLVER = replace(_PROFILE, warm_up="benchmarks.packing.runner:load_solver")
_STARTS = ("optimiser", "naive", "learner")
"""A stored run that names no start means the first. New runs get theirs from `defaults`."""
_LEARNING = """

A program may also learn, and so continue its parent's search. If it defines `learn(state, seconds, others)`, that is \
called once before it is judged, and should use about `seconds` of `time.process_time()`. `state` is the dict of numpy \
arrays that its parent's `learn` returned, or an empty one, and `others` is a list of such dicts from other recent \
programs. Merge their best packings, improve them, and return a dict of arrays; keep them under "packings", with the \
shape (count, n, 3), so that other programs can use them. The program is then loaded anew, and \
`evolve.state.load(__file__)` returns that dict, so `run_packing()` need only return the best stored packing. It must \
also work with an empty state. Write better ways to search, not coordinates.

`from benchmarks.packing.solver import solve` gives a compiled local solver, which takes about a millisecond for 26 \
circles. `solve(circles, stiffness=10.0, at_least=0.0)` takes an (n, 3) array of x, y and r, which may overlap, and \
returns a valid, locally optimal one. Soft circles (a stiffness of about 3) slide past each other, and hard ones \
(about 1000) keep their places. It stops early if the sum looks set to stay below `at_least`."""


class PackingSettings(Section):
    n: int = Field(26, ge=1, le=1000)
    timeout: float = Field(60, gt=0, le=1e6)
    """The seconds that a program may run."""


class _Packing(Reply):
    packing: tuple[list[tuple[StrictFloat, StrictFloat]], list[StrictFloat], StrictFloat] = ([], [], 0)


class PackingTask(Task[PackingSettings]):
    """Pack circles into the unit square, for the largest sum of radii."""

    Settings = PackingSettings
    entry = "run_packing"
    holds_out = False
    minutes = 10
    defaults: ClassVar[Mapping[str, Any]] = {"starts": "learner", "learning.seconds": 0.5}

    def __init__(self, settings: PackingSettings) -> None:
        super().__init__(settings)
        self.vocabulary = _vocabulary(settings.n)

    def starts(self) -> Mapping[str, str]:
        sources = {name: (files(f"{__package__}.starts") / f"{name}.py").read_text() for name in _STARTS}
        return {name: source.replace("N = 26", f"N = {self.settings.n}") for name, source in sources.items()}

    def brief(self) -> str:
        n = self.settings.n
        return (
            f"Place exactly {n} circles of any radii in the unit square, with no overlap, so that the sum of their"
            f" radii is as large as possible. `run_packing()` returns `(centres, radii, sum_of_radii)`, with shapes"
            f" ({n}, 2), ({n},) and a number. The judge recomputes the sum, and the score is that sum / {_ALPHAEVOLVE}."
            f" Violations up to {ROUNDING:g} are shrunk away before scoring, and larger ones forfeit the score. numpy"
            f" and SciPy are there, and the program has {self.settings.timeout:g} s on one core, with no subprocesses."
            + (f" The best known sum is {RECORDS[n]:.6f}." if n in RECORDS else "")
            + _LEARNING
        )

    def learning_profile(self) -> Profile:
        return replace(_PROFILE_WITH_SOLVER, entry="evolve.sandbox:serve_learning")

    def operators(self, source: str) -> Mapping[str, float]:
        return moves.OPERATORS if moves.has_moves(source) else {}

    async def mutate(self, operator: str, text: str, seed: int, executor: Executor) -> tuple[str, str] | None:
        source, _ = detach(text)
        return moves.mutate(operator, source, random.Random(seed))

    def evaluate(self, job: Job, sandbox: Sandbox) -> Result:
        profile = _PROFILE_WITH_SOLVER if "benchmarks.packing" in job.source else _PROFILE
        try:
            with sandbox.spawn(profile) as process:
                reply = ask(process, json.dumps([job.source, job.seed]).encode(), self.settings.timeout)
            shape = "run_packing() must return (centres, radii, sum): pairs of numbers, numbers, and a number"
            return self._score(*read(_Packing, reply, shape).packing, seconds=process.used / 1e6)
        except Rejected as rejection:
            return rejection.result

    @property
    def rating_label(self) -> str:
        return f"sum of {self.settings.n} radii"

    async def ratings(self, programs: Sequence[Program], run: Run, executor: Executor) -> list[float | None]:
        return [program.score * _ALPHAEVOLVE for program in programs]

    def pictures(self, run: Run) -> Iterator[Picture]:
        record = f" The best known is {RECORDS[self.settings.n]:.9f}." if self.settings.n in RECORDS else ""
        for label, result in run.featured().items():
            circles = result.attachments["circles"]
            radii = [radius for *_, radius in circles]
            html = render(__package__, "packing", circles=circles, smallest=min(radii), largest=max(radii))
            yield Picture(label.capitalize(), html, f"{result.message.capitalize()}.{record}")

    def _score(self, centres: list[tuple[float, float]], radii: list[float], claimed: float, seconds: float) -> Result:
        n = self.settings.n
        if not len(centres) == len(radii) == n:
            raise Rejected(f"it returned {len(centres)} centres and {len(radii)} radii, not {n} of each")
        fitted_centres, fitted_radii = fit(np.array(centres), np.array(radii))
        given = math.fsum(radii)
        total = math.fsum(fitted_radii)
        if not abs(claimed - given) <= n * ROUNDING:
            raise Rejected(f"it claims a sum of {claimed:.9g}, but its radii add up to {given:.9g}")
        metrics = {
            "combined_score": total / _ALPHAEVOLVE,
            "sum_radii": total,
            "shrunk_by": given - total,
            "eval_time": seconds,
            "judge": f"{n} circles, with no overlap in exact arithmetic",
        }
        ascending = " ".join(f"{radius:.3f}" for radius in np.sort(fitted_radii))
        feedback = f"It ran for {seconds:.2f} s. Its radii, ascending: {ascending}"
        circles = {"circles": np.column_stack([fitted_centres, fitted_radii]).tolist()}
        return Result("ok", total / _ALPHAEVOLVE, metrics, f"the radii add up to {total:.9f}", feedback[:1000], circles)


def _vocabulary(n: int) -> Grammar:
    """Returns the grammar of the optimiser's first guesses, which calls the helpers of the start `optimiser`."""
    side = math.isqrt(n)
    return Grammar(
        {
            "term": [
                Form("best = step(best, <tries>, <seed>, lambda: <guess>)", "{0} tries at {2}, with the seed {1}")
            ],
            "guess": [
                Form("scatter(N)", "random centres", 0.3),
                Form("jitter(fill(<lattice>), <spread>)", "{0} plus extras, jittered by {1}", 3),
                Form("jitter(best.centres, <spread>)", "the best so far, jittered by {0}"),
                Form("relocate(best, <few>)", "the best so far, with {0} small circles moved"),
            ],
            "lattice": [
                Form("lattice(<count>, <count>)", "a lattice of {0} by {1}"),
                Form("lattice(<count>, <count>, <shift>)", "a lattice of {0} by {1}, odd rows shifted by {2}"),
            ],
            "tries": Range(3, 12),
            "seed": Range(1, 9999),
            "count": Range(max(side - 1, 1), side + 1),  # a much larger lattice would be filled by chance
            "shift": Range(0.1, 0.5),
            "spread": Range(0.005, 0.15),
            "few": Range(1, 4),
        }
    )
