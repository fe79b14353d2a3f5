"""A search's memory: one array of words that holds its settings, its counters and its transposition table."""

import numpy as np

from engines.native import Pointer, helper

NODES, NEXT_LOOK, DEADLINE, STOPPED, BEST, AGE, SALT, BUCKETS = range(8)
SEARCH, SCORER, WEIGHTS, CONFIDENCE, SPREAD, SPREAD_PER_PLY, SPREAD_PER_DISC, MOBILITY_ORDER = range(8, 16)
STANDING_PLIES, STANDING, REDUCTION, REDUCTION_BEHIND = range(16, 20)
HEADER = 24

EXACT = 127
"""As a confidence, which is otherwise in sixteenths of a standard deviation: nothing is pruned on a guess."""
INFINITY = 4095
NO_MOVE = 64

_BUCKET = 8  # four entries of a key and a word of data: one cache line
_SCATTER, _STIR = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD6E8FEB86659FD93)


def allocate(megabytes: float) -> np.typing.NDArray[np.int64]:
    """Aligned to cache lines, and written to now, so that no page fault lands on a clock."""
    buckets = 1 << max(int(megabytes * (1 << 20)) // (8 * _BUCKET), 1).bit_length() - 1
    block = np.empty(HEADER + (buckets + 1) * _BUCKET, np.int64)
    block.fill(0)
    memory = block[-block.ctypes.data // 8 % _BUCKET :]
    memory[BUCKETS] = buckets
    return memory


@helper
def key_of(me: int, opp: int) -> int:
    mixed = (me ^ me >> 32) * _SCATTER
    mixed = (mixed ^ mixed >> 29 ^ opp) * _STIR
    mixed = (mixed ^ mixed >> 32) * _SCATTER
    return np.int64(mixed ^ mixed >> 29)  # type: ignore[return-value]


@helper
def recall(memory: Pointer, key: int, depth: int, confidence: int) -> tuple[int, int, int]:
    """Bounds on a position's value, if it was searched at least so well, and the square of its best move."""
    bucket = HEADER + (key & memory[BUCKETS] - 1) * _BUCKET
    for slot in range(bucket, bucket + _BUCKET, 2):
        if memory[slot] == key ^ memory[SALT]:
            data = memory[slot + 1]
            if data >> 40 & 63 >= depth and data >> 33 & 127 >= confidence:
                return (data & 8191) - INFINITY, (data >> 13 & 8191) - INFINITY, data >> 26 & 127
            return -INFINITY, INFINITY, data >> 26 & 127
    return -INFINITY, INFINITY, NO_MOVE


@helper
def remember(memory: Pointer, key: int, depth: int, confidence: int, lower: int, upper: int, square: int) -> None:
    """In place of the position's own entry unless that is better, or else of the oldest and shallowest."""
    bucket, quality = HEADER + (key & memory[BUCKETS] - 1) * _BUCKET, depth << 7 | confidence
    victim, key = bucket, key ^ memory[SALT]
    for slot in range(bucket, bucket + _BUCKET, 2):
        data = memory[slot + 1]
        if memory[slot] == key:
            known, known_lower, known_upper = (
                data >> 33 & 8191,
                (data & 8191) - INFINITY,
                (data >> 13 & 8191) - INFINITY,
            )
            if known > quality:
                return
            if known == quality and max(lower, known_lower) <= min(upper, known_upper):
                lower, upper = max(lower, known_lower), min(upper, known_upper)
            victim, square = slot, data >> 26 & 127 if square == NO_MOVE else square
            break
        if data >> 33 < memory[victim + 1] >> 33:
            victim = slot
    memory[victim] = key
    memory[victim + 1] = (memory[AGE] << 13 | quality) << 33 | square << 26 | upper + INFINITY << 13 | lower + INFINITY
