"""Confirms a new best program against the present one, on cases that neither has seen."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from random import Random

from benchmarks.ale.problem import Problem
from benchmarks.ale.verdicts import Verdict
from evolve.api import Confirmation, Job, Lead, Result

Judge = Callable[[str, Sequence[int]], Iterator[Verdict]]
"""Runs a source on the cases with the given seeds."""

_RULE = Confirmation(narrow_win=1.65, clear_win=3, give_up=1)
_FEWEST_CASES = 10
"""With fewer, the estimate of the noise is too rough to stop on."""


def confirm(problem: Problem, job: Job, result: Result, judge: Judge, most_cases: int) -> Result:
    """Returns the result of a child whose public score would make it the best. If it loses, it scores just below."""
    rival, rng = job.rivals[-1], Random(f"{job.seed} {job.source}")
    seeds = [rng.getrandbits(62) for _ in range(most_cases)]
    pairs = zip(judge(job.source, seeds), judge(rival.source, seeds), strict=True)
    is_better, evidence = _duel(problem, pairs, most_cases)
    if is_better:
        return replace(result, message=f"{result.message}; confirmed against #{rival.id}: {evidence}")
    message = f"{result.message}; not confirmed against #{rival.id}: {evidence}"
    return replace(result, score=math.nextafter(rival.score, -math.inf), message=message)


def _duel(problem: Problem, pairs: Iterator[tuple[Verdict, Verdict]], most_cases: int) -> tuple[bool, str]:
    leads: list[float] = []
    while True:
        child, best = next(pairs)
        if child.status != "ok":
            return False, f"on a fresh case, {child.message}"
        leads.append(_relative_lead(problem, child, best))
        lead, is_last = Lead.paired(leads), len(leads) == most_cases
        if (is_last or len(leads) >= _FEWEST_CASES) and (verdict := _RULE.verdict(lead, is_last=is_last)):
            return verdict == "better", f"{lead.mean:+.2%} over {len(leads)} fresh cases"


def _relative_lead(problem: Problem, child: Verdict, best: Verdict) -> float:
    """Returns a lead from -1 to 1, since the scores of some problems differ tenfold from case to case."""
    if best.status != "ok":
        return 1
    return problem.sign * (child.score - best.score) / max(child.score, best.score, 1)
