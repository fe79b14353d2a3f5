"""Measures a program with a noisy score again and again, for as long as it may be the best."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from evolve.confirmation import Confirmation, Lead, Measurements
from evolve.records import Job, Result

COUNT, MEAN, DEVIATION = "measurements", "score_mean", "score_deviation"
ADDED_METRICS = (COUNT, MEAN, DEVIATION, "score_low", "score_high")

_FALSE_WINS = 0.005
"""How often a child that is no better than the best should replace it."""
_GIVE_UP = 3.4
_WORTHWHILE = 5
"""A gain is worth looking for if all the repeats would put it this many standard errors ahead."""
_ALIKE_ENOUGH = 5
"""After so many equal scores, a score counts as having no noise."""


def measure_repeatedly(measure: Callable[[int], Result], job: Job, repeats: int) -> Result:
    """Returns the mean of up to `repeats` calls of `measure(seed)`, or the first failure.

    The task must have one rival. A program that is not shown to be better than that scores below it. One that becomes
    the best has had all its repeats, so that later children are compared with a sure figure.
    """
    best = None if job.holdout else measurements_in(job.best_metrics)
    rule, verdict = _rule(repeats), None
    results: list[Result] = []
    while True:
        results.append(result := measure((job.seed + len(results)) % (1 << 32)))
        if result.score is None:
            return result
        ours = Measurements.of([each.score or 0 for each in results])
        is_last = job.trial or ours.size == repeats or (ours.size >= _ALIKE_ENOUGH and not ours.deviation)
        if best and not job.trial:
            verdict = rule.verdict(Lead.between(ours, best), is_last=is_last)
        if verdict or is_last:
            break
    score, message = ours.mean, f"the mean of {ours.size} measurements" if ours.size > 1 else "measured once"
    if verdict == "not better" and score >= (rival := job.rivals[-1]).score:
        score = math.nextafter(rival.score, -math.inf)
        message += f", no better than #{rival.id} beyond the noise"
    reach = _reach(ours, best)
    summary = {COUNT: ours.size, MEAN: ours.mean, DEVIATION: ours.deviation}
    summary |= {"score_low": ours.mean - reach, "score_high": ours.mean + reach} if reach else {}
    return replace(result, score=score, metrics=_mean_metrics(results) | summary, message=message)


def _rule(repeats: int) -> Confirmation:
    narrow_win = _student(2 * repeats - 2, 1 - _FALSE_WINS)
    return Confirmation(narrow_win, math.inf, _GIVE_UP, worthwhile=_WORTHWHILE * math.sqrt(2 / repeats))


def _reach(ours: Measurements, best: Measurements | None) -> float:
    """Returns half the width of the 95% interval. The best's noise stands in for that of a child measured little."""
    noise = max(filter(None, (ours, best)), key=lambda each: each.size)
    return _student(max(noise.size - 1, 1), 0.975) * noise.deviation / math.sqrt(ours.size)


def _student(degrees: int, probability: float) -> float:
    from scipy.special import stdtrit  # slow to import

    return float(stdtrit(degrees, probability))


def measurements_in(metrics: Mapping[str, Any]) -> Measurements | None:
    """Returns the summary that `measure_repeatedly` left in a result's metrics, if it did."""
    return Measurements(metrics[MEAN], metrics[DEVIATION], metrics[COUNT]) if COUNT in metrics else None


def _mean_metrics(results: Sequence[Result]) -> dict[str, Any]:
    """A metric that is not a number in every result, or is the same in all, keeps its last value."""
    metrics = dict(results[-1].metrics)
    for name in metrics:
        values = [result.metrics.get(name) for result in results]
        if all(type(value) in (int, float) for value in values) and len(set(values)) > 1:
            metrics[name] = fmean(values)  # type: ignore[arg-type]
    return metrics
