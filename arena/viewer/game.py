"""The viewer's two forms of a game: a fixed `Record` to show, and a `LiveGame` that is still being played."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from othello.position import Position
from othello.referee import Answer, Contestant, play_game
from othello.types import T_SQUARE, Player, Reason


class Ending(NamedTuple):
    winner: Player | None
    reason: Reason
    detail: str = ""
    """What the loser of a forfeit did."""

    @property
    def forfeit(self) -> bool:
        return self.reason in (Reason.TIME_LIMIT, Reason.ILLEGAL_LIMIT)

    @property
    def cause(self) -> str:
        loser = (~self.winner).name.title() if self.winner else "A side"
        cause = {
            Reason.NONE_EMPTY: "The board is full",
            Reason.TWO_PASSES: "Neither side can move",
            Reason.TIME_LIMIT: f"{loser} ran out of time",
            Reason.ILLEGAL_LIMIT: f"{loser} gave no legal move",
        }[self.reason]
        return f"{cause}: {self.detail}" if self.detail else f"{cause}."


@dataclass(frozen=True)
class Record:
    """A game of legal moves, finished or not. `names` and `micros` hold Black's value and then White's."""

    names: tuple[str, ...]
    size: int
    moves: tuple[T_SQUARE, ...]
    ending: Ending | None = None
    micros: tuple[int, ...] | None = None
    """The time used, if it is known."""

    @cached_property
    def positions(self) -> list[Position]:
        """Returns the starting position, and the position after each move."""
        return list(accumulate(self.moves, Position.play, initial=Position.after(size=self.size)))

    def passed(self, ply: int) -> Player | None:
        """Returns the side that had to pass after `ply` moves, if one did."""
        position = self.positions[ply]
        if ply and position.legal and position.player is self.positions[ply - 1].player:
            return ~position.player
        return None


class _Unanswered(Exception):
    """The referee asked for a move that has not been made yet. The argument is the position."""


class _ScriptedContestant(Contestant):
    """Repeats to the referee the answers that one side has given so far.

    The referee gives both sides the same time. To give this side a different limit, the difference in microseconds,
    `handicap`, is added to the time of its first answer.
    """

    def __init__(self, answers: Sequence[Answer], timed: bool, handicap: int) -> None:
        self._answers = iter(answers)
        self._handicap = handicap
        self.timed = timed

    def start(self, position: Position, seed: int) -> None:
        """Does nothing, since there is nothing to prepare."""

    def choose(self, position: Position, micros_left: tuple[int, int]) -> Answer:
        answer = next(self._answers, None)
        if answer is None:
            raise _Unanswered(position)
        micros = answer.micros + self._handicap
        self._handicap = 0
        return answer._replace(micros=micros)


class LiveGame:
    """A game in progress, kept as the list of every answer so far.

    After each change the referee replays all the answers, so the viewer needs no copy of the rules.
    """

    def __init__(
        self,
        start: Position,
        clock_ms: int,
        names: Sequence[str] = ("", ""),
        limits: Sequence[int | None] = (None, None),
    ) -> None:
        """`clock_ms` is a program's clock. `limits` are each side's own milliseconds, or None if it has no clock."""
        self.limits = limits
        self._size = start.rules.size
        self._clock_ms = clock_ms
        self._names = tuple(names)
        before = Record(self._names, self._size, start.moves).positions
        self._answers = [(position, Answer(square, 0)) for position, square in zip(before, start.moves, strict=False)]
        self._replay()

    def answer(self, answer: Answer) -> None:
        """Adds an answer of the side to move. If the referee refuses it, that side is still to move."""
        self._answers.append((self.position, answer))
        self._replay()

    def rewind(self, ply: int) -> None:
        """Takes the game back to `ply` moves, with the clocks as they stood then."""
        self._answers = [(position, answer) for position, answer in self._answers if len(position.moves) < ply]
        self._replay()

    @property
    def micros_left(self) -> tuple[int, int]:
        """Returns each side's time left. A side with no clock is shown as having a program's whole time."""
        black, white = (
            max(limit * 1000 - used, 0) if limit else self._clock_ms * 1000
            for limit, used in zip(self.limits, self.used, strict=True)
        )
        return black, white

    def _replay(self) -> None:
        """Has the referee replay every answer, and sets `used`, `position` and `record` from the outcome."""
        given = [[answer for position, answer in self._answers if position.player is side] for side in Player]
        self.used = tuple(sum(answer.micros for answer in answers) for answers in given)
        black, white = (
            _ScriptedContestant(answers, limit is not None, (self._clock_ms - (limit or self._clock_ms)) * 1000)
            for answers, limit in zip(given, self.limits, strict=True)
        )
        try:
            outcome = play_game(black, white, size=self._size, clock_ms=self._clock_ms)
        except _Unanswered as waiting:
            self.position: Position = waiting.args[0]
            ending = None
        else:
            self.position = outcome.position
            ending = Ending(outcome.winner, outcome.reason)
            if ending.forfeit:
                ending = ending._replace(detail=outcome.details[self.position.player.value])
        self.record = Record(self._names, self._size, self.position.moves, ending, self.used)
