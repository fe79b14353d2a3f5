"""Learns the pattern weights: self-play labels positions, and gradient descent fits the labels."""

import numpy as np
from numba import from_dtype, types

from engines import memory as mem
from engines import patterns
from engines.endgame import final_margin, move_on
from engines.memory import INFINITY
from engines.native import shorts_at, words_at
from engines.patterns import DISC, FEATURES, GRAIN, KNOTS, Array, list_features
from engines.search import Searcher
from engines.tree import search_root
from othello.bitboard import count, legal_moves, lowest, play
from othello.features import unsigned
from othello.position import Position
from othello.simd import kernel

POSITION = np.dtype([("me", np.uint64), ("opp", np.uint64), ("margin", np.float32)])

_POSITIONS = from_dtype(POSITION)[::1]
_START = Position.after()
_ME, _OPP = unsigned(_START.me), unsigned(_START.opp)
_RANDOM_MOVE_RATE = 0.05
"""The share of moves that are random. They are needed because a search mostly meets positions that good play avoids."""
_LAMBDA = 0.7
"""Temporal difference's lambda: the share of a label that comes from the next position's, and not from the search."""
_DAMPING = 2000.0
"""Adagrad's starting sum of squared errors. It keeps a rarely used weight from absorbing one position's whole error."""


def blank() -> Array:
    """Returns an untrained model of the shape (classes, KNOTS, 2): each weight, in discs, and its Adagrad sum."""
    model = np.zeros((patterns.classes().max() + 1, KNOTS, 2), np.float32)
    model[..., 1] = _DAMPING
    return model


def knots_of(model: Array) -> Array:
    """Returns a model's weights as integers, in the form that `patterns.expand` takes."""
    return np.asarray(np.rint(model[..., 0].T * GRAIN).clip(-32000, 32000), np.int16)


def self_play(knots: Array, games: int, depth: int, exact: int, seed: int) -> Array:
    """Returns labelled positions from games that search `depth` plies and solve from `exact` empty squares."""
    searcher = Searcher(megabytes=1, weights=patterns.expand(knots))
    positions = np.zeros(60 * games, POSITION)
    return positions[: _play_games(positions, searcher.address, games, depth, exact, seed)]


def fit(model: Array, positions: Array, rate: float, seed: int) -> float:
    """Trains the model by one pass over the positions, in a random order.

    Returns the root mean square error in discs, where each position's error is taken just before its own step.
    """
    shuffled = np.random.default_rng(seed).permutation(len(positions))
    digits = patterns.expand(knots_of(model))
    return _descend(model, patterns.classes(), digits.ctypes.data, positions[shuffled], rate)


@kernel(types.int64(_POSITIONS, *[types.int64] * 5))
def _play_games(positions: Array, address: int, games: int, depth: int, exact: int, seed: int) -> int:
    """Fills `positions` from self-play with the search memory at `address`, and returns how many it wrote."""
    np.random.seed(seed)
    memory = words_at(address)
    total = 0
    # For each position of a game: -1 if the next is the opponent's, 1 after a pass, and 0 if the move was random.
    signs = np.zeros(60, np.int64)
    for _ in range(games):
        me, opp, first = _ME, _OPP, total
        opening = np.random.randint(1, 13) if np.random.random() < 0.9 else np.random.randint(13, 50)
        memory[mem.AGE] += 1
        while legal_moves(me, opp):
            legal = legal_moves(me, opp)
            empties = count(~(me | opp))
            ply = total - first
            if 61 - empties > opening:
                # Odd and even depths are mixed, since either alone biases the labels.
                plies = empties if empties <= exact else depth + np.random.randint(2)
                positions[total].me, positions[total].opp = me, opp
                positions[total].margin = search_root(address, me, opp, plies, -INFINITY, INFINITY) / DISC
                total += 1
            move = move_on(memory[mem.BEST])
            signs[ply] = -1
            if 61 - empties <= opening or np.random.random() < _RANDOM_MOVE_RATE:
                for _ in range(np.random.randint(count(legal))):
                    legal ^= lowest(legal)
                move = lowest(legal)
                signs[ply] = 0
            me, opp = play(me, opp, move)
            if not legal_moves(me, opp):
                me, opp = opp, me
                signs[ply] = -signs[ply]
        following = float(final_margin(me, opp))
        for index in range(total - 1, first - 1, -1):
            sign = signs[index - first]
            if sign:
                positions[index].margin += _LAMBDA * (sign * following - positions[index].margin)
            following = positions[index].margin
    return total


@kernel(types.float64(types.float32[:, :, ::1], types.int32[::1], types.int64, _POSITIONS, types.float64))
def _descend(model: Array, classes: Array, digits: int, positions: Array, rate: float) -> float:
    """Takes one Adagrad step for each position, and returns the root mean square error."""
    features = np.empty(FEATURES, np.int32)
    squared_errors = 0.0
    for position in positions:
        list_features(features, shorts_at(digits), position.me, position.opp)
        place = (count(position.me | position.opp) - 4) * (KNOTS - 1) / 60
        knot, later = int(place), np.float32(place % 1)
        error = position.margin
        for index in range(FEATURES):
            features[index] = shared = classes[features[index]]
            error -= (np.float32(1) - later) * model[shared, knot, 0] + later * model[shared, knot + 1, 0]
        squared_errors += error * error
        for at, slope in ((knot, (np.float32(1) - later) * error), (knot + 1, later * error)):
            for shared in features:
                model[shared, at, 1] += slope * slope
                model[shared, at, 0] += np.float32(rate) * slope / np.sqrt(model[shared, at, 1])
    return float(np.sqrt(squared_errors / max(len(positions), 1)))
