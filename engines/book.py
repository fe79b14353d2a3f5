"""An opening book built by our own search. It holds the lines with the fewest mistakes, valued by minimax."""

import heapq
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from engines.memory import DISC
from engines.native import Array
from engines.patterns import SHIPPED, SYMMETRIES
from engines.search import Searcher
from othello.bitboard import legal_moves, play, square_of
from othello.position import Position
from othello.types import T_SQUARE

Key = tuple[int, int]

_PLY_COST = DISC
"""Going one move deeper counts as much as a mistake of one disc."""
_SYMMETRIES = np.array([grid.ravel() for grid in SYMMETRIES], np.uint64)
_SQUARES = np.arange(64, dtype=np.uint64)


def canonical(me: int, opp: int) -> Key:
    """Returns a key that is the same for a position and its seven mirror images."""
    bits = np.array([me, opp], np.uint64)[None, :, None] >> _SYMMETRIES[:, None, :] & np.uint64(1)
    mine, theirs = min((bits << _SQUARES).sum(axis=2).tolist())
    return mine, theirs


def _children(me: int, opp: int) -> Iterator[tuple[int, Key]]:
    legal = legal_moves(me, opp)
    for move in (1 << square for square in range(64) if legal >> square & 1):
        yield move, canonical(*play(me, opp, move))


class Book:
    """Values of positions, each for its side to move. The book covers a position if all its children have values."""

    def __init__(self, values: dict[Key, int]) -> None:
        self.values = values

    def choose(self, me: int, opp: int) -> T_SQUARE | None:
        """Returns the book's best move, or None if the book does not cover the position."""
        if canonical(me, opp) not in self.values:
            return None
        options = [(self.values.get(child), child, move) for move, child in _children(me, opp)]
        if not options or any(value is None for value, _, _ in options):
            return None
        _, _, best_move = min(options)
        return square_of(best_move)

    def grow(self, searcher: Searcher, positions: int, depth: int) -> Iterator[int]:
        """Searches the children of the `positions` positions that are cheapest to reach, yielding the count so far.

        Values that are already there are not searched again, so an interrupted growth goes on where it stopped.
        """
        start = Position.after()
        waiting = [(0, canonical(start.me, start.opp))]
        expanded: set[Key] = set()
        while waiting and len(expanded) < positions:
            cost, key = heapq.heappop(waiting)
            if key in expanded:
                continue
            children = sorted({child for _, child in _children(*key)})
            if not children:
                continue
            expanded.add(key)
            for child in children:
                if child not in self.values:
                    self.values[child] = _searched(searcher, *child, depth)
            best = min(self.values[child] for child in children)
            for child in children:
                heapq.heappush(waiting, (cost + self.values[child] - best + _PLY_COST, child))
            yield len(expanded)

    def backed_up(self) -> "Book":
        """Returns a book in which each position's value is the minimax of its children's, from the leaves up."""
        values = dict(self.values)
        start = Position.after()
        for key in sorted([canonical(start.me, start.opp), *values], key=lambda key: -(key[0] | key[1]).bit_count()):
            children = [child for _, child in _children(*key)]
            if children and all(child in values for child in children):
                values[key] = -min(values[child] for child in children)
        return Book(values)

    def arrays(self) -> dict[str, Array]:
        keys = sorted(self.values)
        return {"keys": np.array(keys, np.uint64), "values": np.array([self.values[key] for key in keys], np.int16)}


@cache
def load(path: Path = SHIPPED / "book.npz") -> Book:
    with np.load(path) as file:
        return Book(dict(zip(map(tuple, file["keys"].tolist()), file["values"].tolist(), strict=True)))


def _searched(searcher: Searcher, me: int, opp: int, depth: int) -> int:
    """Returns a position's mean value at an odd and an even depth, since a search favours the side that moved last."""
    if not legal_moves(me, opp):
        if legal_moves(opp, me):
            return -_searched(searcher, opp, me, depth)
        return 64 * DISC if me else -64 * DISC
    searcher.forget()
    *_, before, last = searcher.deepen(me, opp, depth=depth)
    return (before.value + last.value) // 2
