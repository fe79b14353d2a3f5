"""The hint and the evaluation, from a worker of their own."""

from concurrent.futures import Future
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from arena.viewer.background import Lane, die_when_stopped
from evolve.sandbox import Sandbox
from othello.openings import Opening
from othello.position import Position
from othello.types import T_SQUARE, Player

if TYPE_CHECKING:
    from engines.search import Searcher

_GLANCE, _LOOK = 0.02, 0.5
"""Seconds for each point of the graph, and for the position on the board. Short, so that none is ever cancelled."""


class Opinion(NamedTuple):
    square: T_SQUARE | None
    lead: float
    """Black's, in discs."""
    basis: str
    settled: bool
    """Whether more time would change nothing."""


class Analyst:
    def __init__(self) -> None:
        self.lane = Lane()
        self._known: dict[Position, tuple[float, Opinion]] = {}
        self._job: tuple[Position, float, Future[Opinion]] | None = None

    def of(self, position: Position) -> Opinion | None:
        return self._known[position][1] if position in self._known else None

    def advance(self, shown: Position, game: list[Position]) -> bool:
        """Collect an opinion, and ask for the one that is most wanted. Returns whether there is a new one."""
        if self._job and not self._job[2].done():
            return False
        if job := self._job:
            self._known[job[0]] = job[1], job[2].result()
        wanted = [(shown, _GLANCE), *((position, _GLANCE) for position in reversed(game)), (shown, _LOOK)]
        self._job = None
        for position, seconds in wanted:
            spent, opinion = self._known.get(position, (0, None))
            if spent < seconds and not (opinion and opinion.settled):
                self._job = position, seconds, self.lane.submit(_assess, position.moves, position.rules.size, seconds)
                break
        return job is not None


@cache
def _searcher() -> "Searcher":
    from engines.search import Searcher

    return Searcher()


def _assess(sandbox: Sandbox, moves: Opening, size: int, seconds: float) -> Opinion:
    die_when_stopped()
    position = Position.after(moves, size)
    if not position.legal:
        return Opinion(None, position.final_margin, "final", True)
    if size != 8:
        from engines.programs import heuristic

        black, white = (discs.bit_count() for discs in position.discs)
        return Opinion(heuristic.ai(position.board(), position.player, (0, 0)), black - white, "disc count only", True)
    from engines.patterns import DISC

    *_, line = _searcher().deepen(position.me, position.opp, seconds)
    lead = (line.value if position.player is Player.BLACK else -line.value) / DISC
    return Opinion(line.square, lead, "exact" if line.exact else f"depth {line.depth}", line.exact)
