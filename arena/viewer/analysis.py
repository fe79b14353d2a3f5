"""Computes the hint, the evaluation and the review in a background worker."""

from collections.abc import Iterable
from concurrent.futures import Future
from typing import Any, NamedTuple

from arena.play.registry import load_game
from arena.rules.record import Record
from arena.rules.values import Assessment, Moves, ReviewedMove
from arena.viewer.background import BackgroundWorker, die_when_stopped
from evolve.sandbox import Sandbox

# The searches are so short that none is ever cancelled.
QUICK_SECONDS = 0.02
"""The search time for each point of the graph."""
DEEP_SECONDS = 0.5
"""The search time for the position on the board."""


class Question(NamedTuple):
    """Asks for the position after some moves to be assessed or, if no time is given, for the last to be reviewed."""

    moves: Moves
    seconds: float | None = None


class _Start(NamedTuple):
    game: str
    size: int
    origin: str

    @classmethod
    def of(cls, record: Record) -> "_Start":
        return cls(record.game.name, record.size, record.origin)


class Analyser:
    """Answers questions one at a time, and remembers the answers for as long as the games begin alike."""

    def __init__(self) -> None:
        self.worker = BackgroundWorker()
        self._start: _Start | None = None
        self._answers: dict[Question, Any] = {}
        self._job: tuple[Question, Future[Any]] | None = None

    def assessment(self, record: Record, ply: int) -> Assessment | None:
        moves = record.moves[:ply]
        found: Assessment | None = self._answer(record, Question(moves, DEEP_SECONDS))
        return found or self._answer(record, Question(moves, QUICK_SECONDS))

    def review(self, record: Record, ply: int, move: Any) -> ReviewedMove | None:
        found: ReviewedMove | None = self._answer(record, Question((*record.moves[:ply], move)))
        return found

    def advance(self, record: Record, wanted: Iterable[Question]) -> bool:
        """Collects any answer that has come, and asks the first open question. Returns whether one had come."""
        finished, self._job = self._job, None
        if finished:
            question, future = finished
            if not future.done():
                self._job = finished
                return False
            self._answers[question] = future.result()
        if self._start != _Start.of(record):
            self._start, self._answers = _Start.of(record), {}
        for question in wanted:
            if question not in self._answers:
                self._job = question, self.worker.submit(_analyse, _Start.of(record), question)
                break
        return finished is not None

    @property
    def is_busy(self) -> bool:
        return self._job is not None

    def _answer(self, record: Record, question: Question) -> Any:
        return self._answers.get(question) if self._start == _Start.of(record) else None


def _analyse(sandbox: Sandbox, start: _Start, question: Question) -> Assessment | ReviewedMove:
    die_when_stopped()
    game = load_game(start.game)
    if question.seconds is None:
        return game.review_move(game.after(question.moves[:-1], start.size, start.origin), question.moves[-1])
    return game.assess(game.after(question.moves, start.size, start.origin), question.seconds)
