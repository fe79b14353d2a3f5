"""Observers, which are told of a run's progress, and the one that shows it in a terminal."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar

from evolve.records import Program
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

    def note(self, text: str) -> None:
        """Receives a message for the user."""

    def spent(self, tokens: int, cost: float | None) -> None:
        """Receives the tokens and cost of a model's reply."""

    def finished(self, program: Program, improved: bool) -> None:
        """Receives a program that now has its result. `improved` tells whether it is the new best."""

    def concluded(self, summary: RenderableType) -> None:
        """Receives the task's closing summary."""


SILENT = Observer()


class TerminalObserver(Observer):
    """Prints a line for each new best program. A terminal also gets a live bar, and a log a periodic status line."""

    def __init__(self) -> None:
        self.run: Run | None = None
        self.summary: RenderableType | None = None
        self._evaluated = self._failed = self._tokens = self._streak = 0
        self._cost = 0.0
        self._best = self._failure = ""
        self._began = self._logged = time.monotonic()

    @contextmanager
    def watching(self, run: Run) -> Iterator[None]:
        status = run.status()
        self.run = run
        self._began = time.monotonic() - status.seconds
        self._evaluated = status.evaluated
        self._failed = status.failed
        self._tokens = status.tokens
        self._cost = status.cost or 0.0
        self._best = f"#{status.best.id} {status.best.message}" if status.best else ""
        with Live(console=err, get_renderable=self._render, transient=True, redirect_stdout=False):
            yield

    def note(self, text: str) -> None:
        say(text)

    def spent(self, tokens: int, cost: float | None) -> None:
        self._tokens += tokens
        self._cost += cost or 0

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
            change = _first_line(program.reasoning) or program.origin
            heading = plain(f"{self._clock()}  #{program.id:<4} ", "dim")
            heading += plain(format_score(program.score), "bold green")
            err.print(heading + plain(f"  {change}"), soft_wrap=True)
        if not err.is_terminal and time.monotonic() - self._logged > _LOG_SECONDS:
            self._logged = time.monotonic()
            say(f"{self._counts()}; best {self._best}")

    def concluded(self, summary: RenderableType) -> None:
        self.summary = summary

    def _render(self) -> RenderableType:
        assert self.run
        settings = self.run.settings
        shares = []
        if settings.minutes:
            shares.append((time.monotonic() - self._began) / 60 / settings.minutes)
        if settings.iterations:
            shares.append((self._evaluated + self._failed) / settings.iterations)
        lines = [plain(self._counts()), plain(f"best {self._best or 'is being measured'}", "bold")]
        if self._failure:
            lines.append(plain(f"last failure {self._failure}", "dim"))
        return Group(plain(""), ProgressBar(1, max(shares, default=0), width=60), plain(""), *lines)

    def _counts(self) -> str:
        spending = format_spending(self._tokens, self._cost)
        return f"{self._clock()}  {self._evaluated} evaluated, {self._failed} failed{spending}"

    def _clock(self) -> str:
        minutes, seconds = divmod(int(time.monotonic() - self._began), 60)
        return f"{minutes:2}:{seconds:02}"


def format_score(score: float) -> str:
    return f"{score:.4f}" if 1 <= abs(score) < 1e9 else f"{score:.6g}"


def format_spending(tokens: int, cost: float | None) -> str:
    return (f", {tokens:,} tokens" if tokens else "") + (f" costing {cost:,.4f}" if cost else "")


def _first_line(text: str) -> str:
    line = text.strip().partition("\n")[0]
    return line if len(line) <= 200 else f"{line[:199]}…"
