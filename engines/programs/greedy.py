"""Turns as many discs as it can."""

from othello.state import get_flips, get_legal_squares
from othello.types import T_BOARD, T_CLOCK, T_SQUARE, Player


def ai(board: T_BOARD, player: Player, clock: T_CLOCK) -> T_SQUARE:
    return max(get_legal_squares(board, player), key=lambda square: len(get_flips(board, player, square)))
