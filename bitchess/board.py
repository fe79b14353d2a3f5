"""The rules of chess: legal moves, making a move, and hashing. All work in Python and inside numba code.

A board is a tuple of ten sets of squares, indexed by the constants here. It is always seen from the side to move, whose
pawns go up, so `play` turns it over. A move is `origin | target << 6 | promotion << 12`, on that board, where the
promotion is 0 or the index of a kind of piece. Castling is the king's move. Arguments are not checked.
"""

from typing import Any, TypeAlias

import numpy as np
from numba import types

from bitchess.attacks import (
    BETWEEN,
    EVERY,
    NONE,
    NOT_A_FILE,
    NOT_H_FILE,
    ONE,
    THROUGH,
    beside,
    bishop_attacks,
    count,
    first,
    flip,
    inlined,
    kernel,
    king_attacks,
    knight_attacks,
    rook_attacks,
)

Board: TypeAlias = tuple[Any, ...]
BOARD = types.UniTuple(types.uint64, 10)
"""The type of a board, for the signatures of numba functions."""

ME, PAWNS, KNIGHTS, BISHOPS, ROOKS, QUEENS, KINGS, OPP, CASTLES, PASSANT = range(10)
"""The kinds of piece hold both sides', and have python-chess's numbers. `CASTLES` are the rooks that may still castle,
and `PASSANT` is the square on which a pawn may be taken in passing."""
MOST_MOVES = 256
ALL, FORCING, COUNT_ONLY = range(3)
"""What `generate` writes: all legal moves, only captures and promotions, or nothing."""

_FIRST_RANK, _THIRD_RANK, _LAST_RANK = (np.uint64(0xFF << 8 * rank) for rank in (0, 2, 7))
_SHORT_ROOK, _SHORT_PATH = np.uint64(0x80), np.uint64(0x60)
_LONG_ROOK, _LONG_PATH, _LONG_GAP = np.uint64(0x01), np.uint64(0x0C), np.uint64(0x0E)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_MOVES = types.int64[::1]


@kernel(types.uint64(BOARD, types.int64, types.uint64))
def attackers(board: Board, square: int, occupied: int) -> int:
    """Returns the opponent's pieces that attack a square, if `occupied` are the squares that block a line."""
    found: int = board[OPP] & (
        beside(ONE << square) << 8 & board[PAWNS]
        | knight_attacks(square) & board[KNIGHTS]
        | bishop_attacks(square, occupied) & (board[BISHOPS] | board[QUEENS])
        | rook_attacks(square, occupied) & (board[ROOKS] | board[QUEENS])
        | king_attacks(square) & board[KINGS]
    )
    return found


@kernel(types.boolean(BOARD))
def in_check(board: Board) -> bool:
    return bool(attackers(board, first(board[ME] & board[KINGS]), board[ME] | board[OPP]))


@kernel(types.int64(BOARD, types.int64))
def piece_on(board: Board, square: int) -> int:
    """Returns the kind of the piece on a square, or 0 if it is empty."""
    bit = ONE << square
    minor = (
        PAWNS * bool(board[PAWNS] & bit) + KNIGHTS * bool(board[KNIGHTS] & bit) + BISHOPS * bool(board[BISHOPS] & bit)
    )
    return (
        minor + ROOKS * bool(board[ROOKS] & bit) + QUEENS * bool(board[QUEENS] & bit) + KINGS * bool(board[KINGS] & bit)
    )


@kernel(BOARD(BOARD))
def turned(board: Board) -> Board:
    """Returns the board as the opponent sees it, as if the side to move had passed."""
    me, pawns, knights, bishops, rooks, queens, kings, opp, castles, _ = board
    return (
        flip(opp), flip(pawns), flip(knights), flip(bishops), flip(rooks), flip(queens), flip(kings), flip(me),
        flip(castles), NONE,
    )  # fmt: skip


@inlined
def _after(pieces: Any, origin: Any, target: Any) -> Any:
    """Returns one kind of piece after a move, which may be that of such a piece, or may take one."""
    return (pieces | target) ^ origin if pieces & origin else pieces & ~target


@kernel(BOARD(BOARD, types.int64))
def play(board: Board, move: int) -> Board:
    """Returns the board after a legal move, as the next player sees it."""
    origin, target, promotion = ONE << (move & 63), ONE << (move >> 6 & 63), move >> 12
    me, opp, castles, passant = (
        board[ME] ^ origin ^ target,
        board[OPP] & ~target,
        board[CASTLES] & ~origin & ~target,
        NONE,
    )
    pawns, kings = _after(board[PAWNS], origin, target), _after(board[KINGS], origin, target)
    knights, bishops = _after(board[KNIGHTS], origin, target), _after(board[BISHOPS], origin, target)
    rooks, queens = _after(board[ROOKS], origin, target), _after(board[QUEENS], origin, target)
    if promotion:
        pawns ^= target
        knights |= target if promotion == KNIGHTS else NONE
        bishops |= target if promotion == BISHOPS else NONE
        rooks |= target if promotion == ROOKS else NONE
        queens |= target if promotion == QUEENS else NONE
    elif pawns & target & board[PASSANT]:
        pawns, opp = pawns ^ target >> 8, opp ^ target >> 8
    elif pawns & target & origin << 16 and beside(target) & pawns & opp:
        passant = origin << 8
    elif kings & target:
        castles &= ~_FIRST_RANK
        if target in (origin << 2, origin >> 2):
            rook_move = _SHORT_ROOK | target >> 1 if target > origin else _LONG_ROOK | target << 1
            me, rooks = me ^ rook_move, rooks ^ rook_move
    return (
        flip(opp), flip(pawns), flip(knights), flip(bishops), flip(rooks), flip(queens), flip(kings), flip(me),
        flip(castles), flip(passant),
    )  # fmt: skip


@kernel(types.uint64(BOARD))
def key_of(board: Board) -> int:
    """Returns a hash of the board. It is the same for the position with the colours exchanged."""
    key = NONE
    for squares in board:
        key = (key ^ squares) * _MIXER
        key ^= key >> 32
    hashed: int = key
    return hashed


@inlined
def _attacked(board: Board, occupied: Any) -> Any:
    """Returns all the squares that the opponent attacks."""
    opp = board[OPP]
    attacked = beside(board[PAWNS] & opp) >> 8 | king_attacks(first(board[KINGS] & opp))
    knights = board[KNIGHTS] & opp
    diagonal, straight = (board[BISHOPS] | board[QUEENS]) & opp, (board[ROOKS] | board[QUEENS]) & opp
    while knights:
        attacked |= knight_attacks(first(knights))
        knights &= knights - ONE
    while diagonal:
        attacked |= bishop_attacks(first(diagonal), occupied)
        diagonal &= diagonal - ONE
    while straight:
        attacked |= rook_attacks(first(straight), occupied)
        straight &= straight - ONE
    return attacked


@inlined
def _pinned(board: Board, king: int) -> Any:
    """Returns the mover's pieces that stand alone between its king and a piece that would attack it."""
    opp, pinned = board[OPP], NONE
    aiming = bishop_attacks(king, opp) & (board[BISHOPS] | board[QUEENS])
    aiming = (aiming | rook_attacks(king, opp) & (board[ROOKS] | board[QUEENS])) & opp
    while aiming:
        shields = BETWEEN[king, first(aiming)] & board[ME]
        pinned |= NONE if shields & (shields - ONE) else shields
        aiming &= aiming - ONE
    return pinned


@inlined
def _add(moves: Any, end: int, origin: int, targets: Any, mode: int) -> int:
    if mode == COUNT_ONLY:
        return end + count(targets)
    while targets:
        moves[end] = origin | first(targets) << 6
        end += 1
        targets &= targets - ONE
    return end


@inlined
def _add_steps(moves: Any, end: int, step: int, targets: Any, mode: int) -> int:
    """Adds the moves of pawns that have all gone by the same `step`."""
    if mode == COUNT_ONLY:
        return end + count(targets) + 3 * count(targets & _LAST_RANK)
    while targets:
        target = first(targets)
        for promotion in range(QUEENS, PAWNS, -1) if target >= 56 else range(1):
            moves[end] = target - step | target << 6 | promotion << 12
            end += 1
        targets &= targets - ONE
    return end


@inlined
def _add_pawns(board: Board, moves: Any, end: int, pawns: Any, allowed: Any, mode: int) -> int:
    empty, prey = ~(board[ME] | board[OPP]), board[OPP] & allowed
    allowed &= _LAST_RANK if mode == FORCING else EVERY
    stepped = pawns << 8 & empty
    end = _add_steps(moves, end, 8, stepped & allowed, mode)
    end = _add_steps(moves, end, 16, (stepped & _THIRD_RANK) << 8 & empty & allowed, mode)
    end = _add_steps(moves, end, 7, (pawns & NOT_A_FILE) << 7 & prey, mode)
    total: int = _add_steps(moves, end, 9, (pawns & NOT_H_FILE) << 9 & prey, mode)
    return total


@inlined
def _add_in_passing(board: Board, moves: Any, end: int, king: int, mode: int) -> int:
    """Two pawns leave one rank, so the king's safety is checked anew."""
    target = board[PASSANT]
    takers = beside(target) >> 8 & board[PAWNS] & board[ME]
    while takers:
        origin = first(takers)
        occupied = (board[ME] | board[OPP]) ^ (ONE << origin | target | target >> 8)
        if not attackers(board, king, occupied) & ~(target >> 8):
            end = _add(moves, end, origin, target, mode)
        takers &= takers - ONE
    return end


@inlined
def generate(board: Board, moves: Any, end: int, mode: int) -> int:
    """Writes legal moves into an array, or through a pointer, from the index `end`, and returns the new end.

    It works only inside numba code. Its callers compile it, so a program should prefer `legal_moves`.
    """
    me, occupied = board[ME], board[ME] | board[OPP]
    king_bit = me & board[KINGS]
    king, wanted = first(king_bit), board[OPP] if mode == FORCING else ~me
    attacked = _attacked(board, occupied ^ king_bit)
    steps, allowed = king_attacks(king) & ~attacked, EVERY
    if attacked & king_bit:
        checkers = attackers(board, king, occupied)
        allowed = NONE if checkers & (checkers - ONE) else checkers | BETWEEN[king, first(checkers)]
    else:
        if board[CASTLES] & _SHORT_ROOK and not _SHORT_PATH & (occupied | attacked):
            steps |= king_bit << 2
        if board[CASTLES] & _LONG_ROOK and not _LONG_GAP & occupied | _LONG_PATH & attacked:
            steps |= king_bit >> 2
    end = _add(moves, end, king, steps & wanted, mode)

    pinned, wanted = _pinned(board, king), wanted & allowed
    knights = board[KNIGHTS] & me & ~pinned
    diagonal, straight = (board[BISHOPS] | board[QUEENS]) & me, (board[ROOKS] | board[QUEENS]) & me
    while knights:
        end = _add(moves, end, first(knights), knight_attacks(first(knights)) & wanted, mode)
        knights &= knights - ONE
    while diagonal:
        origin = first(diagonal)
        free = THROUGH[king, origin] if pinned & ONE << origin else EVERY
        end = _add(moves, end, origin, bishop_attacks(origin, occupied) & wanted & free, mode)
        diagonal &= diagonal - ONE
    while straight:
        origin = first(straight)
        free = THROUGH[king, origin] if pinned & ONE << origin else EVERY
        end = _add(moves, end, origin, rook_attacks(origin, occupied) & wanted & free, mode)
        straight &= straight - ONE

    end = _add_pawns(board, moves, end, board[PAWNS] & me & ~pinned, allowed, mode)
    held = board[PAWNS] & pinned
    while held:
        end = _add_pawns(board, moves, end, ONE << first(held), allowed & THROUGH[king, first(held)], mode)
        held &= held - ONE
    total: int = _add_in_passing(board, moves, end, king, mode) if board[PASSANT] else end
    return total


@kernel(types.int64(BOARD, _MOVES))
def legal_moves(board: Board, moves: Any) -> int:
    """Writes the legal moves into an int64 array of `MOST_MOVES`, and returns their number."""
    total: int = generate(board, moves, 0, ALL)
    return total


@kernel(types.int64(BOARD, _MOVES))
def forcing_moves(board: Board, moves: Any) -> int:
    """Like `legal_moves`, for only the captures and promotions."""
    total: int = generate(board, moves, 0, FORCING)
    return total


@kernel(types.int64(BOARD, types.int64, _MOVES, types.int64))
def _count_leaves(board: Board, depth: int, moves: Any, start: int) -> int:
    end, leaves = generate(board, moves, start, ALL), 0
    if depth == 1:
        return int(end - start)
    for index in range(start, end):
        after = play(board, moves[index])
        leaves += generate(after, moves, 0, COUNT_ONLY) if depth == 2 else _count_leaves(after, depth - 1, moves, end)
    return leaves


def perft(board: Board, depth: int) -> int:
    """Counts the sequences of `depth` legal moves. The last move of each is counted without being played."""
    return _count_leaves(board, depth, np.empty(depth * MOST_MOVES, np.int64), 0) if depth else 1
