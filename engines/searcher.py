"""The tree search as a program uses it: iterative deepening against a deadline, and exact solving.

It holds no evaluation of its own, and imports none.
"""

import math
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from numba import cfunc

from engines import memory as mem
from engines import tree
from engines.memory import DISC, EXACT, INFINITY
from engines.native import Array, Pointer
from engines.style import Style, in_sixteenths, tabulate
from othello.bitboard import count, legal_moves, lowest, square_of
from othello.types import T_SQUARE

__all__ = ["Line", "Style", "TreeSearch", "scorer"]

_AGES = 1 << 17
_NEVER = 1 << 62


def scorer(function: Callable[[Pointer, int, int], int]) -> Any:
    """Compile `function(weights, me, opp)`, which says what a position is worth to `me`, for a search."""
    return cfunc(tree.SCORER, cache=True, error_model="numpy")(function)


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
        # The memory holds only the addresses of these three, so they are kept alive here.
        self._score = score
        self._weights = weights
        self._rules = tabulate(style)
        self.memory = memory = mem.allocate(megabytes)
        self.address: int = memory.ctypes.data
        memory[mem.SEARCH] = tree.node.address
        memory[mem.SCORER] = score.address
        memory[mem.WEIGHTS] = self._weights.ctypes.data
        memory[mem.CONFIDENCE] = EXACT
        memory[mem.DEADLINE] = _NEVER
        memory[mem.RULES] = self._rules.ctypes.data
        memory[mem.REDUCING] = self._rules[mem.REDUCTION].max() > 0
        memory[mem.REDUCTION_BEHIND] = 256 * style.reduction_behind

    @property
    def nodes(self) -> int:
        return int(self.memory[mem.NODES])

    @property
    def stopped(self) -> bool:
        """Whether the time is up. The value of the last `probe` then means nothing, though its square is sound."""
        return bool(self.memory[mem.STOPPED])

    def forget(self) -> None:
        """Empties the transposition table at no cost, by changing the salt so that no stored key matches."""
        self.memory[mem.SALT] += 1

    def deepen(self, me: int, opp: int, seconds: float | None = None, depth: int = 60) -> Iterator[Line]:
        """Yields ever deeper lines, until one is exact or reaches `depth`, or this thread has spent `seconds`.

        The last may come from a search that was cut short, if that had already found a better move.
        """
        self.begin(seconds)
        line = Line(square_of(lowest(legal_moves(me, opp))), 0, 0)
        yield line
        for plies, confidence in self.style.schedule(64 - count(me | opp), depth):
            found = self._aspiration_search(me, opp, plies, confidence, line)
            if self.stopped:
                yield line._replace(square=found.square)
                return
            line = found
            yield line

    def fixed(self, me: int, opp: int, depth: int) -> Line:
        """Returns the plain minimax result at `depth`. It does not depend on what was searched before."""
        if depth >= 64 - count(me | opp):
            return self.solve(me, opp)
        self.forget()
        self.begin(None)
        line = Line((0, 0), 0, 0)
        for plies in range(2 - depth % 2, depth + 1, 2):
            line = self._aspiration_search(me, opp, plies, math.inf, line)
        return line

    def solve(self, me: int, opp: int) -> Line:
        """Returns the final margin under perfect play, and a move that reaches it."""
        self.forget()
        *_, line = self.deepen(me, opp)
        return line

    def begin(self, seconds: float | None) -> None:
        """Starts the searches for one move, which stop once this thread has spent `seconds`."""
        memory = self.memory
        memory[mem.DEADLINE] = _NEVER if seconds is None else time.thread_time_ns() + int(seconds * 1e9)
        memory[mem.STOPPED] = memory[mem.NEXT_CLOCK_CHECK] = 0
        memory[mem.AGE] = (memory[mem.AGE] + 1) % _AGES
        if not memory[mem.AGE]:
            memory[mem.HEADER :] = 0

    def probe(self, me: int, opp: int, depth: int, confidence: float, alpha: int, beta: int, last: Line) -> Line:
        """Makes one search, after `begin`. A confidence of `math.inf` prunes nothing on a guess.

        A value outside the window is only a bound. The square is that of `last` unless a move raised `alpha`.
        """
        memory = self.memory
        memory[mem.CONFIDENCE] = sixteenths = in_sixteenths(confidence)
        memory[mem.BEST] = 8 * last.square[0] + last.square[1]
        value = tree.search_root(self.address, me, opp, depth, alpha, beta)
        is_exact = sixteenths == EXACT and depth >= 64 - count(me | opp)
        return Line(divmod(int(memory[mem.BEST]), 8), value, depth, is_exact)

    def _aspiration_search(self, me: int, opp: int, depth: int, confidence: float, line: Line) -> Line:
        """Searches a window around the last line's value, and widens it until the value falls inside."""
        centre = line.value
        reach = max(int(self.style.window * DISC), 1) if depth > 4 else 2 * INFINITY
        if depth >= 64 - count(me | opp):  # margins are even, so this window holds just one
            centre, reach = round(centre / (2 * DISC)) * 2 * DISC, DISC
        alpha, beta = max(centre - reach, -INFINITY), min(centre + reach, INFINITY)
        while True:
            line = self.probe(me, opp, depth, confidence, alpha, beta, line)
            if self.stopped or alpha < line.value < beta:
                return line
            if line.exact:  # a bound is then certain, so the next margin is tried alone
                alpha, beta = line.value - DISC, line.value + DISC
            elif line.value <= alpha:
                alpha = max(line.value - reach, -INFINITY)
                reach *= 2
            else:
                beta = min(line.value + reach, INFINITY)
                reach *= 2
