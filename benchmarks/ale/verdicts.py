"""Combines either judge's verdicts on the cases into a result, and compares two programs case by case."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from benchmarks.ale.problem import Problem
from benchmarks.gain import Gain
from evolve.api import Lead, Result, Status

_HOPELESS = 3
"""A program that is rejected on this many cases, and accepted on none, is not run on the rest."""


@dataclass(frozen=True)
class Verdict:
    status: Status
    score: int = 0
    seconds: float = 0
    message: str = ""


def grade(problem: Problem, verdicts: Iterable[Verdict], *, forgiving: bool, judge: str) -> Result:
    """Returns a program's result, and reads no more verdicts once it has failed.

    If `forgiving`, a rejected case counts as 0. Where less is better that would help, so there it always fails.
    """
    seen: list[Verdict] = []
    rejected: list[str] = []
    for number, verdict in enumerate(verdicts):
        if verdict.status == "ok" and problem.sign < 0 and verdict.score <= 0:
            verdict = Verdict("invalid", message=f"its score of {verdict.score} is impossible")
        seen.append(verdict)
        if verdict.status != "ok":
            rejected.append(f"case {number}: {verdict.message}")
            if not forgiving or problem.sign < 0 or len(rejected) == len(seen) == _HOPELESS:
                return Result.failure(verdict.status, rejected[-1])
    if len(rejected) == len(seen):
        return Result.failure(seen[0].status, rejected[0])
    scores = [verdict.score if verdict.status == "ok" else 0 for verdict in seen]
    slowest = max(verdict.seconds for verdict in seen)
    metrics: dict[str, Any] = {
        "combined_score": problem.sign * fmean(scores),
        "overall_absolute_score": sum(scores),
        "mean_score": fmean(scores),
        "cases": len(seen),
        "rejected": len(rejected),
        "slowest_seconds": slowest,
        "total_seconds": sum(verdict.seconds for verdict in seen),
        "case_scores": scores,
        "judge": judge,
    }
    losses = f", {len(rejected)} of them rejected" if rejected else ""
    feedback = f"Cases scored from {min(scores):,} to {max(scores):,}, and the slowest took {slowest:.3f} s."
    message = f"{fmean(scores):,.1f} a case over {len(seen)}{losses} ({judge})"
    attachments = {"rejected": [number for number, verdict in enumerate(seen) if verdict.status != "ok"]}
    return Result("ok", metrics["combined_score"], metrics, message, "\n".join([feedback, *rejected[:3]]), attachments)


def gain(problem: Problem, ours: Sequence[int], theirs: Sequence[int]) -> Gain | None:
    """Returns the gain of our scores over theirs, or None unless both have the same number of cases, at least two."""
    if len(ours) != len(theirs) or len(ours) < 2:
        return None
    differences = [problem.sign * (one - other) for one, other in zip(ours, theirs, strict=True)]
    return Gain.of(Lead.paired(differences), len(differences) - 1)
