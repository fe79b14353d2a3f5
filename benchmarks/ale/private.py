"""The private evaluation of a program, beside any others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from benchmarks.ale import problem
from benchmarks.ale.verdicts import gain
from benchmarks.gain import Gain
from evolve import api
from evolve.api import Observer, Status, UserError

_SILENT = Observer()


@dataclass(frozen=True)
class Entry:
    """One program's result on the private cases."""

    program: str
    status: Status
    score: int | None
    """The sum over the cases."""
    mean_score: float | None
    rank: int | None
    performance: int | None
    """Rank and performance come from the contest's standings, which only the official judge has."""
    lead: Gain | None
    """The lead of the first program over this one."""
    message: str


def evaluate(
    task: str, programs: Sequence[str], *, settings: Mapping[str, Any] | None = None, observer: Observer = _SILENT
) -> list[Entry]:
    """Judges each program on the private cases. A program is a file, `RUN`, `RUN@ID`, or `default` for the start."""
    name = task.removeprefix("ale:")
    if name not in problem.NAMES:
        raise UserError(f"there is no ALE problem {task!r}; choose from {', '.join(problem.NAMES)}")
    for program in programs:  # refuse a missing program before minutes are spent on the others
        if program != "default":
            api.export(program)
    entries: list[Entry] = []
    first_scores: list[int] = []
    for program in programs:
        observer.note(f"Judging {program} on the private cases.")
        result = api.evaluate(f"ale:{name}", program, holdout=True, settings=settings, observer=observer)
        scores = result.metrics.get("case_scores", [])
        figures = map(result.metrics.get, ("overall_absolute_score", "mean_score", "rank", "performance"))
        score, mean, rank, performance = figures
        lead = gain(problem.load(name), first_scores, scores)
        if not entries:
            first_scores = scores
        entries.append(Entry(program, result.status, score, mean, rank, performance, lead, result.message))
    return entries
