"""A player for 8x8 with a book, learned patterns and an exact endgame. At a fixed depth it is `master:DEPTH`."""

import math
import time

from engines import book
from engines.clock import Allowance, allow
from engines.native import Pointer
from engines.patterns import evaluate
from engines.search import Searcher, Style, scorer
from othello.bitboard import count, legal_moves, pack, square_of
from othello.types import T_BOARD, T_CLOCK, T_SQUARE, Player

# EVOLVE-BLOCK-START opening book
BOOK_DISCS = 30  # tune 4..30: the book is consulted while the board has fewer discs
BOOK = book.load()


def from_book(me: int, opp: int) -> T_SQUARE | None:
    return BOOK.choose(me, opp) if count(me | opp) < BOOK_DISCS else None


# EVOLVE-BLOCK-END

# EVOLVE-BLOCK-START scoring
MOBILITY = 0  # tune -16..16: for each legal move, beyond what the patterns give, in 32nds of a disc


@scorer
def score(weights: Pointer, me: int, opp: int) -> int:
    """What the position is worth to `me`, the side to move. A disc of the final margin is 32."""
    value = evaluate(weights, me, opp)
    if MOBILITY:
        value += MOBILITY * (count(legal_moves(me, opp)) - count(legal_moves(opp, me)))
    return value


# EVOLVE-BLOCK-END

# EVOLVE-BLOCK-START clock management
SOLVED = 17  # tune 8..28: empty squares that it expects to solve with 100 ms left; each doubling adds one
SHARE = 0.6  # tune 0.2..2.0: of an even division of the clock, after which no deeper search begins
STRETCH = 2.5  # tune 1.0..6.0: how many times longer a search that has begun may run


def budget(left_ms: int, empties: int) -> Allowance:
    moves_to_think_on = max((empties - SOLVED - math.log2(max(left_ms, 1) / 100)) / 2, 0) + 2
    return allow(left_ms, empties, SHARE / moves_to_think_on, STRETCH)


# EVOLVE-BLOCK-END

# EVOLVE-BLOCK-START tree search
STYLE = Style(
    confidence=1.0,  # tune 0.3..3.0
    spread=0.3,  # tune 0.05..3.0
    spread_per_ply=0.2,  # tune 0.02..0.8
    spread_per_disc=0.06,  # tune 0.005..0.15
    standing_plies=4,  # tune 0..8
    standing=0.85,  # tune 0.1..2.0
    reduction=0.0,  # tune 0.0..1.0
    reduction_behind=0.0,  # tune 0.0..1.5
    reply_cost=0.5,  # tune 0.05..3.0
    window=1.5,  # tune 0.3..8.0
    leap=11,  # tune 4..18
)
DOUBT = 1.5  # tune 1.0..3.0: how much longer it thinks when the last search changed its mind
SEARCHER = Searcher(score, STYLE)


def think(me: int, opp: int, allowance: Allowance) -> T_SQUARE:
    began, square = time.thread_time(), None
    for line in SEARCHER.deepen(me, opp, allowance.hard):
        patience, square = allowance.soft * (DOUBT if line.square != square else 1), line.square
        if line.depth and time.thread_time() - began > patience:
            break
    return line.square


# EVOLVE-BLOCK-END


def ai(board: T_BOARD, player: Player, clock: T_CLOCK, depth: int | None = None) -> T_SQUARE:
    """Given a depth, it searches just so far, solves from twice as many empty squares, and has no book or ProbCut."""
    me, opp = pack(board, player.value)
    empties, moves = 64 - count(me | opp), legal_moves(me, opp)
    if count(moves) == 1:
        return square_of(moves)
    if depth:
        return SEARCHER.fixed(me, opp, empties if empties <= 2 * depth else depth).square
    return from_book(me, opp) or think(me, opp, budget(clock[player.value], empties))
