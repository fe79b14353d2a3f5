"""A search's memory: one array of words that holds its settings, its counters and its transposition table."""

import numpy as np

from engines.native import Pointer, address_of, aligned_zeros, helper, prefetch, words_at

NODES, NEXT_CLOCK_CHECK, DEADLINE, STOPPED, BEST, AGE, SALT, BUCKETS = range(8)
SEARCH, SCORER, WEIGHTS, CONFIDENCE, RULES, REDUCING, REDUCTION_BEHIND = range(8, 15)
HEADER = 16

# The tables at the address RULES, which `engines.style` fills. Spreads are in sixteenths, and reductions in 256ths.
SPREAD, PROBCUT_DEPTH, STANDING_MARGIN, ORDERING_DEPTH, REPLY_COST, REDUCTION, RULE_COUNT = range(7)
NEVER = -1
"""In those tables, that a kind of pruning does not apply."""

DISC = 32
"""What one disc of the final margin is worth, in the units of evaluations and searches."""
GRAIN = 256
"""What one disc is worth in the finer units of weights."""
EXACT = 127
"""The confidence at which nothing is pruned on a guess. Lower ones are in sixteenths of a standard deviation."""
INFINITY = 4095
NO_MOVE = 64

# A bucket is one cache line of four entries. An entry is two words: a key, and data with these fields, from the
# lowest bit: lower bound (13 bits), upper bound (13), best square (7), confidence (7), depth (6) and age.
_BUCKET = 8
_MULTIPLIER_1, _MULTIPLIER_2 = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD6E8FEB86659FD93)


def allocate(megabytes: float) -> np.typing.NDArray[np.int64]:
    """Returns a new memory, aligned to cache lines. Every page is written now, so that none faults during a game."""
    buckets = 1 << max(int(megabytes * (1 << 20)) // (8 * _BUCKET), 1).bit_length() - 1
    memory = aligned_zeros((HEADER + buckets * _BUCKET,), np.int64)
    memory.fill(0)
    memory[BUCKETS] = buckets
    return memory


@helper
def key_of(me: int, opp: int) -> int:
    mixed = (me ^ me >> 32) * _MULTIPLIER_1
    mixed = (mixed ^ mixed >> 29 ^ opp) * _MULTIPLIER_2
    mixed = (mixed ^ mixed >> 32) * _MULTIPLIER_1
    return np.int64(mixed ^ mixed >> 29)  # type: ignore[return-value]


@helper
def rule(memory: Pointer, which: int, depth: int, column: int) -> int:
    value: int = words_at(memory[RULES])[(64 * which + depth) * 64 + column]
    return value


@helper
def expect(memory: Pointer, key: int) -> None:
    """Starts to fetch a position's bucket, so that a later `recall` need not wait for it."""
    prefetch(address_of(memory) + 8 * (HEADER + (key & memory[BUCKETS] - 1) * _BUCKET))


@helper
def recall(memory: Pointer, key: int, depth: int, confidence: int) -> tuple[int, int, int]:
    """Returns the stored lower bound, upper bound and best square of a position.

    The bounds are infinite unless the position was searched with at least this depth and confidence.
    """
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
    """Stores a search's result, unless the position already has an entry from a better search.

    A position with no entry replaces the oldest and shallowest one in its bucket.
    """
    bucket = HEADER + (key & memory[BUCKETS] - 1) * _BUCKET
    quality = depth << 7 | confidence
    victim = bucket
    key ^= memory[SALT]
    for slot in range(bucket, bucket + _BUCKET, 2):
        data = memory[slot + 1]
        if memory[slot] == key:
            known = data >> 33 & 8191
            known_lower = (data & 8191) - INFINITY
            known_upper = (data >> 13 & 8191) - INFINITY
            if known > quality:
                return
            if known == quality and max(lower, known_lower) <= min(upper, known_upper):
                lower, upper = max(lower, known_lower), min(upper, known_upper)
            if square == NO_MOVE:
                square = data >> 26 & 127
            victim = slot
            break
        if data >> 33 < memory[victim + 1] >> 33:
            victim = slot
    memory[victim] = key
    memory[victim + 1] = (memory[AGE] << 13 | quality) << 33 | square << 26 | upper + INFINITY << 13 | lower + INFINITY
