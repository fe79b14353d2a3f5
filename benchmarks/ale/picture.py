"""The report's picture of each case's score."""

from collections.abc import Iterator

from benchmarks.ale.problem import Problem
from evolve.api import Picture, Result, Run, render


def pictures(problem: Problem, run: Run) -> Iterator[Picture]:
    series = {label: found for label, result in run.featured().items() if (found := _case_scores(result))}
    by_case = enumerate(zip(*series.values(), strict=False))
    cases = sorted(by_case, key=lambda case: case[1][-1] or 0)  # by the score of the last series, the start's
    if not cases:
        return
    accepted = [score for scores in series.values() for score in scores if score is not None] or [0]
    html = render(
        __package__, "cases", labels=series, cases=cases, sign=problem.sign, low=min(accepted), high=max(accepted)
    )
    better = "More" if problem.sign > 0 else "Less"
    caption = f"In the order of the start's scores; point at one for its number. {better} is better."
    if any(None in scores for scores in series.values()):
        caption += " A cross below the chart is a rejected case."
    status = run.status()
    for standing in {each.id: each for each in (status.best, status.start) if each}.values():
        if standing.holdout and standing.holdout.score is None:
            caption += f" These are the cases of selection, since #{standing.id} failed when held out:"
            caption += f" {standing.holdout.message}"
    yield Picture("Cases", html, caption, wide=True)


def _case_scores(result: Result) -> list[int | None]:
    """Returns None for a rejected case. Release 1 stored only how many there were, each with a score of 0."""
    scores = result.metrics.get("case_scores", [])
    zeros = [number for number, score in enumerate(scores) if not score and result.metrics.get("rejected")]
    rejected = set(result.attachments.get("rejected", zeros))
    return [None if number in rejected else score for number, score in enumerate(scores)]
