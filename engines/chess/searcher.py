"""The search as a program uses it: on a python-chess board, by depth or by the clock."""

import random
from typing import NamedTuple

import chess
import numpy as np

from bitchess.board import key_of
from bitchess.convert import pack, unpack_move
from engines.chess import learning, tree
from engines.chess.evaluation import Evaluation, Positions

_START = pack(chess.Board())
_NEVER = -9


class Line(NamedTuple):
    move: chess.Move
    value: float
    """The log-odds that the side to move wins. A mate that it has found is beyond 100."""
    depth: int


class Search:
    """It keeps its table between moves. It sees repetitions within the board's own moves, and its earlier calls."""

    def __init__(self, evaluation: Evaluation, margin: float = 0.6, table_bits: int = 16) -> None:
        """A position is not searched if its value is `margin` above the window, for each of up to three plies left."""
        self._evaluation = evaluation
        self._memory = np.zeros(tree.TABLE + (2 << table_bits), np.int64)
        self._memory[[tree.TABLE_MASK, tree.MARGIN]] = (1 << table_bits) - 1, round(margin * tree.UNIT)
        self._addresses = self._memory.ctypes.data, evaluation.plan.ctypes.data
        self._last_ply = _NEVER

    @property
    def nodes(self) -> int:
        return int(self._memory[tree.NODES])

    def forget(self) -> None:
        """Empties the table and the record of the game, so that the next search depends on no earlier one."""
        self._memory[tree.KEYS :], self._last_ply = 0, _NEVER

    def best(
        self,
        board: chess.Board,
        seconds: float = 0,
        most_seconds: float = 0,
        depth: int = 40,
        rng: random.Random | None = None,
    ) -> Line:
        """Begins no new depth after `seconds` of CPU time, and stops at `most_seconds`. With none, it goes to `depth`.

        Of moves that seem equal, it picks one at random.
        """
        memory, packed, ply = self._memory, pack(board), board.ply()
        self._note_earlier_positions(board)
        memory[tree.ROOT_PLY], memory[tree.RANDOM] = ply, (rng or random).getrandbits(63)
        limits = int(seconds * 1e9), int(max(most_seconds, seconds) * 1e9) or int(seconds > 0)
        tree.deepen(*self._addresses, packed, board.halfmove_clock, depth, *limits)
        move, value, reached = memory[tree.MOVE : tree.DEPTH + 1].tolist()
        return Line(unpack_move(move, board.turn), value / tree.UNIT, reached)

    def _note_earlier_positions(self, board: chess.Board) -> None:
        """Those up to the last call are known already, if that was this side's last move."""
        unknown = min(board.halfmove_clock, 1 if board.ply() == self._last_ply + 2 else tree.GAME_PLIES)
        self._last_ply = board.ply()
        if unknown:
            earlier, keys = board.copy(stack=unknown), self._memory[tree.KEYS :].view(np.uint64)
            while earlier.move_stack:
                earlier.pop()
                keys[earlier.ply() % tree.GAME_PLIES] = key_of(pack(earlier))

    def self_play(self, games: int, depth: int, hindsight: float) -> Positions:
        """Returns the quiet positions of some games against itself, labelled by TD(lambda) with that `hindsight`."""
        boards = np.empty((games * learning.LONGEST_GAME, len(_START)), np.uint64)
        labels, trust, end = np.empty(len(boards)), np.empty(learning.LONGEST_GAME), 0
        self.forget()
        self._memory[tree.RANDOM] = random.getrandbits(63)
        for _ in range(games):
            end += learning.play_one_game(*self._addresses, _START, depth, hindsight, boards[end:], labels[end:], trust)
        quiet = labels[:end] >= 0
        return Positions(boards[:end][quiet], labels[:end][quiet])
