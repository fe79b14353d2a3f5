"""The names in the signature of `ai()`, and the ways a game can end."""

from collections.abc import Callable
from enum import Enum, auto
from typing import TypeAlias

import numpy as np
import numpy.typing as npt


class Player(Enum):
    """A colour. Black starts, and `~player` is the opponent."""

    BLACK = 0
    WHITE = 1

    def __invert__(self) -> "Player":
        return OPPONENTS[self._value_]


OPPONENTS = (Player.WHITE, Player.BLACK)
"""Each player's opponent, indexed by `Player.value`."""


class Reason(Enum):
    """Why a game ended."""

    NONE_EMPTY = auto()
    TWO_PASSES = auto()
    TIME_LIMIT = auto()
    ILLEGAL_LIMIT = auto()


T_BOARD: TypeAlias = npt.NDArray[np.bool_]
"""Shape (N, N, 2): `board[row, col, player.value]` is true on that player's discs."""

T_CLOCK: TypeAlias = tuple[int, int]
"""(black_ms, white_ms): the time each side has left for all its remaining moves."""

T_SQUARE: TypeAlias = tuple[int, int]
"""(row, col) from the top left: a1 is (0, 0) and h1 is (0, 7)."""

T_PLAYER_FN: TypeAlias = Callable[[T_BOARD, Player, T_CLOCK], T_SQUARE]
