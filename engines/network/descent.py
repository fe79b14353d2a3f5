"""Fits a network to labelled positions, by gradient descent in floats.

A row of a table takes a step at each use, which shrinks as the row is used (Adagrad, with one sum for the whole row).
A head takes a step of Adam after each batch of positions.
"""

import numpy as np
from numba import types

from engines.native import Array, Pointer, address_of, helper, prefetch, words_at
from engines.network.inference import (
    BLOCK_COUNT,
    DIRECT,
    FLOAT_ROW,
    HIDDEN_BIAS,
    OUTPUT,
    OUTPUT_BIAS,
    OUTPUT_DISCS,
    PHASE_OF,
    STEPS,
    TABLE_COUNT,
    count_rows,
    float_row,
    list_rows,
    margin_of,
    row_list,
    through_hidden_layer,
)
from engines.network.vectors import LANES, as_floats, load_floats, store, total, where_positive
from engines.self_play import POSITIONS
from othello.simd import kernel

DAMPING, LARGEST_SUM = 0.01, 100.0
"""A row's sum of squared gradients starts at the first, and stops at the second so that it can follow new labels."""
_LARGEST_ERROR = 12.0
"""A larger error, in discs, pulls no harder (Huber's loss)."""
_BATCH = 256
_HEAD_RATE, _COUNT_RATE = 0.008, 0.01
"""The learning rates of the heads and of the rows for counts, as shares of that of the tables."""

_BLOCKS, _MATRIX = types.float32[:, :, ::1], types.float32[:, ::1]


@helper
def _item(array: Array, index: int) -> int:
    """Returns the address of `array[index]`."""
    return np.int64(array.ctypes.data) + index * array.strides[0]  # type: ignore[return-value]


@helper
def _add_to(address: int, vector: Pointer) -> None:
    store(address, load_floats(address) + vector)


@helper
def _sum_images(sums: int, block: int, rows: Pointer, tables: int, counted: tuple[int, int, int]) -> Pointer:
    """Writes each image's sum of rows at `sums`, and returns the pooled result."""
    zero = shared = pooled = as_floats(0)
    for row in counted:
        shared += load_floats(block + row * FLOAT_ROW)
    for image in range(8):
        image_sum = shared
        for table in range(tables):
            image_sum += load_floats(block + 4 * rows[8 * table + image])
        store(sums + image * FLOAT_ROW, image_sum)
        pooled += max(image_sum, zero)
    return pooled


@helper
def _step_rows(sums: int, block: int, usage: Array, rows: Pointer, tables: int, slope: Pointer, rate: float) -> Pointer:
    """Moves the rows that one block used along `slope`, and returns the gradient of the rows that all images share."""
    shared = as_floats(0)
    for image in range(8):
        gradient = where_positive(load_floats(sums + image * FLOAT_ROW), slope)
        shared += gradient
        squared = total(gradient * gradient)
        for table in range(tables):
            row = rows[8 * table + image]
            used = usage[row // np.uint32(LANES)] = min(
                usage[row // np.uint32(LANES)] + squared, np.float32(LARGEST_SUM)
            )
            _add_to(block + 4 * row, gradient * as_floats(rate / np.sqrt(used)))
    return shared


@helper
def _step_heads(heads: Array, gradients: Array, moments: Array, rate: float, steps: int) -> None:
    weights, slopes, mean, variance = heads.ravel(), gradients.ravel(), moments[0], moments[1]
    step = np.float32(rate * np.sqrt(1 - 0.995**steps) * min(steps / 200, 1))  # small until the moments are known
    for index in range(len(weights)):
        slope = slopes[index] + np.float32(1e-12)  # which keeps the moments from becoming slow, subnormal floats
        mean[index] += np.float32(0.1) * (slope - mean[index])
        variance[index] += np.float32(0.005) * (slope * slope - variance[index])
        weights[index] += step * mean[index] / (np.sqrt(variance[index]) + np.float32(1e-6))
        slopes[index] = 0


@kernel(types.float64(types.int64, _BLOCKS, _MATRIX, _BLOCKS, _MATRIX, POSITIONS, types.float32, _BLOCKS))
def descend(
    address: int, tables: Array, usage: Array, heads: Array, moments: Array, positions: Array, rate: float, noted: Array
) -> float:
    """Takes a step for each position, and returns the root mean square of the errors just before their steps.

    `tables`, `usage` and `heads` have an item for each block of each phase. `moments` are Adam's, for all the heads.
    For as many positions as `noted` has room for, it gets each image's gradient in the first block.
    """
    network = words_at(address)
    blocks, table_count = network[BLOCK_COUNT], network[TABLE_COUNT]
    rows, coming, slopes = row_list(), row_list(), float_row()
    gradients = np.zeros_like(heads)
    scratch = np.empty((blocks, 9, LANES), np.float32)  # each image's sum, and then the pooled one
    squared_errors = 0.0
    for number in range(len(positions)):
        me, opp = positions[number].me, positions[number].opp
        list_rows(rows, network, me, opp)
        counted = count_rows(me, opp)
        first = network[PHASE_OF + counted[0]] * blocks
        following = positions[min(number + 1, len(positions) - 1)]
        list_rows(coming, network, following.me, following.opp)
        following_first = network[PHASE_OF + count_rows(following.me, following.opp)[0]] * blocks
        for block in range(following_first, following_first + blocks):
            for lookup in range(8 * table_count):
                prefetch(_item(tables, block) + 4 * coming[lookup])
                prefetch(_item(tables, block) + 4 * coming[lookup] + 64)
                prefetch(_item(usage, block) + coming[lookup] // 8)

        head, gradient = _item(heads, first), _item(gradients, first)
        hidden = load_floats(head + HIDDEN_BIAS * FLOAT_ROW)
        output = load_floats(head + OUTPUT_BIAS * FLOAT_ROW)
        for block in range(blocks):
            pooled = _sum_images(_item(scratch, block), _item(tables, first + block), rows, table_count, counted)
            store(address_of(slopes), pooled)
            store(_item(scratch, block) + 8 * FLOAT_ROW, pooled)
            hidden += through_hidden_layer(_item(heads, first + block), slopes)
            output += pooled * load_floats(_item(heads, first + block) + DIRECT * FLOAT_ROW)
        active, output_weights = max(hidden, as_floats(0)), load_floats(head + OUTPUT * FLOAT_ROW)
        error = positions[number].margin - OUTPUT_DISCS * total(output + active * output_weights)
        squared_errors += error * error

        pull = as_floats(min(max(error, -_LARGEST_ERROR), _LARGEST_ERROR) / OUTPUT_DISCS)
        hidden_slope = where_positive(hidden, pull * output_weights)
        _add_to(gradient + OUTPUT * FLOAT_ROW, pull * active)
        _add_to(gradient + OUTPUT_BIAS * FLOAT_ROW, pull)
        _add_to(gradient + HIDDEN_BIAS * FLOAT_ROW, hidden_slope)
        for block in range(blocks):
            head, gradient = _item(heads, first + block), _item(gradients, first + block)
            sums, block_rows = _item(scratch, block), _item(tables, first + block)
            _add_to(gradient + DIRECT * FLOAT_ROW, pull * load_floats(sums + 8 * FLOAT_ROW))
            for row in range(LANES):
                slopes[row] = total(hidden_slope * load_floats(head + row * FLOAT_ROW))
                _add_to(gradient + row * FLOAT_ROW, hidden_slope * as_floats(scratch[block, 8, row]))
            slope = load_floats(address_of(slopes)) + pull * load_floats(head + DIRECT * FLOAT_ROW)
            if number < len(noted) and block == 0:
                for image in range(8):
                    image_gradient = where_positive(load_floats(sums + image * FLOAT_ROW), slope)
                    store(_item(noted, number) + image * FLOAT_ROW, image_gradient)
            shared = _step_rows(sums, block_rows, usage[first + block], rows, table_count, slope, rate)
            for row in counted:
                _add_to(block_rows + row * FLOAT_ROW, shared * as_floats(_COUNT_RATE * rate))
        if number % _BATCH == _BATCH - 1:
            moments[2, 0] += 1
            _step_heads(heads, gradients, moments, _HEAD_RATE * rate, moments[2, 0])
    return float(np.sqrt(squared_errors / max(len(positions), 1)))


@kernel("void(float32[::1], int8[::1])")
def quantise(weights: Array, stored: Array) -> None:
    """Writes the weights as bytes, and holds the weights themselves to the range that a byte can store."""
    for index in range(len(weights)):
        weights[index] = min(max(weights[index], np.float32(-127 / STEPS)), np.float32(127 / STEPS))
        stored[index] = np.int32(np.rint(weights[index] * np.float32(STEPS)))


@kernel("float32[::1](int64, uint64[:], uint64[:])")
def margins(address: int, me: Array, opp: Array) -> Array:
    found = np.empty(len(me), np.float32)
    for number in range(len(me)):
        found[number] = margin_of(words_at(address), me[number], opp[number])
    return found
