"""What a window shows and what can be done in it, with no pygame: the part that play and replay share."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

from arena.viewer import transcripts
from arena.viewer.analysis import Analyst, Opinion
from arena.viewer.game import Record
from evolve.api import Fault
from evolve.ui import say, show
from othello.notation import format_moves
from othello.position import Position
from othello.types import T_SQUARE, Player

PACE = 0.6
"""The least seconds between moves that nobody clicked, so that each can be followed."""
_GOOD_NEWS_SECONDS = 8


class Action(NamedTuple):
    label: str
    key: str
    run: Callable[[], object]
    enabled: bool = True
    lit: bool = False


class Status(NamedTuple):
    headline: str
    detail: str = ""
    bad: bool = False


class Clock(NamedTuple):
    figure: str = ""
    caption: str = ""
    low: bool = False


def duration(micros: int) -> str:
    """Rounded down, so that a clock never shows more than there is."""
    minutes, seconds = divmod(micros // 1_000_000, 60)
    fraction = f"{micros % 1_000_000:06}"[: 1 + (seconds < 10) + (seconds < 1)]
    return f"{minutes}:{seconds:02}" if minutes else f"{seconds}.{fraction} s"


class Table(ABC):
    def __init__(self, record: Record) -> None:
        self.record, self.ply = record, len(record.moves)
        self.notice: Status | None = None
        """Word of the last action, until the next."""
        self.evaluating, self.hinting, self.paused = True, False, False
        self.aim: T_SQUARE | None = None
        """The legal square that the keyboard has chosen."""
        self._analyst = Analyst()
        self.lanes = [self._analyst.lane]
        self._moved_at = self._saved_at = time.monotonic()

    @abstractmethod
    def actions(self) -> list[Action]:
        """Those that have a button, in their order."""

    @abstractmethod
    def clock(self, side: Player) -> Clock: ...

    @abstractmethod
    def _advance(self) -> bool:
        """Let the game go on. Returns whether it did."""

    def click(self, square: T_SQUARE) -> None:  # noqa: B027 (only a game in play takes moves)
        """A click on the board."""

    def can_pick(self, side: Player) -> bool:
        return False

    def pick(self, side: Player) -> None:  # noqa: B027
        """A click on a player."""

    @property
    def playable(self) -> bool:
        """Whether a click on a legal square would play it."""
        return False

    @property
    def position(self) -> Position:
        return self.record.positions[self.ply]

    @property
    def at_end(self) -> bool:
        return self.ply == len(self.record.moves)

    @property
    def hint(self) -> T_SQUARE | None:
        return opinion.square if self.hinting and (opinion := self.opinion(self.ply)) else None

    def opinion(self, ply: int) -> Opinion | None:
        return self._analyst.of(self.record.positions[ply])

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
        return Status(self._turn(), " ".join(details) or self._whereabouts())

    def update(self) -> bool:
        """Returns whether there is anything new to show."""
        changed = self._advance()
        if self.notice and not self.notice.bad and time.monotonic() - self._saved_at > _GOOD_NEWS_SECONDS:
            self.notice, changed = None, True
        try:
            if self.evaluating or self.hinting:
                changed |= self._analyst.advance(self.position, self.record.positions if self.evaluating else [])
        except Fault as fault:
            self.evaluating = self.hinting = False
            self.notice = Status("There is no evaluation", str(fault), bad=True)
            return True
        return changed

    def go_to(self, ply: int) -> None:
        self.ply, self._moved_at = min(max(ply, 0), len(self.record.moves)), time.monotonic()
        self.hinting, self.aim = False, None

    def steps(self) -> list[Action]:
        return [
            Action("Start", "home", lambda: self.go_to(0), self.ply > 0),
            Action("Back", "left", lambda: self.go_to(self.ply - 1), self.ply > 0),
            Action("Forward", "right", lambda: self.go_to(self.ply + 1), not self.at_end),
            Action("End", "end", lambda: self.go_to(len(self.record.moves)), not self.at_end),
        ]

    def aims(self) -> list[Action]:
        """Playing without a mouse."""
        aim = self.aim or self.hint
        return [
            Action("Previous square", "up", lambda: self._move_aim(-1), self.playable),
            Action("Next square", "down", lambda: self._move_aim(1), self.playable),
            Action("Play the square", "return", lambda: self.click(aim) if aim else None, self.playable),
        ]

    def close(self) -> None:
        for lane in self.lanes:
            lane.stop()
        for lane in self.lanes:
            lane.join()

    def _common_actions(self) -> list[Action]:
        hinting, evaluating = self.hinting, self.evaluating
        return [
            Action("Hint", "h", lambda: setattr(self, "hinting", not hinting), bool(self.position.legal), hinting),
            Action("Evaluation", "e", lambda: setattr(self, "evaluating", not evaluating), lit=evaluating),
            Action("Save", "s", self._save),
        ]

    def _move_aim(self, step: int) -> None:
        legal = self.position.legal_squares()
        self.aim = legal[(legal.index(self.aim) + step) % len(legal) if self.aim else min(step, 0)]

    def _turn(self) -> str:
        return f"{self.position.player.name.title()} to move"

    def _whereabouts(self) -> str:
        if not self.at_end:
            return f"After move {self.ply} of {len(self.record.moves)}."
        return f"Move {self.ply + 1}, with {self.position.legal.bit_count()} to choose from."

    def _rested(self) -> bool:
        return not self.paused and time.monotonic() - self._moved_at >= PACE

    def _save(self) -> None:
        """The moves go to the terminal too, so that a full disk loses nothing."""
        show(format_moves(self.record.moves))
        self._saved_at = time.monotonic()
        try:
            self.notice = Status("Saved", str(transcripts.save(self.record)))
        except OSError as error:
            cause = f"{transcripts.SAVED}: {error.strerror}. The moves are printed in the terminal."
            self.notice = Status("Not saved", cause, bad=True)
        say(f"{self.notice.headline}: {self.notice.detail}")
