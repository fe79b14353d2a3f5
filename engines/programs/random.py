"""Plays any legal square."""

import random

from othello.state import get_legal_squares
from othello.types import T_BOARD, T_CLOCK, T_SQUARE, Player


def ai(board: T_BOARD, player: Player, clock: T_CLOCK) -> T_SQUARE:
    return random.choice(get_legal_squares(board, player))
