"""The yardsticks' knowledge, written by hand: the textbook values of the pieces. No candidate can import this."""

import random

import chess
import numpy as np

from engines.chess import Evaluation, Search

PAWN = 0.5
"""What a pawn is worth to this evaluation, in log-odds."""

_VALUES = {chess.PAWN: 1, chess.KNIGHT: 3, chess.BISHOP: 3, chess.ROOK: 5, chess.QUEEN: 9, chess.KING: 0}
_CENTRAL = [min(rank, 7 - rank) + file for rank in range(8) for file in range(4)]
_IN_PAWNS: dict[str, tuple[float, list[float], list[float]]] = {
    "pawns by rank": (1, [0.02 * rank for rank in range(8)], [0.02 * rank**2 for rank in range(8)]),
    "knights by square": (2.7, [0.08 * each for each in _CENTRAL], [0.05 * each for each in _CENTRAL]),
    "bishops by moves": (2.8, [0.04 * moves for moves in range(28)], [0.04 * moves for moves in range(28)]),
    "rooks by moves": (4.8, [0.02 * moves for moves in range(28)], [0.04 * moves for moves in range(28)]),
    "queens": (9, [0], [0]),
    "kings by square": (0, [-0.15 * each for each in _CENTRAL], [0.1 * each for each in _CENTRAL]),
}
"""For each feature: its base, and its entries on a full board and on an empty one."""


def classical_search() -> Search:
    state = {}
    for name, (base, when_full, when_empty) in _IN_PAWNS.items():
        weights = PAWN * np.array([(base, base), *zip(when_full, when_empty, strict=True)])
        state[name] = np.stack([weights, np.zeros_like(weights)], axis=-1)
    return Search(Evaluation(list(state), state), table_bits=14)


def at_random(board: chess.Board, player: chess.Color, clock: tuple[int, int]) -> chess.Move:
    return random.choice(list(board.legal_moves))


def greedy(board: chess.Board, player: chess.Color, clock: tuple[int, int]) -> chess.Move:
    """Takes or promotes to the most that it can, whatever follows."""

    def gain(move: chess.Move) -> float:
        pieces = (board.piece_type_at(move.to_square), move.promotion)
        return sum(_VALUES[piece] for piece in pieces if piece) + random.random()

    return max(board.legal_moves, key=gain)


class FixedDepth:
    """An `ai()` that searches so many plies, and then the captures."""

    def __init__(self, depth: int) -> None:
        self._depth, self._search, self._ply = depth, classical_search(), 0

    def __call__(self, board: chess.Board, player: chess.Color, clock: tuple[int, int]) -> chess.Move:
        if board.ply() != self._ply + 2:  # a new game, which must not depend on the last
            self._search.forget()
        self._ply = board.ply()
        return self._search.best(board, depth=self._depth).move
