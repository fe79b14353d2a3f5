"""Watching a run as it goes."""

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
_WORRYING = 10


class Observer:
    """Told what happens in a run. This one says nothing."""

    @contextmanager
    def watching(self, run: Run) -> Iterator[None]:
        """Surrounds the search."""
        yield

    def note(self, text: str) -> None:
        """Something that the user should know."""

    def spent(self, tokens: int, cost: float | None) -> None:
        """A model has replied."""

    def finished(self, program: Program, improved: bool) -> None:
        """A program has its result."""

    def concluded(self, summary: RenderableType) -> None:
        """The task's closing summary."""


SILENT = Observer()


class TerminalObserver(Observer):
    """Each new best gets a line. Below them a terminal shows a live bar, and a log gets a line now and then."""

    def __init__(self) -> None:
        self.run: Run | None = None
        self.summary: RenderableType | None = None
        self._evaluated = self._failed = self._tokens = self._streak = 0
        self._cost = 0.0
        self._best = self._failure = ""
        self._origin = self._logged = time.monotonic()

    @contextmanager
    def watching(self, run: Run) -> Iterator[None]:
        status = run.status()
        self.run, self._origin = run, time.monotonic() - status.seconds
        self._evaluated, self._failed, self._tokens = status.evaluated, status.failed, status.tokens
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
            self._evaluated += scored
            self._failed += not scored
        if not scored:
            self._failure = f"#{program.id} {_first_line(program.result.message)}"
        self._streak = 0 if scored else self._streak + 1
        if self._streak == _WORRYING:
            say(f"The last {_WORRYING} children all failed. The latest: {self._failure}", "yellow")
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
        shares = [(time.monotonic() - self._origin) / 60 / settings.minutes] if settings.minutes else []
        shares += [(self._evaluated + self._failed) / settings.iterations] if settings.iterations else []
        lines = [plain(self._counts()), plain(f"best {self._best or 'is being measured'}", "bold")]
        lines += [plain(f"last failure {self._failure}", "dim")] if self._failure else []
        return Group(plain(""), ProgressBar(1, max(shares, default=0), width=60), plain(""), *lines)

    def _counts(self) -> str:
        spending = format_spending(self._tokens, self._cost)
        return f"{self._clock()}  {self._evaluated} evaluated, {self._failed} failed{spending}"

    def _clock(self) -> str:
        minutes, seconds = divmod(int(time.monotonic() - self._origin), 60)
        return f"{minutes:2}:{seconds:02}"


def format_score(score: float) -> str:
    return f"{score:.4f}" if 1 <= abs(score) < 1e9 else f"{score:.6g}"


def format_spending(tokens: int, cost: float | None) -> str:
    return (f", {tokens:,} tokens" if tokens else "") + (f" costing {cost:,.4f}" if cost else "")


def _first_line(text: str) -> str:
    line = text.strip().partition("\n")[0]
    return line if len(line) <= 200 else f"{line[:199]}…"
