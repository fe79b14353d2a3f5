"""Learns the pattern weights: self-play labels positions, and gradient descent fits the labels."""

import numpy as np
from numba import types

from engines import patterns
from engines.memory import GRAIN
from engines.native import Array, shorts_at
from engines.patterns import FEATURES, KNOTS, list_features
from engines.search import Searcher
from engines.self_play import POSITIONS, play_games
from othello.bitboard import count
from othello.simd import kernel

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
    return play_games(searcher, games, depth + 0.5, exact, seed)  # odd or even depths alone would bias the labels


def fit(model: Array, positions: Array, rate: float, seed: int) -> float:
    """Trains the model by one pass over the positions, in a random order.

    Returns the root mean square error in discs, where each position's error is taken just before its own step.
    """
    shuffled = np.random.default_rng(seed).permutation(len(positions))
    digits = patterns.expand(knots_of(model))
    return _descend(model, patterns.classes(), digits.ctypes.data, positions[shuffled], rate)


@kernel(types.float64(types.float32[:, :, ::1], types.int32[::1], types.int64, POSITIONS, types.float64))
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
