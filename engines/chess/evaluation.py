"""An evaluation made of named features, whose weights are learned and can be handed down."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import chess
import numpy as np

from bitchess.board import Board
from bitchess.convert import pack
from engines.chess import features, learning, tree
from engines.chess.features import MOST_FEATURES, WEIGHTS, Feature
from engines.native import Array

State = dict[str, Array]


class Positions(NamedTuple):
    boards: Array
    labels: Array
    """The chance that the side to move wins, a draw being half."""

    @classmethod
    def joined(cls, parts: Sequence["Positions"]) -> "Positions":
        return cls(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))

    def sample(self, most: int) -> "Positions":
        """Returns so many of them at random, or all in a random order."""
        chosen = np.random.permutation(len(self.labels))[:most]
        return Positions(self.boards[chosen], self.labels[chosen])


class Evaluation:
    def __init__(self, names: Sequence[str], state: Mapping[str, Array]) -> None:
        """A feature takes its weights from `state`, where its name is their key. A new one begins at zero."""
        named = {name: Feature.named(name) for name in names}
        if len(named) > MOST_FEATURES:
            raise ValueError(f"an evaluation may have {MOST_FEATURES} features, not {len(named)}")
        sizes = [
            1 + feature.size for feature in named.values()
        ]  # the first weight is the base, which all entries share
        starts = np.cumsum([0, *sizes])
        self._slices = {name: slice(*starts[index : index + 2]) for index, name in enumerate(named)}
        self._bases = np.repeat(starts[:-1], sizes)
        self._weights = np.zeros((starts[-1], 2, 2), np.float32)
        for name in named.keys() & state.keys():
            self._weights[self._slices[name]] = state[name]
        self.plan = np.zeros(WEIGHTS + starts[-1], np.int64)
        """What the compiled search reads."""
        rows = [(*feature[:3], start + 1) for feature, start in zip(named.values(), starts, strict=False)]
        self.plan[: 1 + 4 * len(rows)] = [len(rows), *np.ravel(rows)]
        self._pack_weights()

    def state(self) -> State:
        return {name: self._weights[part].copy() for name, part in self._slices.items()}

    def value(self, board: chess.Board | Board) -> float:
        """Returns the log-odds that the side to move wins, with no search."""
        packed = pack(board) if isinstance(board, chess.Board) else board
        return features.evaluate_at(self.plan.ctypes.data, packed) / tree.UNIT

    def fit(self, positions: Positions, rate: float) -> None:
        boards, labels = positions.sample(len(positions.labels))
        learning.descend(
            self.plan.ctypes.data, boards, labels, self._weights, self._bases, np.zeros(len(self._bases)), rate
        )
        self._pack_weights()

    def _pack_weights(self) -> None:
        values = self._weights[:, :, 0]
        when_full, when_empty = np.rint((values + values[self._bases]) * tree.UNIT).astype(np.int64).T
        self.plan[WEIGHTS:] = (when_full << 32) + when_empty
