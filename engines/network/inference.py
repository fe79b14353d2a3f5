"""Evaluates a position with a network.

A network looks at the board in each of its eight turns and mirror images. For one image, each table gives a row of
numbers; the rows are added up, and what is negative becomes zero. The eight results are summed, and go through one
hidden layer. So a position and its images have the same value.

The rows are stored as bytes. A network wider than `LANES` is several blocks, each with rows of `LANES` numbers.
"""

import numpy as np
from numba import types

from engines.memory import DISC, key_of
from engines.native import Pointer, address_of, helper, stack_array, words_at
from engines.network.vectors import (
    LANES,
    as_floats,
    as_ints,
    as_shorts,
    load_bytes,
    load_floats,
    load_ints,
    load_unsigned_shorts,
    store,
    total,
)
from engines.network.views import look
from engines.searcher import scorer
from othello.bitboard import count, legal_moves

MOST_TABLES = 16
TABLES_IN_BATCH = LANES // 8
"""So many tables of the same view have their eight indices computed together, in one vector."""
COUNT_ROWS = 3 * 64
"""The first rows are for the number of empty squares, and the numbers of the two sides' legal moves."""
STEPS = 96
"""A stored byte is a weight times this."""
OUTPUT_DISCS = 16
"""The discs of the final margin for which an output of 1 stands."""
CACHE_SIZE = 1 << 15

# A network is read through an array of words. It begins with these, where all but the counts are addresses.
TABLE_COUNT, BATCH_COUNT, BLOCK_COUNT, ROW_COUNT, DIGITS, STARTS, ROWS, HEADS, CACHE = range(9)
BATCH_VIEWS = 16
BATCH_PLACES = BATCH_VIEWS + MOST_TABLES
"""For each batch, the number of lookups in the batches before it."""
PHASE_OF = BATCH_PLACES + MOST_TABLES
"""For each number of empty squares, the phase whose weights are used."""
HEADER = PHASE_OF + 64

# A head is the layers after the tables, for one phase and block. It is rows of `LANES` floats: one for each input
# of the hidden layer, and then these. Only the first block's head has biases and output weights.
DIRECT, HIDDEN_BIAS, OUTPUT, OUTPUT_BIAS, HEAD_ROWS = range(LANES, LANES + 5)
FLOAT_ROW = 4 * LANES
"""The bytes in a row of floats."""

row_list = stack_array(types.CPointer(types.uint32), 8 * MOST_TABLES + LANES)
float_row = stack_array(types.CPointer(types.float32), LANES)


@helper
def list_rows(rows: Pointer, network: Pointer, me: int, opp: int) -> None:
    """Fills `rows` with the number of the row that each table gives for each image, times `LANES`.

    A table's index is a sum of what each row of the board adds to it, and those additions are looked up.
    """
    for batch in range(network[BATCH_COUNT]):
        first, second = look(network[BATCH_VIEWS + batch], me, opp)
        digits = network[DIGITS] + batch * 8 * 256 * 2 * LANES
        ones = twos = load_unsigned_shorts(digits)  # zeros
        for row in range(8):
            ones += load_unsigned_shorts(digits + (256 * row + (np.int64(first >> 8 * row) & 255)) * 2 * LANES)
            twos += load_unsigned_shorts(digits + (256 * row + (np.int64(second >> 8 * row) & 255)) * 2 * LANES)
        numbers = as_ints(ones + twos + twos) + load_ints(network[STARTS] + batch * 4 * LANES)
        store(address_of(rows) + 4 * network[BATCH_PLACES + batch], numbers * as_ints(LANES))


@helper
def count_rows(me: int, opp: int) -> tuple[int, int, int]:
    return count(~(me | opp)), 64 + count(legal_moves(me, opp)), 128 + count(legal_moves(opp, me))


@helper
def through_hidden_layer(head: int, inputs: Pointer) -> Pointer:
    """Returns the product of `LANES` inputs and a head's matrix. Four sums keep the additions from waiting in turn."""
    a = b = c = d = as_floats(0)
    for row in range(0, LANES, 4):
        a += as_floats(inputs[row]) * load_floats(head + row * FLOAT_ROW)
        b += as_floats(inputs[row + 1]) * load_floats(head + (row + 1) * FLOAT_ROW)
        c += as_floats(inputs[row + 2]) * load_floats(head + (row + 2) * FLOAT_ROW)
        d += as_floats(inputs[row + 3]) * load_floats(head + (row + 3) * FLOAT_ROW)
    return (a + b) + (c + d)


@helper
def _pooled(block: int, rows: Pointer, tables: int, counted: tuple[int, int, int]) -> Pointer:
    """Returns one block's sum over the eight images. Each image has a variable, so that all stay in registers."""
    zero = shared = as_shorts(0)
    for row in counted:
        shared += as_shorts(load_bytes(block + row * LANES))
    a = b = c = d = e = f = g = h = shared
    for first in range(0, 8 * tables, 8):
        a += as_shorts(load_bytes(block + rows[first]))
        b += as_shorts(load_bytes(block + rows[first + 1]))
        c += as_shorts(load_bytes(block + rows[first + 2]))
        d += as_shorts(load_bytes(block + rows[first + 3]))
        e += as_shorts(load_bytes(block + rows[first + 4]))
        f += as_shorts(load_bytes(block + rows[first + 5]))
        g += as_shorts(load_bytes(block + rows[first + 6]))
        h += as_shorts(load_bytes(block + rows[first + 7]))
    half = max(a, zero) + max(b, zero) + max(c, zero) + max(d, zero)
    return as_floats(half + max(e, zero) + max(f, zero) + max(g, zero) + max(h, zero)) * as_floats(1 / STEPS)


@helper
def margin_of(network: Pointer, me: int, opp: int) -> float:
    """Returns the final margin that `me`, the side to move, can expect, in discs."""
    rows, inputs = row_list(), float_row()
    list_rows(rows, network, me, opp)
    counted = count_rows(me, opp)
    first = network[PHASE_OF + counted[0]] * network[BLOCK_COUNT]
    first_head = network[HEADS] + first * HEAD_ROWS * FLOAT_ROW
    hidden = load_floats(first_head + HIDDEN_BIAS * FLOAT_ROW)
    output = load_floats(first_head + OUTPUT_BIAS * FLOAT_ROW)
    for block in range(first, first + network[BLOCK_COUNT]):
        head = network[HEADS] + block * HEAD_ROWS * FLOAT_ROW
        pooled = _pooled(network[ROWS] + block * network[ROW_COUNT] * LANES, rows, network[TABLE_COUNT], counted)
        store(address_of(inputs), pooled)
        hidden += through_hidden_layer(head, inputs)
        output += pooled * load_floats(head + DIRECT * FLOAT_ROW)
    output += max(hidden, as_floats(0)) * load_floats(first_head + OUTPUT * FLOAT_ROW)
    margin: float = np.float32(OUTPUT_DISCS) * total(output)
    return margin


@helper
def evaluate(weights: Pointer, me: int, opp: int) -> int:
    """Returns the margin in the search's units. A search meets many positions again, so recent values are cached."""
    network = words_at(address_of(weights))
    cache, key = words_at(network[CACHE]), key_of(me, opp)
    slot = key & CACHE_SIZE - 1
    if cache[slot] >> 16 == key >> 16:
        return np.int64(np.int16(cache[slot]))  # type: ignore[return-value]
    value = int(np.rint(np.float32(DISC) * margin_of(network, me, opp)))
    cache[slot] = key >> 16 << 16 | value & 0xFFFF
    return value


@scorer
def score(weights: Pointer, me: int, opp: int) -> int:
    return evaluate(weights, me, opp)
