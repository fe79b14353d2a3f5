"""The state that a window shows and the actions that it offers, shared by play and replay. It uses no pygame."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

from arena.play import sources
from arena.rules.game import AnyGame
from arena.rules.record import Record
from arena.rules.values import COLOURS, Assessment, Square
from arena.viewer.analysis import Analyser
from arena.viewer.pointing import Pointing
from evolve.api import Fault
from evolve.ui import say, show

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
        self.evaluating = record.game.can_assess
        self.hinting = False
        self.paused = False
        self.pointing = Pointing(record.game, self.position)
        self._analyser = Analyser()
        self.workers = [self._analyser.worker]
        self._moved_at = self._saved_at = time.monotonic()

    @abstractmethod
    def actions(self) -> list[Action]:
        """Returns the actions that have a button, in the order of the buttons."""

    @abstractmethod
    def clock(self, side: int) -> Clock: ...

    @abstractmethod
    def _advance(self) -> bool:
        """Moves the game forward if it can, and returns whether anything changed."""

    def make_move(self, move: Any) -> None:  # noqa: B027 (only a game in play takes moves)
        """Handles a legal move that the person has chosen."""

    def click(self, square: Square) -> None:
        if self.playable and (move := self.pointing.click(square)) is not None:
            self.make_move(move)

    def can_pick(self, side: int) -> bool:
        return False

    def pick(self, side: int) -> None:  # noqa: B027
        """Handles a click on a player's card."""

    @property
    def playable(self) -> bool:
        """Returns whether a click on a legal square would play it."""
        return False

    @property
    def upside_down(self) -> bool:
        return False

    @property
    def game(self) -> AnyGame:
        return self.record.game

    @property
    def position(self) -> Any:
        return self.record.positions[self.ply]

    @property
    def side_to_move(self) -> int:
        return self.game.turn(self.position)

    @property
    def at_end(self) -> bool:
        return self.ply == len(self.record.moves)

    @property
    def hint(self) -> Any:
        evaluation = self.evaluation(self.ply)
        return evaluation.move if self.hinting and evaluation else None

    def evaluation(self, ply: int) -> Assessment | None:
        return self._analyser.of(self.record, ply)

    def status(self) -> Status:
        ending = self.record.ending
        if ending and self.at_end:
            verdict = "Drawn" if ending.winner is None else f"{COLOURS[ending.winner].title()} wins"
            counts = sorted(self.game.drawing(self.position).counts or (), reverse=True)
            score = "by forfeit" if ending.forfeit else "\N{EN DASH}".join(map(str, counts))
            return Status(f"{verdict} {score}".strip(), self.record.cause, ending.forfeit)
        passed = self.record.passed(self.ply)
        details = [] if passed is None else [f"{COLOURS[passed].title()} has no move, and passes."]
        if self.hinting:
            found = self.evaluation(self.ply)
            hint = found and f"Hint: {self.game.move_name(self.position, found.move)}, from {found.source}."
            details.append(hint or "Looking for a hint.")
        return Status(self._turn_text(), " ".join(details) or self._progress_text())

    def update(self) -> bool:
        """Returns whether there is anything new to show."""
        changed = self._advance()
        if self.notice and not self.notice.bad and time.monotonic() - self._saved_at > _NOTICE_SECONDS:
            self.notice = None
            changed = True
        try:
            if self.evaluating or self.hinting:
                changed |= self._analyser.advance(self.record, self.ply, whole_game=self.evaluating)
        except Fault as fault:
            self.evaluating = self.hinting = False
            self.notice = Status("There is no evaluation", str(fault), bad=True)
            return True
        return changed

    def go_to(self, ply: int) -> None:
        self.ply = min(max(ply, 0), len(self.record.moves))
        self._moved_at = time.monotonic()
        self.hinting = False
        self.pointing = Pointing(self.game, self.position)

    def navigation_actions(self) -> list[Action]:
        return [
            Action("Start", "home", lambda: self.go_to(0), self.ply > 0),
            Action("Back", "left", lambda: self.go_to(self.ply - 1), self.ply > 0),
            Action("Forward", "right", lambda: self.go_to(self.ply + 1), not self.at_end),
            Action("End", "end", lambda: self.go_to(len(self.record.moves)), not self.at_end),
        ]

    def cursor_actions(self) -> list[Action]:
        """Returns the actions for choosing and playing a move with the keyboard."""
        pointing = self.pointing
        chosen = self.hint if pointing.cursor is None else pointing.cursor
        return [
            Action("Previous move", "up", lambda: pointing.move_cursor(-1), self.playable),
            Action("Next move", "down", lambda: pointing.move_cursor(1), self.playable),
            Action("Play the move", "return", lambda: self.make_move(chosen), self.playable and chosen is not None),
        ]

    def close(self) -> None:
        for worker in self.workers:
            worker.stop()
        for worker in self.workers:
            worker.join()

    def _common_actions(self) -> list[Action]:
        return [
            Action(
                "Hint", "h", self._toggle_hint, self.game.can_assess and bool(self.pointing.clicks), active=self.hinting
            ),
            Action("Evaluation", "e", self._toggle_evaluation, self.game.can_assess, active=self.evaluating),
            Action("Save", "s", self._save),
        ]

    def _toggle_hint(self) -> None:
        self.hinting = not self.hinting

    def _toggle_evaluation(self) -> None:
        self.evaluating = not self.evaluating

    def _turn_text(self) -> str:
        return f"{COLOURS[self.side_to_move].title()} to move"

    def _progress_text(self) -> str:
        number = self.game.move_number
        if not self.at_end:
            return f"After move {number(self.ply)} of {number(len(self.record.moves))}."
        return f"Move {number(self.ply + 1)}, with {len(self.pointing.clicks)} to choose from."

    def _next_move_is_due(self) -> bool:
        return not self.paused and time.monotonic() - self._moved_at >= PACE

    def _save(self) -> None:
        """Saves the game to a file. The moves are printed too, so that a full disk loses nothing."""
        show(self.game.format_moves(self.record.moves))
        self._saved_at = time.monotonic()
        try:
            self.notice = Status("Saved", str(sources.save(self.record)))
        except OSError as error:
            cause = f"{sources.SAVED}: {error.strerror}. The moves are printed in the terminal."
            self.notice = Status("Not saved", cause, bad=True)
        say(f"{self.notice.headline}: {self.notice.detail}")
