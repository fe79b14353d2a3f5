"""The compiled part of learned tables: looking a position up in them, and fitting them to labels.

The evaluation reads one array of 16-bit numbers: a header that describes the tables, then what each row of the board
adds to each lookup's index, and then the weights of each phase of the game.
"""

import numpy as np
from numba import types

from engines.memory import DISC, GRAIN
from engines.native import SHORTS, Array, Pointer, helper, shorts_at, stack_array
from engines.searcher import scorer
from engines.self_play import POSITIONS
from othello.bitboard import count, legal_moves
from othello.features import around, stable
from othello.simd import kernel

COUNTS = (
    "legal moves",
    "frontier discs",
    "empty squares beside the opponent",
    "stable discs",
    "discs",
    "empty squares",
)
"""What a table can count in place of reading squares. It has an entry for each pair of the two sides' counts."""
COUNT_ENTRIES = 32 * 32
MOST_GROUPS = 12
LOOKUPS = 8 * MOST_GROUPS
"""Each group is looked up in the board's eight turns and mirror images."""
KNOTS = 4
"""Each entry has so many weights, spread over the game. A position uses the two nearest, mixed."""
PHASES = 12
"""For play, the weights are mixed in advance for each phase of five moves."""
BLOCK = 64
"""Tables start at multiples of this, so that their places fit in the header."""

SIZE, COUNT_STARTS, GROUP_STARTS, DIGITS = 0, 1, 8, 32
"""Places in the header: the blocks in a phase, and the block at which each table starts, or -1 if there is none."""
WEIGHTS = DIGITS + 8 * 256 * LOOKUPS

_BATCH = 32
"""So many lookups, which fill one cache line, are computed together."""
_COUNT_KINDS = len(COUNTS)
_indices = stack_array(SHORTS, LOOKUPS)


@helper
def _read_groups(indices: Pointer, layout: Pointer, me: int, opp: int) -> None:
    """Reads each group as a number in base three. The additions for all groups are one piece of vector code."""
    for first in range(0, LOOKUPS, _BATCH):
        if layout[GROUP_STARTS + first // 8] < 0:
            break
        for lookup in range(_BATCH):
            total = 0
            for row in range(8):
                mine = DIGITS + first + (256 * row + (np.int64(me >> 8 * row) & 255)) * LOOKUPS
                theirs = DIGITS + first + (256 * row + (np.int64(opp >> 8 * row) & 255)) * LOOKUPS
                total += layout[mine + lookup] + 2 * layout[theirs + lookup]
            indices[first + lookup] = total


@helper
def _count_entry(kind: int, me: int, opp: int) -> int:
    """Returns a position's entry in the table for `COUNTS[kind]`."""
    empty = ~(me | opp)
    if kind == 0:
        mine, theirs = count(legal_moves(me, opp)), count(legal_moves(opp, me))
    elif kind == 1:
        mine, theirs = count(me & around(empty)), count(opp & around(empty))
    elif kind == 2:
        mine, theirs = count(empty & around(opp)), count(empty & around(me))
    elif kind == 3:
        mine, theirs = (count(stable(me)) + 1) >> 1, (count(stable(opp)) + 1) >> 1
    elif kind == 4:
        mine, theirs = count(me) >> 1, count(opp) >> 1
    else:
        return count(empty)
    return 32 * min(mine, 31) + min(theirs, 31)


@helper
def evaluate(weights: Pointer, me: int, opp: int) -> int:
    """Returns the final margin that `me`, the side to move, can expect. One disc is 32."""
    indices = _indices()
    _read_groups(indices, weights, me, opp)
    phase = WEIGHTS + min((count(me | opp) - 4) // 5, PHASES - 1) * BLOCK * weights[SIZE]
    total = group = 0
    while weights[GROUP_STARTS + group] >= 0:  # LLVM would turn a counted loop into vector code, which is slower here
        table = phase + BLOCK * weights[GROUP_STARTS + group]
        for image in range(8):
            total += weights[table + np.uint16(indices[8 * group + image])]
        group += 1
    for kind in range(_COUNT_KINDS):
        if weights[COUNT_STARTS + kind] >= 0:
            total += weights[phase + BLOCK * weights[COUNT_STARTS + kind] + _count_entry(kind, me, opp)]
    return (total + GRAIN // DISC // 2) // (GRAIN // DISC)


@scorer
def score(weights: Pointer, me: int, opp: int) -> int:
    return evaluate(weights, me, opp)


@kernel("void(float32[:, :, ::1], int16[:, ::1])")
def mix_phases(model: Array, phases: Array) -> None:
    """Fills each phase's weights from the model's knots."""
    for phase in range(PHASES):
        place = (5 * phase + 2) * (KNOTS - 1) / 60
        knot, later = int(place), np.float32(place % 1)
        for entry in range(len(model)):
            weight = (np.float32(1) - later) * model[entry, knot, 0] + later * model[entry, knot + 1, 0]
            phases[phase, entry] = np.rint(min(max(weight * np.float32(GRAIN), -32000), 32000))


@kernel(types.float32[::1](types.float32[:, :, ::1], types.int64, POSITIONS, types.float32))
def descend(model: Array, address: int, positions: Array, rate: float) -> Array:
    """Takes an Adagrad step for each position, and returns each one's error just before its step.

    `model` holds a weight and a sum of squared errors for each entry and knot. `address` is that of the header.
    """
    layout, indices = shorts_at(address), _indices()
    entries, errors = np.empty(LOOKUPS + _COUNT_KINDS, np.uint32), np.empty(len(positions), np.float32)
    for number in range(len(positions)):
        me, opp = positions[number].me, positions[number].opp
        _read_groups(indices, layout, me, opp)
        used = 0
        while layout[GROUP_STARTS + used // 8] >= 0:
            entries[used] = BLOCK * layout[GROUP_STARTS + used // 8] + np.uint16(indices[used])
            used += 1
        for kind in range(_COUNT_KINDS):
            if layout[COUNT_STARTS + kind] >= 0:
                entries[used] = BLOCK * layout[COUNT_STARTS + kind] + _count_entry(kind, me, opp)
                used += 1
        place = min(max(count(me | opp) - 4, 0), 59) * (KNOTS - 1) / 60
        knot, later = np.uint32(place), np.float32(place % 1)
        next_knot, earlier = np.uint32(knot + 1), np.float32(1) - later
        first = second = np.float32(0)
        for index in range(used):
            first += model[entries[index], knot, 0]
            second += model[entries[index], next_knot, 0]
        errors[number] = positions[number].margin - earlier * first - later * second
        if rate:
            first, second = earlier * errors[number], later * errors[number]
            for index in range(used):
                entry = entries[index]
                model[entry, knot, 1] += first * first
                model[entry, next_knot, 1] += second * second
                model[entry, knot, 0] += rate * first / np.sqrt(model[entry, knot, 1])
                model[entry, next_knot, 0] += rate * second / np.sqrt(model[entry, next_knot, 1])
    return errors


@kernel(types.int32[::1](types.int64, POSITIONS))
def count_entries(kind: int, positions: Array) -> Array:
    entries = np.empty(len(positions), np.int32)
    for number in range(len(positions)):
        entries[number] = _count_entry(kind, positions[number].me, positions[number].opp)
    return entries
