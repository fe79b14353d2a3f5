"""Solves the last dozen moves exactly, with no evaluation.

Each search here is a null-window test of whether the final margin of `me`, the side to move, is above `alpha`. If so,
it returns a lower bound above `alpha`, and otherwise an upper bound of at most `alpha`. Margins are in discs.
"""

import numpy as np
from numba import types

from engines.memory import DISC, EXACT, INFINITY, NO_MOVE, NODES, key_of, recall, remember
from engines.native import WORDS, Pointer, helper, stack_array
from othello.bitboard import count, flips, legal_moves, lowest
from othello.features import CORNERS, X_SQUARES, around, odd_quadrants, unsigned
from othello.simd import kernel

_SORT_FROM, _TABLE_FROM = 7, 9
"""The fewest empty squares at which it pays to sort the moves, and to use the transposition table."""
_SIGNATURE = types.int64(WORDS, types.uint64, types.uint64, types.int64, types.int64, types.uint64)

_QUADRANT = np.array([0x0F0F0F0F << (square & 4) + (square & 32) for square in range(64)], np.uint64)
_RIM, _SIDES, _ENDS = (unsigned(bits) for bits in (0xFF818181818181FF, 0x8181818181818181, 0xFF000000000000FF))
_NOT_A, _NOT_H, _ALL = (unsigned(bits) for bits in (0xFEFEFEFEFEFEFEFE, 0x7F7F7F7F7F7F7F7F, (1 << 64) - 1))

move_list = stack_array(WORDS, 40)
"""Each item is a move's priority, shifted up by six bits, and its square."""


@helper
def index_of(move: int) -> int:
    return count(~(move | -move))


@helper
def move_on(square: int) -> int:
    return np.uint64(1) << square  # type: ignore[return-value]


@helper
def take_best(moves: Pointer, start: int, end: int) -> int:
    """Removes and returns the best square of `moves[start:end]`. Most nodes need only one, so there is no full sort."""
    best = start
    for index in range(start + 1, end):
        best = index if moves[index] > moves[best] else best
    square: int = moves[best] & 63
    moves[best] = moves[start]
    return square


@helper
def final_margin(me: int, opp: int) -> int:
    """Returns the margin of a finished game for `me`. The empty squares go to the winner."""
    mine, theirs = count(me), count(opp)
    return 64 - 2 * theirs if mine > theirs else 2 * mine - 64 if mine < theirs else 0


@helper
def weighted_mobility(me: int, opp: int) -> int:
    moves = legal_moves(me, opp)
    return count(moves) + count(moves & CORNERS)


@helper
def margin_ceiling(me: int, opp: int, alpha: int) -> int:
    """Returns an upper bound on the final margin, from the opponent's stable discs.

    They are counted only if the opponent has enough discs to bring the bound well below `alpha`.
    """
    if 64 - 2 * count(opp) > alpha - 8:
        return 64
    empty = ~(me | opp)
    across, upright = _full(empty, 1, _NOT_A, _NOT_H) | _SIDES, _full(empty, 8, _ALL, _ALL) | _ENDS
    rising, falling = _full(empty, 7, _NOT_H, _NOT_A) | _RIM, _full(empty, 9, _NOT_A, _NOT_H) | _RIM
    safe, known = opp & across & upright & rising & falling, opp ^ opp
    while safe != known:
        known = safe
        straight = (safe << 1 | safe >> 1 | across) & (safe << 8 | safe >> 8 | upright)
        safe |= opp & straight & (safe << 7 | safe >> 7 | rising) & (safe << 9 | safe >> 9 | falling)
    return 64 - 2 * count(safe)


@helper
def _full(empty: int, step: int, up: int, down: int) -> int:
    """Returns the squares whose line along `step` is full. The masks `up` and `down` keep a step on the board."""
    for stride in (step, 2 * step, 4 * step):
        empty |= empty << stride & up | empty >> stride & down
        up, down = up & up << stride, down & down >> stride
    return ~empty


@helper
def _last_one(me: int, opp: int, square: int, alpha: int) -> int:
    """Searches a position whose only empty square is `square`."""
    margin = 2 * count(me) - 63
    turned = count(flips(me, opp, square))
    if turned:
        return margin + 2 * turned + 1
    unplayed = margin + 1 if margin > 0 else margin - 1
    if unplayed <= alpha:
        return unplayed
    turned = count(flips(opp, me, square))
    return margin - 2 * turned - 1 if turned else unplayed


@helper
def _either(me: int, opp: int, first: int, second: int, alpha: int) -> int:
    """Tries each of the last two empty squares for `me`. Returns -INFINITY if neither is legal."""
    best = -INFINITY
    turned = flips(me, opp, first)
    if turned:
        best = -_last_one(opp ^ turned, me | turned | first, second, -alpha - 1)
    if best > alpha:
        return best
    turned = flips(me, opp, second)
    if turned:
        best = max(best, -_last_one(opp ^ turned, me | turned | second, first, -alpha - 1))
    return best


@helper
def _last_two(me: int, opp: int, alpha: int) -> int:
    first = lowest(~(me | opp))
    second = ~(me | opp) ^ first
    best = _either(me, opp, first, second, alpha)
    if best > -INFINITY:
        return best
    best = _either(opp, me, first, second, -alpha - 1)
    return -best if best > -INFINITY else final_margin(me, opp)


@kernel(_SIGNATURE)
def _by_parity(memory: Pointer, me: int, opp: int, alpha: int, empties: int, odd: int) -> int:
    """Searches three empty squares or more, trying the quadrants `odd` first, since a region's last move is a gain."""
    memory[NODES] += 1
    moves = legal_moves(me, opp)
    if not moves:
        return -_by_parity(memory, opp, me, -alpha - 1, empties, odd) if legal_moves(opp, me) else final_margin(me, opp)
    best = -INFINITY
    while moves and best <= alpha:
        choice = moves & odd or moves
        move = lowest(choice & CORNERS or choice & ~X_SQUARES or choice)
        moves ^= move
        turned = flips(me, opp, move)
        theirs, mine = opp ^ turned, me | turned | move
        if empties == 3:
            memory[NODES] += 1
            best = max(best, -_last_two(theirs, mine, -alpha - 1))
        else:
            best = max(
                best, -_by_parity(memory, theirs, mine, -alpha - 1, empties - 1, odd ^ _QUADRANT[index_of(move)])
            )
    return best


@helper
def _list_fastest_first(moves: Pointer, me: int, opp: int, legal: int, odd: int, hint: int) -> int:
    total = 0
    while legal:
        move = lowest(legal)
        legal ^= move
        turned, square = flips(me, opp, move), index_of(move)
        mine = me | turned | move
        priority = -16 * weighted_mobility(opp ^ turned, mine) - 2 * count(around(mine) & ~(mine | opp))
        priority += 6 * count(move & odd) + 16 * count(move & CORNERS) - 8 * count(move & X_SQUARES)
        moves[total] = (INFINITY if square == hint else priority) << 6 | square
        total += 1
    return total


@kernel(_SIGNATURE)
def _by_mobility(memory: Pointer, me: int, opp: int, alpha: int, empties: int, odd: int) -> int:
    """Searches three empty squares or more, trying first the move that leaves the fewest replies."""
    ceiling = margin_ceiling(me, opp, alpha)
    if ceiling <= alpha:
        return ceiling
    if empties < _SORT_FROM:
        return _by_parity(memory, me, opp, alpha, empties, odd)
    memory[NODES] += 1
    legal = legal_moves(me, opp)
    key = key_of(me, opp)
    hint = NO_MOVE
    if not legal:
        return (
            -_by_mobility(memory, opp, me, -alpha - 1, empties, odd) if legal_moves(opp, me) else final_margin(me, opp)
        )
    if empties >= _TABLE_FROM:
        lower, upper, hint = recall(memory, key, empties, EXACT)
        at_least = lower // DISC
        at_most = -(-upper // DISC)  # rounded up
        if at_least > alpha:
            return at_least
        if at_most <= alpha:
            return at_most
    moves, best = move_list(), -INFINITY
    total = _list_fastest_first(moves, me, opp, legal, odd, hint)
    for index in range(total):
        square = take_best(moves, index, total)
        move = move_on(square)
        turned = flips(me, opp, move)
        value = -_by_mobility(
            memory, opp ^ turned, me | turned | move, -alpha - 1, empties - 1, odd ^ _QUADRANT[square]
        )
        best = max(best, value)
        if best > alpha:
            if empties >= _TABLE_FROM:
                remember(memory, key, empties, EXACT, best * DISC, INFINITY, square)
            return best
    if empties >= _TABLE_FROM:
        remember(memory, key, empties, EXACT, -INFINITY, best * DISC, NO_MOVE)
    return best


@helper
def bound(memory: Pointer, me: int, opp: int, alpha: int) -> int:
    """Returns a bound on the final margin, as the module's docstring says. It needs three empty squares or more."""
    return _by_mobility(memory, me, opp, alpha, count(~(me | opp)), odd_quadrants(~(me | opp)))
