"""The 8x8 kernels, callable from Python and from a program's own numba code.

A set of squares is a `uint64` whose bit `8 * row + col` stands for (row, col); a move is a set of one.
A position is two sets: `me`, the side to move, and `opp`. Arguments are not checked.
In numba, arithmetic that mixes `uint64` with a signed integer gives a float: keep to `& | ^ ~` on sets.
"""

import numpy as np
from numba import types

from othello.simd import kernel, popcount, vector_flips, vector_moves
from othello.types import T_BOARD

_ANY_BOARD = types.Array(types.boolean, 3, "A", readonly=True)


@kernel("uint64(uint64, uint64)")
def legal_moves(me: int, opp: int) -> int:
    """Returns the squares where `me` may play."""
    moves: int = vector_moves(me, opp)
    return moves


@kernel("uint64(uint64, uint64, uint64)")
def flips(me: int, opp: int, move: int) -> int:
    """Returns the discs that turn when `me` plays on the empty square `move`."""
    flipped: int = vector_flips(me, opp, move)
    return flipped


@kernel("UniTuple(uint64, 2)(uint64, uint64, uint64)")
def play(me: int, opp: int, move: int) -> tuple[int, int]:
    """Returns the position after a legal move, seen by the next player: (their discs, mine)."""
    flipped = flips(me, opp, move)
    return opp ^ flipped, me | flipped | move


@kernel("int64(uint64)")
def count(squares: int) -> int:
    """Returns how many squares the set holds."""
    total: int = popcount(squares)
    return total


@kernel("uint64(uint64)")
def lowest(squares: int) -> int:
    """Returns the first square of the set, row by row, as a set of one."""
    return squares & -squares


@kernel("UniTuple(int64, 2)(uint64)")
def square_of(move: int) -> tuple[int, int]:
    """Returns the (row, col) of a set of one."""
    index = count(~(move | -move))
    return index >> 3, index & 7


@kernel(types.UniTuple(types.uint64, 2)(_ANY_BOARD, types.int64))
def pack(board: T_BOARD, colour: int) -> tuple[int, int]:
    """Returns (me, opp) from an (8, 8, 2) bool board, where `colour` is `player.value`."""
    me = opp = np.uint64(0)
    for index in range(64):
        me |= np.uint64(board[index >> 3, index & 7, colour]) << np.uint64(index)
        opp |= np.uint64(board[index >> 3, index & 7, 1 - colour]) << np.uint64(index)
    return me, opp  # type: ignore[return-value]


@kernel("void(boolean[:, :, ::1], uint64, uint64)")
def unpack(board: T_BOARD, black: int, white: int) -> None:
    """Writes both sets onto an (8, 8, 2) bool board."""
    for index in range(64):
        board[index >> 3, index & 7, 0] = (black >> index) & 1
        board[index >> 3, index & 7, 1] = (white >> index) & 1


@kernel("int64(uint64, uint64, int64)")
def perft(me: int, opp: int, depth: int) -> int:
    """Counts the leaves of the game tree at `depth`, a pass being one ply and a finished game one leaf."""
    if depth == 0:
        return 1
    moves = legal_moves(me, opp)
    if not moves:
        return perft(opp, me, depth - 1) if legal_moves(opp, me) else 1
    leaves = 0
    while moves:
        move = lowest(moves)
        moves ^= move
        theirs, mine = play(me, opp, move)
        if depth == 2:  # the last ply is counted, not played; a pass and a finished game are one leaf alike
            leaves += max(count(legal_moves(theirs, mine)), 1)
        else:
            leaves += perft(theirs, mine, depth - 1)
    return leaves
