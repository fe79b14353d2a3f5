"""Builds a run's report from its database."""

import time
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from markupsafe import Markup

from evolve.project import is_project
from evolve.records import Expense, Picture, Program
from evolve.report import archive, front, payoff
from evolve.report.origins import evolved_text, origins
from evolve.report.page import OWN, asset, page, render
from evolve.search.history import History
from evolve.source.languages import PYTHON
from evolve.storage.run import BEST, Run, RunStatus, is_running
from evolve.system.files import save
from evolve.tasks.base import Task
from evolve.tasks.registry import load_task, registered
from evolve.ui.progress import format_cost, format_score

_SCRIPTS = ("data", "code", "canvas", "progress", "layout", "tree", "navigation", "search", "table", "details", "main")
_WATCH_SECONDS = 5


def write_report(run: Run, out: Path, *, rewritten_every: float | None = None) -> None:
    """Writes the report of a run to `out`. A page that is rewritten every so many seconds updates itself."""
    with run.store.snapshot():
        html = _report(run, rewritten_every)
    save(out, html)


def keep_current(run: Run, out: Path, say: Callable[[str], None]) -> None:
    """Rewrites the report for as long as the run is going, using at most a tenth of a core."""
    say(f"Keeping {out} current until the run ends. The page updates itself.")
    pause: float = _WATCH_SECONDS
    while is_running(run.path):
        began = time.monotonic()
        write_report(run, out, rewritten_every=pause)
        pause = max(_WATCH_SECONDS, 9 * (time.monotonic() - began))
        time.sleep(pause)


def _report(run: Run, rewritten_every: float | None) -> str:
    settings = run.settings
    status = run.status()
    programs = run.store.programs()
    # A folder task is not loaded: it has no pictures, and its folder may be gone.
    task = load_task(settings.task_name, settings.task_settings) if settings.task_name in registered() else None
    history = History(PYTHON)
    for program in programs:
        if program.result:
            history.add(program)
    pictures = _pictures(run, task, programs, history, status) if programs else [Picture("Nothing yet", "No programs.")]
    sources = ", ".join(settings.model.names) or "mutation"
    search = settings.search.selector
    subtitle = f"{run.path.resolve().name} · by {sources} · {search} search · seed {settings.seed}"
    return page(
        Path(settings.task_name).name, subtitle, pictures, list(_tiles(status)), rewritten_every=rewritten_every
    )


def _tiles(status: RunStatus) -> Iterator[tuple[str, str, str]]:
    """Yields the label, figure and note of each tile at the top of the page."""
    for label, standing in (("Best", status.best), ("Start", status.start)):
        if standing:
            measure = standing.holdout or standing
            where = "held out" if standing.holdout else "in selection"
            score = "no score" if measure.score is None else format_score(measure.score)
            yield f"{label}: #{standing.id}, {where}", score, measure.message
    if not status.best:
        yield "Best", "none", "No program has a score."
    counts = f"{status.evaluated:,} evaluated, {status.failed:,} failed, in {status.seconds / 60:.1f} minutes"
    yield "Children", f"{status.proposed:,}", counts
    if status.tokens:
        notes = (
            [format_cost(status.known_cost, bool(status.unpriced))]
            if status.cost is not None or status.known_cost
            else []
        )
        notes += [f"with no price for {', '.join(status.unpriced)}"] if status.unpriced else []
        yield "Tokens", f"{status.tokens:,}", ", ".join(notes)


def _pictures(
    run: Run, task: Task[Any] | None, programs: list[Program], history: History, status: RunStatus
) -> Iterator[Picture]:
    ancestry = history.ancestry(history.best)
    expenses = run.store.expenses()
    notable = {program.id for program in ancestry + history.champions}
    archived = sorted(programs, key=lambda program: (program.id not in notable, -program.id))
    data = {
        "nodes": _nodes(programs, run.store.times(), expenses),
        "ancestry": [program.id for program in ancestry],
        "origins": origins(ancestry),
        "evolved": evolved_text(ancestry) if history.best and is_project(history.best.source) else None,
        "milestones": _milestones(task, history) if task else [],
        "archived": [program.id for program in archived],
        "chunk": archive.CHUNK,
        "extension": next((path.suffix for path in run.path.glob(f"{BEST}.*")), ".py"),
        "holdout": {
            each.id: [each.holdout.score, each.holdout.message]
            for each in (status.start, status.best)
            if each and each.holdout
        },
    }
    chunks = map(Markup, archive.pack(archived, run))
    yield Picture(
        "Progress",
        render(OWN, "progress"),
        "Every candidate's score in selection, and the best so far. Failures are ticks along the bottom.",
        wide=True,
    )
    yield Picture(
        "Tree",
        render(OWN, "tree", data=data, chunks=chunks),
        "The best program's ancestry is gold, and childless programs form a ring around their parent. Drag to pan,"
        " pinch or use Ctrl and the wheel to zoom, and choose a program by a click or the arrow keys.",
        asset(OWN, "report.css") + asset(OWN, "code.css"),
        "\n".join(asset(OWN, f"{name}.js") for name in _SCRIPTS),
        wide=True,
    )
    if history.best:
        if task:
            yield from task.pictures(run)
        caption = "The best program. Each block names the ancestor that wrote it, and what that step gained."
        if is_project(history.best.source):
            caption += " Only the files that evolution changed are shown."
        yield Picture("Origins", Markup('<div id="origins" tabindex="0"></div>'), caption, wide=True)
    yield from front.pictures(run.settings.search.objectives, programs)
    if hints := run.store.hints():
        caption = "What the user told the models. A program's details name the hints that its prompt had."
        yield Picture("Hints", render(OWN, "hints", hints=hints, known={each.id for each in programs}), caption)
    if rates := payoff.rates(history):
        caption = "How often a child beat its parent in selection, by each random choice, with 95% intervals."
        top = max(rate.high for rows in rates.values() for rate in rows)
        yield Picture("What paid", render(OWN, "rates", rates=rates, top=top), caption, wide=True)
    if causes := payoff.causes(history):
        yield Picture("Failures", render(OWN, "failures", causes=causes), "By cause, each with its latest case.")
    if expenses:
        caption = "By model and purpose. Tokens in include the cached ones, and tokens out the thinking."
        yield Picture("Tokens", render(OWN, "bills", bills=payoff.bills(expenses)), caption, wide=True)


def _milestones(task: Task[Any], history: History) -> list[tuple[int, str]]:
    """Returns the ID and label of each best program that the task considers a milestone."""
    milestones = []
    for before, after in pairwise(history.champions):
        if before.result and after.result and (label := task.milestone(before.result, after.result)):
            milestones.append((after.id, label))
    return milestones


def _nodes(programs: list[Program], times: dict[int, float], expenses: list[Expense]) -> list[list[Any]]:
    """Returns a row for each program, in the order of their results, with the tokens the run had spent by then."""
    spent = payoff.spent_by_then(programs, expenses, payoff.tokens_of)
    return [
        [
            program.id,
            program.parent_id,
            program.result.status if program.result else "waiting",
            program.score if program.scored else None,
            round(times.get(program.id, 0), 2),
            tokens,
            program.inspiration_ids,
            program.draws,
        ]
        for program, tokens in zip(programs, spent, strict=True)
    ]
