"""Observers, which are told of a run's progress, and the one that shows it in a terminal."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar

from evolve.intervals import score_interval
from evolve.records import Program, Result
from evolve.storage.run import Run
from evolve.ui.terminal import err, plain, say

_LOG_SECONDS = 30
_FAILURES_BEFORE_WARNING = 10


class Observer:
    """Receives the events of a run. This base class ignores them all."""

    @contextmanager
    def watching(self, run: Run) -> Iterator[None]:
        """A context that is entered when the search begins, and left when it ends."""
        yield

    @contextmanager
    def working_on(self, activity: str) -> Iterator[None]:
        """A context around long work outside the search. `activity` is a phrase such as "Measuring the best"."""
        self.note(f"{activity}.")
        yield

    def note(self, text: str) -> None:
        """Receives a message for the user."""

    def spent(self, tokens: int, cost: float | None) -> None:
        """Receives the tokens and cost of a model's reply."""

    def tried(self, result: Result) -> None:
        """Receives the result of a trial evaluation."""

    def finished(self, program: Program, improved: bool) -> None:
        """Receives a program that now has its result. `improved` tells whether it is the new best."""

    def concluded(self, summary: RenderableType) -> None:
        """Receives the task's closing summary."""


SILENT = Observer()


class TerminalObserver(Observer):
    """Prints a line for each new best program, and for each child of a model.

    A terminal also gets a live display, and a log a periodic status line.
    """

    def __init__(self) -> None:
        self.run: Run | None = None
        self.summary: RenderableType | None = None
        self._evaluated = self._failed = self._trials = self._tokens = self._streak = 0
        self._cost, self._cost_is_partial = 0.0, False
        self._best = self._failure = ""
        self._began = time.monotonic()

    @contextmanager
    def watching(self, run: Run) -> Iterator[None]:
        status = run.status()
        self.run = run
        self._began = time.monotonic() - status.seconds
        self._evaluated = status.evaluated
        self._failed = status.failed
        self._trials = status.trials
        self._tokens = status.tokens
        self._cost, self._cost_is_partial = status.known_cost, bool(status.unpriced)
        self._best = f"#{status.best.id} {status.best.message}" if status.best else ""
        with _showing(self._render, lambda: f"{self._counts()}; best {self._best or 'is being measured'}"):
            yield

    @contextmanager
    def working_on(self, activity: str) -> Iterator[None]:
        with super().working_on(activity), showing_time(activity):
            yield

    def note(self, text: str) -> None:
        say(text)

    def spent(self, tokens: int, cost: float | None) -> None:
        self._tokens += tokens
        self._cost += cost or 0
        self._cost_is_partial |= cost is None and tokens > 0

    def tried(self, result: Result) -> None:
        self._trials += 1

    def finished(self, program: Program, improved: bool) -> None:
        assert program.result
        scored = program.scored
        if program.origin != "start":
            if scored:
                self._evaluated += 1
            else:
                self._failed += 1
        if scored:
            self._streak = 0
        else:
            self._streak += 1
            self._failure = f"#{program.id} {_first_line(program.result.message)}"
        if self._streak == _FAILURES_BEFORE_WARNING:
            say(f"The last {_FAILURES_BEFORE_WARNING} children all failed. The latest: {self._failure}", "yellow")
        if improved:
            self._best = f"#{program.id} {program.result.message}"
        if improved or program.is_by_a_model:
            self._print_result(program, improved)

    def concluded(self, summary: RenderableType) -> None:
        self.summary = summary

    def _print_result(self, program: Program, improved: bool) -> None:
        assert program.result
        line = plain(f"{self._clock()}  #{program.id:<4} ", "dim")
        if program.scored:
            score = format_score_with_interval(program.score, program.result.metrics)
            line += plain(score, "bold green" if improved else "")
            if improved and program.is_by_a_model:  # a log has no colours to tell it from the other children
                line += plain("  new best", "green")
            line += plain(f"  {_first_line(program.reasoning) or program.origin}")
        else:
            line += plain(program.result.status, "red")
            line += plain(f"  {_first_line(program.result.message)}")
        err.print(line, soft_wrap=True)

    def _render(self) -> RenderableType:
        assert self.run
        settings = self.run.settings
        shares = []
        if settings.minutes:
            shares.append((time.monotonic() - self._began) / 60 / settings.minutes)
        if settings.iterations:
            shares.append((self._evaluated + self._failed + self._trials) / settings.iterations)
        lines = [plain(self._counts()), plain(f"best {self._best or 'is being measured'}", "bold")]
        if self._failure:
            lines.append(plain(f"last failure {self._failure}", "dim"))
        return Group(plain(""), ProgressBar(1, max(shares, default=0), width=60), plain(""), *lines)

    def _counts(self) -> str:
        spending = format_spending(self._tokens, self._cost, self._cost_is_partial)
        trials = f", {self._trials} trials" if self._trials else ""
        return f"{self._clock()}  {self._evaluated} evaluated, {self._failed} failed{trials}{spending}"

    def _clock(self) -> str:
        return _time_since(self._began)


@contextmanager
def showing_time(activity: str) -> Iterator[None]:
    """Shows how long an activity has taken, for as long as it goes on."""
    began = time.monotonic()

    def line() -> str:
        return f"{activity}: {_time_since(began).strip()} so far"

    with _showing(lambda: plain(line(), "dim"), line):
        yield


@contextmanager
def _showing(render: Callable[[], RenderableType], log_line: Callable[[], str]) -> Iterator[None]:
    """Keeps `render()` current in a terminal. A log gets `log_line()` at intervals instead, whatever else happens."""
    if err.is_terminal:
        with Live(console=err, get_renderable=render, transient=True, redirect_stdout=False):
            yield
        return
    done = threading.Event()

    def log() -> None:
        while not done.wait(_LOG_SECONDS):
            say(log_line())

    logger = threading.Thread(target=log, daemon=True)
    logger.start()
    try:
        yield
    finally:
        done.set()
        logger.join()


def _time_since(began: float) -> str:
    minutes, seconds = divmod(int(time.monotonic() - began), 60)
    return f"{minutes:2}:{seconds:02}"


def format_score(score: float) -> str:
    return f"{score:.4f}" if 1 <= abs(score) < 1e9 else f"{score:.6g}"


def format_score_with_interval(score: float, metrics: Mapping[str, Any]) -> str:
    """An interval that is ten or more wide leaves no meaning to decimals, so it is shown in whole numbers."""
    if not (interval := score_interval(metrics)):
        return format_score(score)
    low, high = interval
    show = "{:.0f}".format if 10 <= high - low < 1e9 else format_score
    return f"{show(score)} ({show(low)} to {show(high)})"


def format_spending(tokens: int, cost: float | None, is_partial: bool = False) -> str:
    return (f", {tokens:,} tokens" if tokens else "") + (f" {format_cost(cost, is_partial)}" if cost else "")


def format_cost(cost: float, is_partial: bool) -> str:
    return f"costing {'at least ' if is_partial else ''}{cost:,.4f} USD"


def _first_line(text: str) -> str:
    line = text.strip().partition("\n")[0]
    return line if len(line) <= 200 else f"{line[:199]}…"
