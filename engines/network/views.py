"""What a network's tables read: a group of squares, in one of several views of the position."""

from typing import NamedTuple

from engines.native import helper
from engines.tables.groups import Group, name_group
from othello.bitboard import legal_moves
from othello.features import around, stable
from othello.notation import parse_moves

VIEWS = {"discs": 3, "moves": 4, "empty": 2, "frontier": 3, "stable": 3}
"""The number of states that a square has in each view.

`moves` tells whether the mover, the opponent, both or neither may play there. `frontier` shows only the discs that
touch an empty square, and `stable` only those that can never turn.
"""
MOST_ENTRIES = 1 << 16


class Table(NamedTuple):
    view: str
    squares: Group

    @classmethod
    def parse(cls, name: str) -> "Table":
        """Reads a name such as `moves: a1 b1 c1`, or `a1 b1 c1` for the discs. Raises `ValueError` for any other."""
        view, _, text = name.rpartition(":")
        squares = parse_moves(text)
        table = cls(view.strip() or "discs", tuple(8 * row + col for row, col in squares))
        if table.view not in VIEWS:
            raise ValueError(f"{name!r} names no view; choose from {', '.join(VIEWS)}")
        if not 0 < len(set(squares)) == len(squares) or max(map(max, squares)) > 7:
            raise ValueError(f"a group must be different squares of the board, not {name!r}")
        if table.entries > MOST_ENTRIES:
            raise ValueError(f"{name!r} has {table.entries:,} entries, and the limit is {MOST_ENTRIES:,}")
        return table

    @property
    def name(self) -> str:
        return name_group(self.squares) if self.view == "discs" else f"{self.view}: {name_group(self.squares)}"

    @property
    def base(self) -> int:
        return VIEWS[self.view]

    @property
    def entries(self) -> int:
        return int(self.base ** len(self.squares))


@helper
def look(view: int, me: int, opp: int) -> tuple[int, int]:
    """Returns two sets for the view of that number. A square's state is 1 for the first, plus 2 for the second."""
    empty = ~(me | opp)
    if view == 0:
        return me, opp
    if view == 1:
        return legal_moves(me, opp), legal_moves(opp, me)
    if view == 2:
        return empty, empty ^ empty
    if view == 3:
        return me & around(empty), opp & around(empty)
    return stable(me), stable(opp)
