"""The evaluation: a sum of learned weights, one for what stands on each of 50 small groups of squares.

The groups are the rotations and mirror images of twelve patterns. Three more weights depend on the two sides'
mobility, on their potential mobility, and on the number of empty squares. Weights are learned at a few points of the
game, the knots, and are interpolated into a table for each phase of four moves.
"""

from functools import cache
from itertools import accumulate
from pathlib import Path

import numpy as np

from engines.memory import DISC, GRAIN
from engines.native import SHORTS, Array, Pointer, helper, stack_array
from othello.bitboard import count, legal_moves
from othello.features import around
from othello.notation import parse_moves

KNOTS, PHASES = 7, 15
SHIPPED = Path(__file__).parent / "data"

_PATTERNS = (
    "a1b1c1a2b2c2a3b3c3",  # a corner
    "a1b1c1d1e1a2b2c2d2e2",  # a corner, along an edge
    "a1b1c1d1a2b2c2a3b3a4",  # a corner, to the short diagonal
    "b2a1b1c1d1e1f1g1h1g2",  # an edge with its X squares
    "a1c1d1e1f1h1c2d2e2f2",  # the middle of an edge, two deep, with its corners
    "a2b2c2d2e2f2g2h2",
    "a3b3c3d3e3f3g3h3",
    "a4b4c4d4e4f4g4h4",
    "a1b2c3d4e5f6g7h8",
    "b1c2d3e4f5g6h7",
    "c1d2e3f4g5h6",
    "d1e2f3g4h5",
)
_GRID = np.arange(64).reshape(8, 8)
SYMMETRIES = [np.rot90(side, turns) for side in (_GRID, _GRID.T) for turns in range(4)]
_IMAGES = [[[int(grid[square]) for square in parse_moves(text)] for grid in SYMMETRIES] for text in _PATTERNS]
_STARTS = [0, *accumulate(3 ** len(images[0]) for images in _IMAGES)]
_GROUPS = [
    (start, squares)
    for start, images in zip(_STARTS, _IMAGES, strict=False)
    for squares in {frozenset(image): image for image in reversed(images)}.values()
]
_OFFSETS = np.array([start for start, _ in _GROUPS], np.int32)
_MOBILITY, _POTENTIAL_MOBILITY, _EMPTIES, _SIZE = accumulate([_STARTS[-1], 32 * 32, 32 * 32, 64])
_GROUP_COUNT, _LANES = len(_GROUPS), 64
_HEAD = 8 * 256 * _LANES

FEATURES = _GROUP_COUNT + 3

_lanes = stack_array(SHORTS, _LANES)


@helper
def evaluate(weights: Pointer, me: int, opp: int) -> int:
    """Returns the final margin that `me`, the side to move, can expect."""
    lanes = _lanes()
    empties = count(~(me | opp))
    _read_groups(lanes, weights, me, opp)
    phase = _HEAD + min((60 - empties) >> 2, PHASES - 1) * _SIZE
    total = 0
    for group in range(_GROUP_COUNT):
        total += weights[phase + _OFFSETS[group] + np.uint16(lanes[group])]
    for index in _counted(me, opp):
        total += weights[phase + index]
    return (total + GRAIN // DISC // 2) // (GRAIN // DISC)


@helper
def list_features(features: Array, weights: Pointer, me: int, opp: int) -> None:
    """Fills `features` with the indices of the weights that `evaluate` adds up."""
    lanes = _lanes()
    _read_groups(lanes, weights, me, opp)
    for group in range(_GROUP_COUNT):
        features[group] = _OFFSETS[group] + np.uint16(lanes[group])
    features[-3], features[-2], features[-1] = _counted(me, opp)


@helper
def _read_groups(lanes: Pointer, digits: Pointer, me: int, opp: int) -> None:
    """Writes each group's contents to `lanes` as a number in base three.

    `digits` holds what each row of the board adds to every group, so the loop compiles to vector code.
    """
    for lane in range(_LANES):
        total = 0
        for row in range(8):
            mine, theirs = np.int64(me >> 8 * row) & 255, np.int64(opp >> 8 * row) & 255
            total += digits[(256 * row + mine) * _LANES + lane] + 2 * digits[(256 * row + theirs) * _LANES + lane]
        lanes[lane] = total


@helper
def _counted(me: int, opp: int) -> tuple[int, int, int]:
    """Returns the indices of the weights for mobility, potential mobility and the number of empty squares."""
    empty = ~(me | opp)
    return (
        _MOBILITY + 32 * min(count(legal_moves(me, opp)), 31) + min(count(legal_moves(opp, me)), 31),
        _POTENTIAL_MOBILITY + 32 * min(count(empty & around(opp)), 31) + min(count(empty & around(me)), 31),
        _EMPTIES + count(empty),
    )


@cache
def classes() -> Array:
    """Returns the number of the learned weight for each index. Mirror images share one weight."""
    first = np.arange(_SIZE)
    for start, (squares, *others) in zip(_STARTS, _IMAGES, strict=False):
        indices = np.arange(3 ** len(squares)).reshape([3] * len(squares))
        for mirrored in (other for other in others if set(other) == set(squares)):
            twins = start + indices.transpose([squares.index(square) for square in mirrored]).ravel()
            first[start : start + indices.size] = np.minimum(first[start : start + indices.size], twins)
    return np.asarray((np.cumsum(first == np.arange(_SIZE)) - 1)[first], np.int32)


def expand(knots: Array) -> Array:
    """Turns weights of the shape (KNOTS, classes) into what `evaluate` reads: the digits, then each phase's table."""
    weights = np.empty(_HEAD + PHASES * _SIZE, np.int16)
    places = np.zeros((64, _LANES), np.int64)
    for lane, (_, squares) in enumerate(_GROUPS):
        places[squares, lane] = 3 ** np.arange(len(squares))[::-1]
    bits = np.arange(256)[:, None] >> np.arange(8) & 1
    weights[:_HEAD] = (bits @ places.reshape(8, 8, _LANES)).ravel()
    for phase, table in enumerate(weights[_HEAD:].reshape(PHASES, _SIZE)):
        knot, share = divmod((4 * phase + 1.5) * (KNOTS - 1) / 60, 1)
        table[:] = np.rint((1 - share) * knots[int(knot)] + share * knots[int(knot) + 1]).astype(np.int16)[classes()]
    return weights


@cache
def load(path: Path = SHIPPED / "weights.npz") -> Array:
    """Returns the shipped weights, or those in a file that `arena train` wrote, ready for `evaluate`."""
    with np.load(path) as file:
        return expand(file["knots"])
