"""The tree search as a program uses it: iterative deepening against a deadline, and exact solving.

It holds no evaluation of its own, and imports none.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from numba import cfunc

from engines import memory as mem
from engines import tree
from engines.memory import DISC, EXACT, INFINITY
from engines.native import Array, Pointer
from othello.bitboard import count, legal_moves, lowest, square_of
from othello.types import T_SQUARE

_AGES = 1 << 17
_NEVER = 1 << 62


def scorer(function: Callable[[Pointer, int, int], int]) -> Any:
    """Compile `function(weights, me, opp)`, which says what a position is worth to `me`, for a search."""
    return cfunc(tree.SCORER, cache=True, error_model="numpy")(function)


@dataclass(frozen=True)
class Style:
    """The settings by which a search prunes and orders its moves. Spreads, costs and windows are in discs."""

    confidence: float = 1.2
    """ProbCut trusts a shallow value that is this many spreads outside the window."""
    spread: float = 0.3
    spread_per_ply: float = 0.2
    spread_per_disc: float = 0.06
    """These three add up to a spread: the typical difference between a deep value and a shallow one.

    It grows with the plies between the two searches, and as the board fills.
    """
    standing_plies: int = 0
    standing: float = 0.85
    """Within `standing_plies` of the leaves, a position is pruned if its own score is far outside the window.

    The distance needed is `standing` spreads, and 3/16 of a spread more for each ply.
    """
    reduction: float = 0
    reduction_behind: float = 0
    """Unless `reduction` is 0, a move is first searched shallower by that times ln(depth) ln(its place in the order)
    plies, and by `reduction_behind` for each spread that its own score falls short."""
    reply_cost: float = 0.5
    """In move ordering, a move loses this much for each reply that it leaves the opponent."""
    window: float = 1.5
    """Each search first looks this far to either side of the last one's value."""
    leap: int = 11
    """Once the depth is within this many plies of the end of the game, the next search goes to the end."""


class Line(NamedTuple):
    """The result of a search: the best move, its value, and the depth that found it."""

    square: T_SQUARE
    value: int
    """The value for the side to move, where `DISC` is one disc."""
    depth: int
    exact: bool = False


class TreeSearch:
    """A search that keeps its transposition table between calls. The side to move must have a legal move."""

    def __init__(self, score: Any, weights: Array, style: Style | None = None, megabytes: float = 32) -> None:
        """`score` is a `scorer`, which is given `weights`."""
        self.style = style = style or Style()
        # The memory holds only the addresses of these two, so they are kept alive here.
        self._score = score
        self._weights = weights
        self.memory = memory = mem.allocate(megabytes)
        self.address: int = memory.ctypes.data
        memory[mem.SEARCH] = tree.node.address
        memory[mem.SCORER] = score.address
        memory[mem.WEIGHTS] = self._weights.ctypes.data
        memory[mem.CONFIDENCE] = EXACT
        memory[mem.DEADLINE] = _NEVER
        memory[mem.MOBILITY_ORDER] = style.reply_cost * DISC
        memory[mem.STANDING_PLIES] = style.standing_plies
        memory[mem.STANDING] = 16 * style.standing
        memory[mem.REDUCTION] = 256 * style.reduction
        memory[mem.REDUCTION_BEHIND] = 256 * style.reduction_behind
        spreads = style.spread, style.spread_per_ply, style.spread_per_disc
        memory[[mem.SPREAD, mem.SPREAD_PER_PLY, mem.SPREAD_PER_DISC]] = [16 * DISC * spread for spread in spreads]

    @property
    def nodes(self) -> int:
        return int(self.memory[mem.NODES])

    def forget(self) -> None:
        """Empties the transposition table at no cost, by changing the salt so that no stored key matches."""
        self.memory[mem.SALT] += 1

    def deepen(self, me: int, opp: int, seconds: float | None = None, depth: int = 60) -> Iterator[Line]:
        """Yields ever deeper lines, until one is exact or reaches `depth`, or this thread has spent `seconds`.

        The last may come from a search that was cut short, if that had already found a better move.
        """
        self._begin(seconds)
        line = Line(square_of(lowest(legal_moves(me, opp))), 0, 0)
        yield line
        for plies, confidence in self._schedule(64 - count(me | opp), depth):
            found = self._aspiration_search(me, opp, plies, confidence, line)
            if self.memory[mem.STOPPED]:
                yield line._replace(square=found.square)
                return
            line = found
            yield line

    def fixed(self, me: int, opp: int, depth: int) -> Line:
        """Returns the plain minimax result at `depth`. It does not depend on what was searched before."""
        if depth >= 64 - count(me | opp):
            return self.solve(me, opp)
        self.forget()
        self._begin(None)
        line = Line((0, 0), 0, 0)
        for plies in range(2 - depth % 2, depth + 1, 2):
            line = self._aspiration_search(me, opp, plies, EXACT, line)
        return line

    def solve(self, me: int, opp: int) -> Line:
        """Returns the final margin under perfect play, and a move that reaches it."""
        self.forget()
        *_, line = self.deepen(me, opp)
        return line

    def _schedule(self, empties: int, depth: int) -> list[tuple[int, int]]:
        """Returns the depth and the confidence of each search that `deepen` makes, in order."""
        confidence = min(round(16 * self.style.confidence), EXACT)
        depths = range(1, min(depth, max(empties - self.style.leap, 1)) + 1)
        steps = [(plies, confidence) for plies in depths if plies < empties]
        if depth < empties:
            return steps + [(plies, confidence) for plies in range(depths[-1] + 1, depth + 1)]
        if empties > 14:  # a long endgame is first searched selectively, with rising confidence
            steps += [(empties, rising) for rising in range(confidence, 48, 12)]
        return [*steps, (empties, EXACT)]

    def _begin(self, seconds: float | None) -> None:
        memory = self.memory
        memory[mem.DEADLINE] = _NEVER if seconds is None else time.thread_time_ns() + int(seconds * 1e9)
        memory[mem.STOPPED] = memory[mem.NEXT_CLOCK_CHECK] = 0
        memory[mem.AGE] = (memory[mem.AGE] + 1) % _AGES
        if not memory[mem.AGE]:
            memory[mem.HEADER :] = 0

    def _aspiration_search(self, me: int, opp: int, depth: int, confidence: int, last: Line) -> Line:
        """Searches a window around the last value, and widens it until the value falls inside."""
        memory = self.memory
        memory[mem.CONFIDENCE] = confidence
        memory[mem.BEST] = 8 * last.square[0] + last.square[1]
        to_the_end = depth >= 64 - count(me | opp)
        centre = last.value
        reach = max(int(self.style.window * DISC), 1) if depth > 4 else 2 * INFINITY
        if to_the_end:  # margins are even, so this window holds just one
            centre, reach = round(centre / (2 * DISC)) * 2 * DISC, DISC
        alpha, beta = max(centre - reach, -INFINITY), min(centre + reach, INFINITY)
        while True:
            value = tree.search_root(self.address, me, opp, depth, alpha, beta)
            if memory[mem.STOPPED] or alpha < value < beta:
                return Line(divmod(int(memory[mem.BEST]), 8), value, depth, to_the_end and confidence == EXACT)
            if to_the_end and confidence == EXACT:  # a bound is then certain, so the next margin is tried alone
                alpha, beta = value - DISC, value + DISC
            elif value <= alpha:
                alpha = max(value - reach, -INFINITY)
                reach *= 2
            else:
                beta = min(value + reach, INFINITY)
                reach *= 2
