"""A game as the viewer shows it, and the scoresheet of one that is being played."""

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
        return {
            Reason.NONE_EMPTY: "The board is full",
            Reason.TWO_PASSES: "Neither side can move",
            Reason.TIME_LIMIT: f"{loser} ran out of time",
            Reason.ILLEGAL_LIMIT: f"{loser} gave no legal move",
        }[self.reason] + (f": {self.detail}" if self.detail else ".")


@dataclass(frozen=True)
class Record:
    """The moves are legal. Pairs are Black's and White's."""

    names: tuple[str, ...]
    size: int
    moves: tuple[T_SQUARE, ...]
    ending: Ending | None = None
    micros: tuple[int, ...] | None = None
    """The time used, if it is known."""

    @cached_property
    def positions(self) -> list[Position]:
        """The start, and the position after each move."""
        return list(accumulate(self.moves, Position.play, initial=Position.after(size=self.size)))

    def passed(self, ply: int) -> Player | None:
        """Who had to pass after so many moves."""
        position = self.positions[ply]
        return (
            ~position.player if ply and position.legal and position.player is self.positions[ply - 1].player else None
        )


class _Unanswered(Exception):
    """The game has come as far as the scoresheet goes."""


class _Script(Contestant):
    """Gives the answers that a side has given so far. The referee has one clock, so `handicap` makes up another."""

    def __init__(self, answers: Sequence[Answer], timed: bool, handicap: int) -> None:
        self._answers, self.timed, self._handicap = iter(answers), timed, handicap

    def start(self, position: Position, seed: int) -> None:
        """There is nothing to get ready."""

    def choose(self, position: Position, micros_left: tuple[int, int]) -> Answer:
        if (answer := next(self._answers, None)) is None:
            raise _Unanswered(position)
        handicap, self._handicap = self._handicap, 0
        return answer._replace(micros=answer.micros + handicap)


class Scoresheet:
    """Every answer so far. After each change the referee hears them all again, so only it knows the rules."""

    def __init__(
        self,
        start: Position,
        clock_ms: int,
        names: Sequence[str] = ("", ""),
        limits: Sequence[int | None] = (None, None),
    ) -> None:
        """`clock_ms` is a program's clock. `limits` are each side's own milliseconds, or None if it has no clock."""
        self._size, self._clock_ms, self._names, self.limits = start.rules.size, clock_ms, tuple(names), limits
        before = Record(self._names, self._size, start.moves).positions
        self._answers = [(position, Answer(square, 0)) for position, square in zip(before, start.moves, strict=False)]
        self._judge()

    def answer(self, answer: Answer) -> None:
        """For the side to move, which is asked again if the referee refuses it."""
        self._answers.append((self.position, answer))
        self._judge()

    def rewind(self, ply: int) -> None:
        """Back to so many moves, with the clocks as they then stood."""
        self._answers = [(position, answer) for position, answer in self._answers if len(position.moves) < ply]
        self._judge()

    @property
    def micros_left(self) -> tuple[int, int]:
        """A side with no clock seems to have a program's whole time."""
        black, white = (
            max(limit * 1000 - used, 0) if limit else self._clock_ms * 1000
            for limit, used in zip(self.limits, self.used, strict=True)
        )
        return black, white

    def _judge(self) -> None:
        given = [[answer for position, answer in self._answers if position.player is side] for side in Player]
        self.used = tuple(sum(answer.micros for answer in answers) for answers in given)
        black, white = (
            _Script(answers, limit is not None, (self._clock_ms - (limit or self._clock_ms)) * 1000)
            for answers, limit in zip(given, self.limits, strict=True)
        )
        try:
            outcome = play_game(black, white, size=self._size, clock_ms=self._clock_ms)
        except _Unanswered as waiting:
            self.position: Position = waiting.args[0]
            ending = None
        else:
            self.position, ending = outcome.position, Ending(outcome.winner, outcome.reason)
            if ending.forfeit:
                ending = ending._replace(detail=outcome.details[self.position.player.value])
        self.record = Record(self._names, self._size, self.position.moves, ending, self.used)
