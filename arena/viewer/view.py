"""The state that a window shows and the actions that it offers, shared by play and replay. It uses no pygame."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

from arena.viewer import transcripts
from arena.viewer.analysis import Analyser, Evaluation
from arena.viewer.game import Record
from evolve.api import Fault
from evolve.ui import say, show
from othello.notation import format_moves
from othello.position import Position
from othello.types import T_SQUARE, Player

PACE = 0.6
"""The shortest time between automatic moves, in seconds, so that a person can follow each."""
_NOTICE_SECONDS = 8
"""How long the notice of a saved game is shown. The notice of a failure stays until the next action."""


class Action(NamedTuple):
    label: str
    key: str
    run: Callable[[], object]
    enabled: bool = True
    active: bool = False


class Status(NamedTuple):
    headline: str
    detail: str = ""
    bad: bool = False


class Clock(NamedTuple):
    figure: str = ""
    caption: str = ""
    low: bool = False


def duration(micros: int) -> str:
    """Formats a time for a clock. It is rounded down, so that a clock never shows more time than there is."""
    minutes, seconds = divmod(micros // 1_000_000, 60)
    if minutes:
        return f"{minutes}:{seconds:02}"
    if seconds >= 10:
        decimals = 1
    elif seconds >= 1:
        decimals = 2
    else:
        decimals = 3
    fraction = f"{micros % 1_000_000:06}"[:decimals]
    return f"{seconds}.{fraction} s"


class GameView(ABC):
    """A game as the window sees it: its record, the move being shown, and the state of the hint and the evaluation."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.ply = len(record.moves)
        """The number of moves played in the position that is shown."""
        self.notice: Status | None = None
        """A message about the last action, which is shown until the next action."""
        self.evaluating = True
        self.hinting = False
        self.paused = False
        self.cursor: T_SQUARE | None = None
        """The legal square that the keyboard has chosen."""
        self._analyser = Analyser()
        self.workers = [self._analyser.worker]
        self._moved_at = self._saved_at = time.monotonic()

    @abstractmethod
    def actions(self) -> list[Action]:
        """Returns the actions that have a button, in the order of the buttons."""

    @abstractmethod
    def clock(self, side: Player) -> Clock: ...

    @abstractmethod
    def _advance(self) -> bool:
        """Moves the game forward if it can, and returns whether anything changed."""

    def click(self, square: T_SQUARE) -> None:  # noqa: B027 (only a game in play takes moves)
        """Handles a click on a square."""

    def can_pick(self, side: Player) -> bool:
        return False

    def pick(self, side: Player) -> None:  # noqa: B027
        """Handles a click on a player's card."""

    @property
    def playable(self) -> bool:
        """Returns whether a click on a legal square would play it."""
        return False

    @property
    def position(self) -> Position:
        return self.record.positions[self.ply]

    @property
    def at_end(self) -> bool:
        return self.ply == len(self.record.moves)

    @property
    def hint(self) -> T_SQUARE | None:
        evaluation = self.evaluation(self.ply)
        return evaluation.square if self.hinting and evaluation else None

    def evaluation(self, ply: int) -> Evaluation | None:
        return self._analyser.of(self.record.positions[ply])

    def status(self) -> Status:
        position, ending = self.position, self.record.ending
        if ending and self.at_end:
            most, least = sorted((discs.bit_count() for discs in position.discs), reverse=True)
            verdict = f"{ending.winner.name.title()} wins" if ending.winner else "Drawn"
            score = "by forfeit" if ending.forfeit else f"{most}\N{EN DASH}{least}"
            return Status(f"{verdict} {score}", ending.cause, ending.forfeit)
        passed = self.record.passed(self.ply)
        details = [f"{passed.name.title()} has no move, and passes."] if passed else []
        if self.hinting:
            source = "our search" if self.record.size == 8 else "the one-ply heuristic"
            details.append(f"Hint: {format_moves([self.hint])}, from {source}." if self.hint else "Looking for a hint.")
        return Status(self._turn_text(), " ".join(details) or self._progress_text())

    def update(self) -> bool:
        """Returns whether there is anything new to show."""
        changed = self._advance()
        if self.notice and not self.notice.bad and time.monotonic() - self._saved_at > _NOTICE_SECONDS:
            self.notice = None
            changed = True
        try:
            if self.evaluating or self.hinting:
                changed |= self._analyser.advance(self.position, self.record.positions if self.evaluating else [])
        except Fault as fault:
            self.evaluating = self.hinting = False
            self.notice = Status("There is no evaluation", str(fault), bad=True)
            return True
        return changed

    def go_to(self, ply: int) -> None:
        self.ply = min(max(ply, 0), len(self.record.moves))
        self._moved_at = time.monotonic()
        self.hinting = False
        self.cursor = None

    def navigation_actions(self) -> list[Action]:
        return [
            Action("Start", "home", lambda: self.go_to(0), self.ply > 0),
            Action("Back", "left", lambda: self.go_to(self.ply - 1), self.ply > 0),
            Action("Forward", "right", lambda: self.go_to(self.ply + 1), not self.at_end),
            Action("End", "end", lambda: self.go_to(len(self.record.moves)), not self.at_end),
        ]

    def cursor_actions(self) -> list[Action]:
        """Returns the actions for choosing and playing a square with the keyboard."""
        cursor = self.cursor or self.hint
        return [
            Action("Previous square", "up", lambda: self._move_cursor(-1), self.playable),
            Action("Next square", "down", lambda: self._move_cursor(1), self.playable),
            Action("Play the square", "return", lambda: self.click(cursor) if cursor else None, self.playable),
        ]

    def close(self) -> None:
        for worker in self.workers:
            worker.stop()
        for worker in self.workers:
            worker.join()

    def _common_actions(self) -> list[Action]:
        return [
            Action("Hint", "h", self._toggle_hint, enabled=bool(self.position.legal), active=self.hinting),
            Action("Evaluation", "e", self._toggle_evaluation, active=self.evaluating),
            Action("Save", "s", self._save),
        ]

    def _toggle_hint(self) -> None:
        self.hinting = not self.hinting

    def _toggle_evaluation(self) -> None:
        self.evaluating = not self.evaluating

    def _move_cursor(self, step: int) -> None:
        legal = self.position.legal_squares()
        if self.cursor:
            self.cursor = legal[(legal.index(self.cursor) + step) % len(legal)]
        else:
            self.cursor = legal[0] if step > 0 else legal[-1]

    def _turn_text(self) -> str:
        return f"{self.position.player.name.title()} to move"

    def _progress_text(self) -> str:
        if not self.at_end:
            return f"After move {self.ply} of {len(self.record.moves)}."
        return f"Move {self.ply + 1}, with {self.position.legal.bit_count()} to choose from."

    def _next_move_is_due(self) -> bool:
        return not self.paused and time.monotonic() - self._moved_at >= PACE

    def _save(self) -> None:
        """Saves the game to a file. The moves are printed too, so that a full disk loses nothing."""
        show(format_moves(self.record.moves))
        self._saved_at = time.monotonic()
        try:
            self.notice = Status("Saved", str(transcripts.save(self.record)))
        except OSError as error:
            cause = f"{transcripts.SAVED}: {error.strerror}. The moves are printed in the terminal."
            self.notice = Status("Not saved", cause, bad=True)
        say(f"{self.notice.headline}: {self.notice.detail}")
