"""Estimates, in milliseconds, how much a network would gain from a table that it does not have."""

import numpy as np
from numba import types

from engines.native import Array
from engines.network.model import Network
from engines.network.vectors import LANES, load_floats, store, total
from engines.network.views import VIEWS, Table, look
from engines.self_play import POSITIONS
from engines.tables.groups import SYMMETRIES, squares_of
from othello.simd import kernel

_GAMES, _DEPTH, _SOLVED = 3000, 2.5, 8
_SHRINKAGE = 100
"""An entry's mean gradient is taken as if it had so many more positions with none."""


class Prospects:
    """A table is promising if its entries would move the same way on each half of some games of self-play."""

    def __init__(self, network: Network) -> None:
        self._positions = positions = network.self_play(_GAMES, _DEPTH, _SOLVED)
        self._gradients = gradients = network.gradients(positions)
        discs = np.bitwise_count(positions["me"] | positions["opp"])
        for count in np.unique(discs):  # what depends only on the stage of the game needs no table
            gradients[discs == count] -= gradients[discs == count].mean(axis=(0, 1))
        self._states: dict[str, Array] = {}

    def gain(self, table: Table) -> float:
        if table.view not in self._states:
            first, second = map(squares_of, _sets_in_view(list(VIEWS).index(table.view), self._positions))
            self._states[table.view] = (first + 2 * second)[np.array(SYMMETRIES).T]
        entries = np.zeros((8, len(self._positions)), np.uint16)
        for square in table.squares:
            entries *= table.base
            entries += self._states[table.view][square]
        return _agreement(self._gradients, entries, np.zeros((table.entries, 2, LANES), np.float32))


@kernel(types.uint64[:, ::1](types.int64, POSITIONS))
def _sets_in_view(view: int, positions: Array) -> Array:
    sets = np.empty((2, len(positions)), np.uint64)
    for number in range(len(positions)):
        sets[0, number], sets[1, number] = look(view, positions[number].me, positions[number].opp)
    return sets


@kernel("float64(float32[:, :, ::1], uint16[:, ::1], float32[:, :, ::1])")
def _agreement(gradients: Array, entries: Array, sums: Array) -> float:
    """Returns the sum, over a table's entries, of the product of the two halves' gradients, divided by their number."""
    counts = np.zeros(len(sums), np.int32)
    source, target, row = np.int64(gradients.ctypes.data), np.int64(sums.ctypes.data), 4 * LANES
    for number in range(len(gradients)):
        half = 2 * number // len(gradients)
        for image in range(8):
            at = target + (2 * entries[image, number] + half) * row
            store(at, load_floats(at) + load_floats(source + (8 * number + image) * row))
            counts[entries[image, number]] += 1
    agreement = 0.0
    for entry in range(len(sums)):
        at = target + 2 * entry * row
        agreement += total(load_floats(at) * load_floats(at + row)) / (counts[entry] + _SHRINKAGE)
    return agreement
