"""The kernels of learning: self-play that labels positions by temporal differences, and gradient descent on those."""

import math
from typing import Any

from numba import types

from bitchess.attacks import kernel
from bitchess.board import ALL, BOARD, Board, in_check, play, turned
from engines.chess import tree
from engines.chess.features import FULL_BOARD, entry_array, find_entries, fullness
from engines.native import helper, words_at

LONGEST_GAME = 160

_RANDOM_OPENING = 6
_ONE_MOVE_IN = 25
"""So often a move is random, so that the games see what each piece's loss does."""
_FORGETTING, _DAMPING = 0.9999, 0.2
_INT, _BOARDS, _FLOATS = types.int64, types.uint64[:, ::1], types.float64[::1]


@helper
def _chance(log_odds: float) -> float:
    return 1 / (1 + math.exp(-min(max(log_odds, -20), 20)))


@kernel(_INT(_INT, _INT, BOARD, _INT, types.float64, _BOARDS, _FLOATS, _FLOATS))
def play_one_game(
    memory_at: int, plan_at: int, board: Board, depth: int, hindsight: float, boards: Any, labels: Any, trust: Any
) -> int:
    """Writes a game's boards, each with the mover's chance of winning, and returns their number.

    A label is the search's value, moved by `hindsight` towards the next label. A board that is not quiet gets -1.
    """
    memory, moves, clock, plies, outcome = words_at(memory_at), tree.move_array(), 0, 0, -1.0
    while plies < LONGEST_GAME:
        total = tree.write_moves(board, moves, ALL)
        if not total or tree.is_drawn(memory, board, plies, clock):
            outcome = 0.0 if not total and in_check(board) else 0.5
            break
        memory[tree.ROOT_PLY] = plies
        tree.deepen(memory_at, plan_at, board, clock, depth, 0, 0)
        move = memory[tree.MOVE]
        for index in range(len(board)):
            boards[plies, index] = board[index]
        labels[plies] = _chance(memory[tree.VALUE] / tree.UNIT)
        is_random = plies < _RANDOM_OPENING or not tree.random_below(memory, _ONE_MOVE_IN)
        trust[plies] = 0 if is_random else hindsight
        if in_check(board) or not tree.is_quiet(board, move):
            boards[plies, 0] = 0
        move = moves[tree.random_below(memory, total)] if is_random else move
        board, clock, plies = play(board, move), tree.clock_after(board, move, clock), plies + 1
    for ply in range(plies - 1, -1, -1):
        outcome = labels[ply] if outcome < 0 else labels[ply] + trust[ply] * (1 - outcome - labels[ply])
        labels[ply] = outcome if boards[ply, 0] else -1
    return plies


@helper
def _board_in(rows: Any, n: int) -> Board:
    return (
        rows[n, 0], rows[n, 1], rows[n, 2], rows[n, 3], rows[n, 4], rows[n, 5], rows[n, 6], rows[n, 7], rows[n, 8],
        rows[n, 9],
    )  # fmt: skip


@kernel(types.void(_INT, _BOARDS, _FLOATS, types.float32[:, :, ::1], _INT[::1], _FLOATS, types.float64))
def descend(plan_at: int, boards: Any, labels: Any, weights: Any, bases: Any, slopes: Any, rate: float) -> None:
    """Takes one step of AdaGrad for each board. `weights[entry, phase]` is a weight and its sum of squared gradients.

    An entry counts together with its feature's base, `bases[entry]`, which learns a piece's worth much sooner than each
    entry could. `slopes` is room to work in.
    """
    plan, entries = words_at(plan_at), entry_array()
    for row in range(len(boards)):
        board = _board_in(boards, row)
        full, value = fullness(board) / FULL_BOARD, 0.0
        for sign, side in ((1.0, board), (-1.0, turned(board))):
            for index in range(find_entries(plan, side, entries)):
                for entry in (entries[index], bases[entries[index]]):
                    slopes[entry] += sign
                    value += sign * (full * weights[entry, 0, 0] + (1 - full) * weights[entry, 1, 0])
        error = _chance(value) - labels[row]
        for entry in range(len(slopes)):
            if slopes[entry]:
                for phase, share in ((0, full), (1, 1 - full)):
                    gradient = error * slopes[entry] * share
                    weights[entry, phase, 1] = _FORGETTING * weights[entry, phase, 1] + gradient * gradient
                    weights[entry, phase, 0] -= rate * gradient / math.sqrt(weights[entry, phase, 1] + _DAMPING)
                slopes[entry] = 0
