"""A game that goes on one answer at a time, as in the viewer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from arena.play.referee import play_game
from arena.rules.contestants import Answer, Contestant
from arena.rules.record import Record
from arena.rules.values import SIDES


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

    def start(self, position: Any, seed: int) -> None:
        """Does nothing, since there is nothing to prepare."""

    def choose(self, position: Any, micros_left: tuple[int, int]) -> Answer:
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
        start: Record,
        clock_ms: int,
        names: Sequence[str] = ("", ""),
        limits: Sequence[int | None] = (None, None),
    ) -> None:
        """`clock_ms` is a program's clock. `limits` are each side's own milliseconds, or None if it has no clock."""
        self.limits = limits
        self._game, self._clock_ms = start.game, clock_ms
        self._empty = Record(start.game, tuple(names), start.size, (), origin=start.origin)
        self._answers = [
            (position, Answer(move, 0)) for position, move in zip(start.positions, start.moves, strict=False)
        ]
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
        given = [[answer for at, answer in self._answers if self._game.turn(at) == side] for side in SIDES]
        self.used = tuple(sum(answer.micros for answer in answers) for answers in given)
        black, white = (
            _ScriptedContestant(answers, limit is not None, (self._clock_ms - (limit or self._clock_ms)) * 1000)
            for answers, limit in zip(given, self.limits, strict=True)
        )
        try:
            outcome = play_game(
                self._game, black, white, size=self._empty.size, clock_ms=self._clock_ms, origin=self._empty.origin
            )
        except _Unanswered as waiting:
            self.position, ending = waiting.args[0], None
        else:
            self.position, ending = outcome.position, outcome.ending
        self.record = replace(self._empty, moves=self.position.moves, ending=ending, micros=self.used)
