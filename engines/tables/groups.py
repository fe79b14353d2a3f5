"""Groups of squares: their names, their mirror images, and carrying a table over from one group to another."""

from collections.abc import Iterable, Sequence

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


def squares_of(sets: Array) -> Array:
    """Returns an array with a row for each of the 64 squares, which is 1 for the sets that hold it."""
    return np.unpackbits(np.ascontiguousarray(sets, "<u8").view(np.uint8).reshape(-1, 8), axis=1, bitorder="little").T


def index_digits(groups: Sequence[Group], base: int, lookups: int) -> Array:
    """Returns what each of a board row's 256 sets adds to the index of each image of each group.

    The shape is (8, 256, `lookups`), and lookups beyond those of the groups get zeros.
    """
    place_values = np.zeros((64, lookups), np.float32)
    for lookup, image in enumerate(image for group in groups for image in images(group)):
        place_values[image, lookup] = base ** np.arange(len(image))[::-1]
    bits = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(np.float32)
    return np.asarray(bits @ place_values.reshape(8, 8, lookups))


def carry_over(table: Array, usage: Array, old: Group, new: Group) -> Array:
    """Returns what `project` gives for the image of `old` that is closest to `new`."""
    return project(table, usage, closest_image(old, new), new, 3)


def project(table: Array, usage: Array, old: Group, new: Group, base: int) -> Array:
    """Returns the values that the table of `old` gives to the entries of `new`, where a square has `base` states.

    Squares that only `new` has make no difference. Those that only `old` has are averaged out, weighted by `usage`.
    Both arrays have a row for each entry.
    """
    table, usage = (array.reshape(*[base] * len(old), -1) for array in (table, usage))
    lost = tuple(axis for axis, square in enumerate(old) if square not in new)
    if lost:
        table = (table * usage).sum(lost) / usage.sum(lost)
    kept = [square for square in old if square in new]
    table = table.transpose([*(kept.index(square) for square in new if square in kept), len(kept)])
    table = table.reshape(*(base if square in kept else 1 for square in new), -1)
    return np.broadcast_to(table, (*[base] * len(new), table.shape[-1])).reshape(base ** len(new), -1)
