"""Computes the hint and the evaluation in a background worker."""

from concurrent.futures import Future
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from arena.viewer.background import BackgroundWorker, die_when_stopped
from evolve.sandbox import Sandbox
from othello.openings import Opening
from othello.position import Position
from othello.types import T_SQUARE, Player

if TYPE_CHECKING:  # only the worker loads the compiled search
    from engines.searcher import TreeSearch

# Both searches are so short that neither is ever cancelled.
_QUICK_SECONDS = 0.02
"""The search time for each point of the graph."""
_DEEP_SECONDS = 0.5
"""The search time for the position on the board."""


class Evaluation(NamedTuple):
    square: T_SQUARE | None
    """The best move found, or None if the game is over."""
    lead: float
    """Black's expected lead, in discs."""
    basis: str
    """How the lead was found, as in `depth 9` or `exact`."""
    settled: bool
    """Whether more time would change nothing."""


class _Job(NamedTuple):
    position: Position
    seconds: float
    future: Future[Evaluation]


class Analyser:
    """Evaluates the positions of a game one at a time, and remembers the results."""

    def __init__(self) -> None:
        self.worker = BackgroundWorker()
        self._evaluations: dict[Position, Evaluation] = {}
        self._seconds_spent: dict[Position, float] = {}
        self._job: _Job | None = None

    def of(self, position: Position) -> Evaluation | None:
        return self._evaluations.get(position)

    def advance(self, shown: Position, game: list[Position]) -> bool:
        """Collects a finished evaluation, and starts the most urgent one left. Returns whether it collected one."""
        finished = self._job
        if finished:
            if not finished.future.done():
                return False
            self._evaluations[finished.position] = finished.future.result()
            self._seconds_spent[finished.position] = finished.seconds
        self._job = self._start_next(shown, game)
        return finished is not None

    def _start_next(self, shown: Position, game: list[Position]) -> _Job | None:
        wanted = [(position, _QUICK_SECONDS) for position in (shown, *reversed(game))]
        wanted.append((shown, _DEEP_SECONDS))
        for position, seconds in wanted:
            known = self.of(position)
            if known is None or (not known.settled and self._seconds_spent[position] < seconds):
                future = self.worker.submit(_assess, position.moves, position.rules.size, seconds)
                return _Job(position, seconds, future)
        return None


@cache
def _searcher() -> "TreeSearch":
    from engines.network import shipped_search

    return shipped_search()


def _assess(sandbox: Sandbox, moves: Opening, size: int, seconds: float) -> Evaluation:
    die_when_stopped()
    position = Position.after(moves, size)
    if not position.legal:
        return Evaluation(None, position.final_margin, "final", True)
    if size != 8:
        from engines.programs import heuristic

        black, white = (discs.bit_count() for discs in position.discs)
        return Evaluation(
            heuristic.ai(position.board(), position.player, (0, 0)), black - white, "disc count only", True
        )
    from engines.memory import DISC

    *_, line = _searcher().deepen(position.me, position.opp, seconds)
    lead = (line.value if position.player is Player.BLACK else -line.value) / DISC
    return Evaluation(line.square, lead, "exact" if line.exact else f"depth {line.depth}", line.exact)
