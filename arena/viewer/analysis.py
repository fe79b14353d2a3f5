"""Computes the hint and the evaluation in a background worker."""

from concurrent.futures import Future
from typing import Any, NamedTuple

from arena.play.registry import load_game
from arena.rules.record import Record
from arena.rules.values import Assessment, Moves
from arena.viewer.background import BackgroundWorker, die_when_stopped
from evolve.sandbox import Sandbox

# Both searches are so short that neither is ever cancelled.
_QUICK_SECONDS = 0.02
"""The search time for each point of the graph."""
_DEEP_SECONDS = 0.5
"""The search time for the position on the board."""


class _Job(NamedTuple):
    moves: Moves
    seconds: float
    future: Future[Assessment]


class Analyser:
    """Evaluates the positions of a game one at a time, and remembers the results."""

    def __init__(self) -> None:
        self.worker = BackgroundWorker()
        self._board = ("", 0)
        """The game and the size that the results are for."""
        self._known: dict[Moves, tuple[Assessment, float]] = {}
        """Each result, and the seconds that were spent on it."""
        self._job: _Job | None = None

    def of(self, record: Record, ply: int) -> Assessment | None:
        known = self._known.get(record.moves[:ply]) if self._board == (record.game.name, record.size) else None
        return known[0] if known else None

    def advance(self, record: Record, shown: int, whole_game: bool) -> bool:
        """Collects a finished evaluation, and starts the most urgent one left. Returns whether it collected one."""
        finished = self._job
        if finished:
            if not finished.future.done():
                return False
            self._known[finished.moves] = finished.future.result(), finished.seconds
        if self._board != (record.game.name, record.size):
            self._board, self._known = (record.game.name, record.size), {}
        others = range(len(record.moves), -1, -1) if whole_game else ()
        wanted = [*((ply, _QUICK_SECONDS) for ply in (shown, *others)), (shown, _DEEP_SECONDS)]
        self._job = self._start_next([(record.moves[:ply], seconds) for ply, seconds in wanted])
        return finished is not None

    def _start_next(self, wanted: list[tuple[Moves, float]]) -> _Job | None:
        for moves, seconds in wanted:
            known, spent = self._known.get(moves, (None, 0))
            if known is None or (not known.settled and spent < seconds):
                return _Job(moves, seconds, self.worker.submit(_assess, *self._board, moves, seconds))
        return None


def _assess(sandbox: Sandbox, game_name: str, size: int, moves: Any, seconds: float) -> Assessment:
    die_when_stopped()
    game = load_game(game_name)
    return game.assess(game.after(moves, size), seconds)
