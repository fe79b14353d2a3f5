"""Random positions, and a hash that a position shares with its mirror images."""

import hashlib
import random
from functools import cache

import numpy as np
import numpy.typing as npt

from othello.position import Position


def random_position(rng: random.Random, plies: int, size: int) -> Position:
    """Returns the position after `plies` random moves, or where the game ended before that."""
    position = Position.after(size=size)
    while position.legal and len(position.moves) < plies:
        position = position.play(rng.choice(position.legal_squares()))
    return position


def fingerprint(position: Position) -> bytes:
    """Returns a hash that is the same for a position and its seven mirror images."""
    images = position.board().ravel()[_symmetries(position.rules.size)]
    return hashlib.sha256(min(map(bytes, images))).digest()


@cache
def _symmetries(size: int) -> npt.NDArray[np.intp]:
    indices = np.arange(size * size * 2).reshape(size, size, 2)
    return np.array([np.rot90(side, turns).ravel() for side in (indices, indices[::-1]) for turns in range(4)])
