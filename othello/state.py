"""The five helpers that `ai()` programs call. They accept boards of any dtype, and never change them."""

from functools import lru_cache

import numpy as np

from othello.rules import SIZES, Rules, rules_for
from othello.types import T_BOARD, T_SQUARE, Player

__all__ = ["get_flips", "get_legal_squares", "get_size", "is_empty", "is_legal_square"]

_RULES_BY_SHAPE = {(size, size, 2): rules_for(size) for size in SIZES}


def get_legal_squares(board: T_BOARD, player: Player) -> list[T_SQUARE]:
    """Returns the squares where `player` may play, row by row."""
    rules, (me, opp) = _read(board, player)
    return rules.squares(rules.legal_moves(me, opp))


def is_legal_square(board: T_BOARD, player: Player, square: T_SQUARE) -> bool:
    """Returns whether `player` may play on `square`."""
    return bool(get_flips(board, player, square))


def get_flips(board: T_BOARD, player: Player, square: T_SQUARE) -> list[T_SQUARE]:
    """Returns the discs that a move on `square` would turn. The list is empty for an illegal or occupied square."""
    rules, (me, opp) = _read(board, player)
    row, col = square
    move = rules.bits.get((row, col), 0) & ~(me | opp)
    return list(_by_direction(rules, move, rules.flips(me, opp, move))) if move else []


def is_empty(board: T_BOARD, square: T_SQUARE) -> bool:
    """Returns whether `square` holds no disc."""
    row, col = square
    discs = board[row][col]
    return not (discs[0] or discs[1])


def get_size(board: T_BOARD) -> int:
    """Returns N for a board of N by N squares."""
    return len(board)


def _read(board: T_BOARD, player: Player) -> tuple[Rules, tuple[int, int]]:
    board = np.asarray(board, np.bool_)
    rules = _RULES_BY_SHAPE.get(board.shape)
    if rules is None:
        raise ValueError(f"a board has the shape (N, N, 2) with N from {SIZES[0]} to {SIZES[-1]}, not {board.shape}")
    try:
        return rules, rules.pack(board, player._value_)
    except AttributeError:
        raise TypeError(f"the player must be Player.BLACK or Player.WHITE, not {player!r}") from None


@lru_cache(maxsize=1 << 14)
def _by_direction(rules: Rules, move: int, flipped: int) -> tuple[T_SQUARE, ...]:
    """Returns the flips in the order that alfredclwong/othello gives them: by direction, then outwards."""
    [(row, col)] = rules.squares(move)

    def direction_then_distance(square: T_SQUARE) -> tuple[int, int, int]:
        down, right = square[0] - row, square[1] - col
        distance = max(abs(down), abs(right))
        return down // distance, right // distance, distance

    return tuple(sorted(rules.squares(flipped), key=direction_then_distance))
