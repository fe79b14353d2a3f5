"""Seeded, varied openings.

Every position, with its mirror images, belongs for good to one of two halves. Selection plays on one half and all
measurement on the other, so a program is never measured on an opening that shaped it, whatever the seeds.
"""

import hashlib
import random
from functools import cache, lru_cache

import numpy as np
import numpy.typing as npt

from othello.position import Position
from othello.types import T_SQUARE

Opening = tuple[T_SQUARE, ...]

PLIES = 8
_TRIES = 200


@lru_cache(maxsize=32)
def openings(
    count: int, seed: int | str, *, size: int = 8, plies: int = PLIES, fresh: bool = True
) -> tuple[Opening, ...]:
    """Returns `count` random move lists, from the half for measurement if `fresh`, or else the half for selection.

    No two reach the same position or its mirror image, until a small board runs out of positions. An opening
    fills at most a quarter of the board.
    """
    rng = random.Random(f"openings {seed}")
    plies = min(plies, size * size // 4)
    found: dict[bytes, Opening] = {}
    misses = 0
    while len(found) < count and misses < _TRIES:
        position = random_position(rng, plies, size)
        key = fingerprint(position)
        if position.legal and key[0] % 2 == fresh and key not in found:
            found[key] = position.moves
            misses = 0
        else:
            misses += 1
    if count and not found:
        raise ValueError(f"{plies} plies give too few openings")
    distinct = list(found.values())
    return tuple(distinct[index % len(distinct)] for index in range(count))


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
