"""Groups of squares: their names, their mirror images, and carrying a table over from one group to another."""

from collections.abc import Iterable

import numpy as np

from engines.native import Array
from othello.notation import format_moves, parse_moves

Group = tuple[int, ...]
"""Squares as the numbers 8 * row + col. A group's table has an axis for each: empty, the mover's, the opponent's."""

LARGEST_GROUP = 10

_GRID = np.arange(64).reshape(8, 8)
SYMMETRIES = [np.rot90(side, turns).ravel().tolist() for side in (_GRID, _GRID.T) for turns in range(4)]
"""For each turn and mirror image of the board, the square that each square becomes."""


def parse_group(name: str) -> Group:
    """Reads squares such as `a1 b1 c1`. Raises `ValueError` unless they are 1 to 10 different squares of the board."""
    squares = parse_moves(name)
    group = tuple(8 * row + col for row, col in squares)
    if not 0 < len(set(group)) == len(group) <= LARGEST_GROUP or max(map(max, squares)) > 7:
        raise ValueError(f"a group must be 1 to {LARGEST_GROUP} different squares of the board, not {name!r}")
    return group


def name_group(group: Group) -> str:
    return " ".join(format_moves([divmod(square, 8)]) for square in group)


def neighbours(group: Group) -> list[int]:
    """Returns the squares outside a group that touch it, at a side or a corner."""

    def touch(a: int, b: int) -> bool:
        return abs(a // 8 - b // 8) <= 1 and abs(a % 8 - b % 8) <= 1

    return [square for square in range(64) if square not in group and any(touch(square, other) for other in group)]


def images(group: Group) -> list[Group]:
    return [tuple(symmetry[square] for square in group) for symmetry in SYMMETRIES]


def canonical(squares: Iterable[int]) -> Group:
    """Returns one form for a group and all its images: the image that comes first, with its squares in order."""
    return min(tuple(sorted(image)) for image in images(tuple(squares)))


def closest_image(old: Group, new: Group) -> Group:
    """Returns the image of `old` that shares the most squares with `new`."""
    return max(images(old), key=lambda image: len(set(image) & set(new)))


def carry_over(table: Array, usage: Array, old: Group, new: Group) -> Array:
    """Returns the values that the table of `old` gives to the entries of `new`.

    Squares that only `new` has make no difference. Those that only `old` has are averaged out, weighted by `usage`.
    Both arrays have a row for each entry.
    """
    old = closest_image(old, new)
    table, usage = (array.reshape(*[3] * len(old), -1) for array in (table, usage))
    lost = tuple(axis for axis, square in enumerate(old) if square not in new)
    if lost:
        table = (table * usage).sum(lost) / usage.sum(lost)
    kept = [square for square in old if square in new]
    table = table.transpose([*(kept.index(square) for square in new if square in kept), len(kept)])
    table = table.reshape(*(3 if square in kept else 1 for square in new), -1)
    return np.broadcast_to(table, (*[3] * len(new), table.shape[-1])).reshape(3 ** len(new), -1)
