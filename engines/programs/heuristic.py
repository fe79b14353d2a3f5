"""Looks one ply ahead, and adds up a table of what each square is worth."""

from functools import cache

from othello.state import get_flips, get_legal_squares, get_size
from othello.types import T_BOARD, T_CLOCK, T_SQUARE, Player

# By distance from the nearest row edge and the nearest column edge, so that it fits any size.
WORTH = (
    (100, -20, 10, 5),
    (-20, -50, -2, -2),
    (10, -2, 1, 1),
    (5, -2, 1, 0),
)


@cache
def table(size: int) -> dict[T_SQUARE, int]:
    depth = [min(line, size - 1 - line, 3) for line in range(size)]
    return {(row, col): WORTH[depth[row]][depth[col]] for row in range(size) for col in range(size)}


def ai(board: T_BOARD, player: Player, clock: T_CLOCK) -> T_SQUARE:
    worth = table(get_size(board))

    def gain(square: T_SQUARE) -> int:  # a turned disc counts twice: we gain it and they lose it
        return worth[square] + 2 * sum([worth[turned] for turned in get_flips(board, player, square)])

    return max(get_legal_squares(board, player), key=gain)
