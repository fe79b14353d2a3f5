"""The compiled search: alpha-beta with a table, null moves, late-move reductions and a search of captures.

Its `memory` is a row of words: the slots below, the keys of the game so far, killer moves, history, and the table.
"""

from typing import Any

import numpy as np
from numba import types

from bitchess.attacks import count, kernel
from bitchess.board import (
    ALL,
    BOARD,
    FORCING,
    KINGS,
    ME,
    MOST_MOVES,
    OPP,
    PAWNS,
    QUEENS,
    ROOKS,
    Board,
    generate,
    in_check,
    key_of,
    piece_on,
    play,
    turned,
)
from engines.chess.features import evaluate
from engines.native import WORDS, Pointer, helper, stack_array, thread_time_ns, words_at

UNIT = 256
"""The value at which the odds of winning are e to 1."""
MATE = 30_000
DEEPEST = 64
GAME_PLIES = 1024
"""The keys of so many positions are kept, in a ring."""

NODES, DEADLINE, STOPPED, TABLE_MASK, RANDOM, ROOT_PLY, MARGIN, MOVE, VALUE, DEPTH, ROOT_MOVE, KEYS = range(12)
KILLERS = KEYS + GAME_PLIES
HISTORY = KILLERS + DEEPEST
TABLE = HISTORY + 64 * 64

_AT_LEAST, _AT_MOST = 1, 2
_BELOW_MATE = MATE - 2 * DEEPEST
_FIFTY_MOVES = 100
_NODES_BETWEEN_CLOCKS = 128
_QUIET = 1 << 20
"""Moves that are not quiet are ordered above this."""
_INT = types.int64

move_array = stack_array(WORDS, MOST_MOVES)


@helper
def random_below(memory: Pointer, limit: int) -> Any:
    memory[RANDOM] = memory[RANDOM] * 6364136223846793005 + 1442695040888963407
    return (memory[RANDOM] >> 33 & 0x3FFFFFFF) % limit


@kernel(_INT(BOARD, WORDS, _INT))
def write_moves(board: Board, moves: Pointer, mode: int) -> int:
    total: int = generate(board, moves, 0, mode)
    return total


@helper
def is_quiet(board: Board, move: int) -> bool:
    return not (piece_on(board, move >> 6 & 63) or move >> 12)


@helper
def clock_after(board: Board, move: int, clock: int) -> int:
    """Returns the plies since the last capture or move of a pawn."""
    return clock + 1 if is_quiet(board, move) and piece_on(board, move & 63) != PAWNS else 0


@helper
def is_drawn(memory: Pointer, board: Board, game_ply: int, clock: int) -> bool:
    """Notes the position's key, and returns whether it is a repetition, or nobody can win from it."""
    key = memory[KEYS + game_ply % GAME_PLIES] = np.int64(key_of(board))
    for back in range(4, min(clock, game_ply) + 1, 2):
        if memory[KEYS + (game_ply - back) % GAME_PLIES] == key:
            return True
    is_bare = count(board[ME] | board[OPP]) <= 3 and not board[PAWNS] | board[ROOKS] | board[QUEENS]
    return is_bare or (clock >= _FIFTY_MOVES and not in_check(board))


@helper
def _rank_moves(memory: Pointer, board: Board, moves: Pointer, total: int, known: int, ply: int) -> None:
    """Puts each move's priority above its 16 bits. Captures go by the kinds' order, which affects only the speed."""
    for index in range(total):
        move = moves[index]
        gain = piece_on(board, move >> 6 & 63) + (move >> 12)
        if move == known:
            priority = 4 * _QUIET
        elif gain:
            priority = 2 * _QUIET + 8 * gain - piece_on(board, move & 63)
        elif move == memory[KILLERS + ply]:
            priority = _QUIET
        else:
            priority = min(memory[HISTORY + move], _QUIET - 1) if ply else random_below(memory, _QUIET)
        moves[index] = priority << 16 | move


@helper
def _take_best(moves: Pointer, start: int, total: int) -> Any:
    best = start
    for index in range(start + 1, total):
        if moves[index] > moves[best]:
            best = index
    moves[best], moves[start] = moves[start], moves[best]
    return moves[start] & 0xFFFF


@helper
def _is_out_of_time(memory: Pointer) -> Any:
    memory[NODES] += 1
    if memory[NODES] % _NODES_BETWEEN_CLOCKS == 0 and memory[DEADLINE] and thread_time_ns() > memory[DEADLINE]:
        memory[STOPPED] = 1
    return memory[STOPPED]


@helper
def _from_here(value: int, ply: int) -> int:
    """Turns a mate's distance from the root into that from this node. A negative `ply` turns it back."""
    return value + ply if value > _BELOW_MATE else value - ply if value < -_BELOW_MATE else value


@kernel(_INT(WORDS, WORDS, BOARD, _INT, _INT, _INT))
def _search_captures(memory: Pointer, plan: Pointer, board: Board, alpha: int, beta: int, ply: int) -> int:
    checked, best = in_check(board), ply - MATE
    if _is_out_of_time(memory) or ply >= DEEPEST:
        return 0
    if not checked:
        best = min(max(evaluate(plan, board), -_BELOW_MATE), _BELOW_MATE)
        if best >= beta:
            return best
    moves = move_array()
    total = write_moves(board, moves, ALL if checked else FORCING)
    _rank_moves(memory, board, moves, total, 0, ply)
    for index in range(total):
        after = play(board, _take_best(moves, index, total))
        best = max(best, -_search_captures(memory, plan, after, -beta, -max(alpha, best), ply + 1))
        if best >= beta:
            break
    return best


@kernel(_INT(WORDS, WORDS, BOARD, _INT, _INT, _INT, _INT, _INT))
def search(
    memory: Pointer, plan: Pointer, board: Board, depth: int, alpha: int, beta: int, ply: int, clock: int
) -> int:
    """Returns a board's value for the side to move. At the root, each better move is left in `ROOT_MOVE`."""
    game_ply = memory[ROOT_PLY] + ply
    if is_drawn(memory, board, game_ply, clock) and ply:
        return 0
    checked = in_check(board)
    depth += checked
    if depth <= 0 or ply >= DEEPEST:
        return _search_captures(memory, plan, board, alpha, beta, ply)
    if _is_out_of_time(memory):
        return 0

    key = memory[KEYS + game_ply % GAME_PLIES]
    slot, is_scout = TABLE + 2 * (key & memory[TABLE_MASK]), beta - alpha == 1
    entry = memory[slot + 1] if memory[slot] == key else 0
    if is_scout and entry >> 18 & 0xFF >= depth:
        value = _from_here(entry >> 32, -ply)
        if entry >> 16 & (_AT_LEAST if value >= beta else _AT_MOST):
            return value

    if is_scout and not checked and abs(beta) < _BELOW_MATE:
        standing = evaluate(plan, board)
        if depth <= 3 and standing - memory[MARGIN] * depth >= beta:
            return standing
        may_pass = depth >= 3 and standing >= beta and board[ME] & ~(board[PAWNS] | board[KINGS])
        shallower = depth - 3 - depth // 4
        no_clock: Any = np.int64(0)  # with a literal 0, numba could not cache the call
        if may_pass and -search(memory, plan, turned(board), shallower, -beta, -alpha, ply + 1, no_clock) >= beta:
            return beta

    moves = move_array()
    total = write_moves(board, moves, ALL)
    if not total:
        return ply - MATE if checked else 0
    _rank_moves(memory, board, moves, total, entry & 0xFFFF, ply)
    best, best_move, bound = -MATE, entry & 0xFFFF, _AT_MOST
    for index in range(total):
        move = _take_best(moves, index, total)
        after, later, quiet = play(board, move), clock_after(board, move, clock), is_quiet(board, move)
        value = alpha + 1
        if quiet and index >= 3 and depth >= 3 and not checked:
            value = -search(memory, plan, after, depth - 2 - (index >= 10), -alpha - 1, -alpha, ply + 1, later)
        if value > alpha and index:
            value = -search(memory, plan, after, depth - 1, -alpha - 1, -alpha, ply + 1, later)
        if not index or alpha < value < beta:
            value = -search(memory, plan, after, depth - 1, -beta, -alpha, ply + 1, later)
        if memory[STOPPED]:
            return 0
        best = max(best, value)
        if value > alpha:
            alpha, best_move, bound = value, move, _AT_LEAST | _AT_MOST
            if not ply:
                memory[ROOT_MOVE] = move
        if value >= beta:
            bound = _AT_LEAST
            if quiet:
                memory[KILLERS + ply] = move
                memory[HISTORY + move] += depth * depth
            break
    memory[slot], memory[slot + 1] = key, _from_here(best, ply) << 32 | depth << 18 | bound << 16 | best_move
    return best


@kernel(types.void(_INT, _INT, BOARD, _INT, _INT, _INT, _INT))
def deepen(memory_at: int, plan_at: int, board: Board, clock: int, deepest: int, soft_ns: int, hard_ns: int) -> None:
    """Searches ever deeper, and leaves `MOVE`, `VALUE` and `DEPTH` in the memory. A `hard_ns` of 0 is no limit."""
    memory, began, moves = words_at(memory_at), thread_time_ns() if hard_ns else 0, move_array()
    memory[DEADLINE], memory[STOPPED], memory[VALUE], memory[DEPTH] = began + hard_ns, 0, 0, 0
    total = write_moves(board, moves, ALL)
    memory[ROOT_MOVE] = moves[0] if total else 0
    for depth in range(1, deepest + 1):
        value = search(memory, words_at(plan_at), board, depth, -MATE, MATE, 0, clock)
        if memory[STOPPED]:
            break
        memory[VALUE], memory[DEPTH] = value, depth
        if abs(value) > _BELOW_MATE or (hard_ns and (total == 1 or thread_time_ns() - began > soft_ns)):
            break
    memory[MOVE] = memory[ROOT_MOVE]
