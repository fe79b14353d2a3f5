"""Watching a run as it goes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar

from evolve.records import Program
from evolve.run import Run
from evolve.terminal import err, plain, say

_LOG_SECONDS = 30


class Observer:
    """Told what happens in a run. This one says nothing."""

    @contextmanager
    def watching(self, run: Run) -> Iterator[None]:
        """Surrounds the search."""
        yield

    def note(self, text: str) -> None:
        """Something that the user should know."""

    def spent(self, tokens: int) -> None:
        """A model has replied."""

    def finished(self, program: Program, improved: bool) -> None:
        """A program has its result."""

    def concluded(self, summary: RenderableType) -> None:
        """The task's closing summary."""


class TerminalObserver(Observer):
    """Each new best gets a line. Below them a terminal shows a live bar, and a log gets a line now and then."""

    def __init__(self) -> None:
        self.run: Run | None = None
        self.summary: RenderableType | None = None
        self._evaluated = self._failed = self._tokens = 0
        self._best = self._failure = ""
        self._origin = self._logged = time.monotonic()

    @contextmanager
    def watching(self, run: Run) -> Iterator[None]:
        status = run.status()
        self.run, self._origin = run, time.monotonic() - status.seconds
        self._evaluated, self._failed, self._tokens = status.evaluated, status.failed, status.tokens
        self._best = f"#{status.best.id} {status.best.message}" if status.best else ""
        with Live(console=err, get_renderable=self._render, transient=True, redirect_stdout=False):
            yield

    def note(self, text: str) -> None:
        say(text)

    def spent(self, tokens: int) -> None:
        self._tokens += tokens

    def finished(self, program: Program, improved: bool) -> None:
        assert program.result
        scored = program.result.status == "ok"
        if program.origin != "start":
            self._evaluated += scored
            self._failed += not scored
        if not scored:
            self._failure = f"#{program.id} {_first_line(program.result.message)}"
        if improved:
            self._best = f"#{program.id} {program.result.message}"
            change = _first_line(program.reasoning) or program.origin
            heading = plain(f"{self._clock()}  #{program.id:<4} ", "dim") + plain(f"{program.score:.4f}", "bold green")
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
        tokens = f", {self._tokens:,} tokens" if self._tokens else ""
        return f"{self._clock()}  {self._evaluated} evaluated, {self._failed} failed{tokens}"

    def _clock(self) -> str:
        minutes, seconds = divmod(int(time.monotonic() - self._origin), 60)
        return f"{minutes:2}:{seconds:02}"


def _first_line(text: str) -> str:
    line = text.strip().partition("\n")[0]
    return line if len(line) <= 200 else f"{line[:199]}…"
