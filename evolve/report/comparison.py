"""Lays several runs side by side: their progress, the settings that differ, and their best programs."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import accumulate
from pathlib import Path
from typing import Any

from evolve.records import Picture
from evolve.report import payoff
from evolve.report.page import OWN, asset, page, render
from evolve.storage.run import Run, RunStatus
from evolve.ui.progress import format_cost, format_score

_CONTEXT_LINES = 3
_MOST_DIFF_LINES = 3000


@dataclass(frozen=True)
class _Summary:
    name: str
    status: RunStatus
    settings: dict[str, str]
    judge: str
    best_source: str
    best_so_far: list[float]
    """After each result. It is minus infinity until a program has a score."""
    axes: dict[str, list[float]]
    """For each thing that progress is drawn against, its value at each result."""


def comparison(paths: Sequence[Path]) -> str:
    names = [path.resolve().name for path in paths]
    runs = [
        _summary(path, name if names.count(name) == 1 else str(path)) for path, name in zip(paths, names, strict=True)
    ]
    tasks = ", ".join(dict.fromkeys(Path(run.status.task).name for run in runs))
    subtitle = f"{len(runs)} runs side by side"
    if len({run.judge for run in runs}) > 1:
        subtitle += ". Their evaluators or their task's settings differ, so their scores may not be on one scale."
    return page(tasks, subtitle, _pictures(runs), [_tile(run) for run in runs])


def _summary(path: Path, name: str) -> _Summary:
    with Run(path) as run, run.store.snapshot():
        programs = [program for program in run.store.programs() if program.result]
        times, expenses, judge = run.store.times(), run.store.expenses(), run.store.judge()
        status, best = run.status(), run.store.top(1)
        settings = dict(_flattened(run.settings.model_dump(mode="json")))
    best_so_far = accumulate((program.score if program.scored else -math.inf for program in programs), max)
    axes: dict[str, list[float]] = {
        "minutes": [times.get(program.id, 0) / 60 for program in programs],
        "candidates": list(range(len(programs))),
        "tokens": payoff.spent_by_then(programs, expenses, payoff.tokens_of),
        "USD": payoff.spent_by_then(programs, expenses, lambda expense: expense.cost or 0),
    }
    source = best[0].source if best else ""
    scale = replace(judge[1], seed=0).digest if judge else status.task  # another seed only draws other cases
    return _Summary(name, status, settings, scale, source, list(best_so_far), axes)


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif isinstance(value, list):
            yield prefix + key, ", ".join(map(str, value))
        else:
            yield prefix + key, "" if value is None else str(value)


def _tile(run: _Summary) -> tuple[str, str, str]:
    status = run.status
    spent = f"{status.proposed:,} children in {status.seconds / 60:.1f} minutes"
    if status.tokens:
        spent += f", {status.tokens:,} tokens"
    if status.known_cost:
        spent += f", {format_cost(status.known_cost, bool(status.unpriced))}"
    if not status.best:
        return run.name, "none", f"No program has a score. {spent}."
    score, where = (status.best.holdout or status.best).score, "held out" if status.best.holdout else "in selection"
    return run.name, "no score" if score is None else format_score(score), f"#{status.best.id}, {where}. {spent}."


def _pictures(runs: list[_Summary]) -> Iterator[Picture]:
    caption = "The best score so far, in selection."
    yield Picture("By time", _chart(runs, "minutes"), caption)
    yield Picture("By candidates", _chart(runs, "candidates"), caption)
    if unpriced := dict.fromkeys(model for run in runs for model in run.status.unpriced):
        yield Picture(
            "By cost", _chart(runs, "tokens"), f"In tokens, since there is no price for {', '.join(unpriced)}."
        )
    elif any(run.status.tokens for run in runs):
        yield Picture(
            "By cost", _chart(runs, "USD" if any(run.status.known_cost for run in runs) else "tokens"), caption
        )

    keys = sorted({key for run in runs for key in run.settings})
    values = {key: [run.settings.get(key, "") for run in runs] for key in keys}
    rows = {key: each for key, each in values.items() if len(set(each)) > 1}
    html = render(OWN, "settings", names=[run.name for run in runs], rows=rows) if rows else ""
    yield Picture("Settings", html, "Those that differ." if rows else "They are all the same.", wide=True)

    first, *others = [run for run in runs if run.best_source] or runs[:1]
    for other in others:
        lines = list(_difference(first.best_source, other.best_source))
        caption = f"The best program of {other.name} (+) against that of {first.name} (\N{MINUS SIGN})."
        if not lines:
            caption += " Their texts are the same."
        elif len(lines) > _MOST_DIFF_LINES:
            caption += f" Only the first {_MOST_DIFF_LINES:,} lines are shown."
        html = render(OWN, "diff", lines=lines[:_MOST_DIFF_LINES]) if lines else ""
        yield Picture(f"Best of {other.name}", html, caption, asset(OWN, "code.css"), wide=True)


def _chart(runs: list[_Summary], axis: str) -> str:
    from matplotlib.ticker import MaxNLocator

    curves = {run.name: _steps(run.axes[axis], run.best_so_far) for run in runs}
    points = [point for curve in curves.values() for point in curve] or [(0, 0)]
    across = MaxNLocator(5, integer=axis == "candidates").tick_values(0, max(x for x, _ in points) or 1)
    low, high = min(y for _, y in points), max(y for _, y in points)
    margin = 0 if high > low else abs(high) / 10 or 1
    down = MaxNLocator(5).tick_values(low - margin, high + margin)
    return render(OWN, "curves", curves=curves, across=list(across), down=list(down), axis=axis)


def _steps(values: list[float], scores: list[float]) -> list[tuple[float, float]]:
    """Returns the points at which the best score rose, and the last point."""
    points = [(value, score) for value, score in zip(values, scores, strict=True) if score > -math.inf]
    return [point for at, point in enumerate(points) if not at or point[1] > points[at - 1][1]] + points[-1:]


def _difference(old: str, new: str) -> Iterator[tuple[str, str, str]]:
    """Yields the style, the mark and the text of each line of a diff."""
    before, after = old.splitlines(), new.splitlines()
    for group in SequenceMatcher(None, before, after, autojunk=False).get_grouped_opcodes(_CONTEXT_LINES):
        yield "", "\N{VERTICAL ELLIPSIS}", ""
        for kind, old_start, old_end, start, end in group:
            if kind == "equal":
                yield from (("", str(at + 1), after[at]) for at in range(start, end))
            else:
                yield from (("removed", "\N{MINUS SIGN}", line) for line in before[old_start:old_end])
                yield from (("added", "+", line) for line in after[start:end])
