"""A player for 8x8: a book, a small network that learns by self-play, selective search and an exact endgame."""

import math
import time

from engines import book
from engines.clock import Allowance, allow
from engines.network import Network, State, score, shipped
from engines.searcher import Style, TreeSearch
from evolve.state import load
from othello.bitboard import count, legal_moves, pack, square_of
from othello.types import T_BOARD, T_CLOCK, T_SQUARE, Player

# EVOLVE-BLOCK-START evaluation
WIDTH = 32
PHASES = 1
TABLES = [
    # TABLES-START
    "a1 b1 c1 a2 b2 c2 a3 b3 c3",
    "a1 b1 c1 d1 e1 a2 b2 c2 d2 e2",
    "a1 b1 c1 d1 a2 b2 c2 a3 b3 a4",
    "a1 b1 c1 d1 e1 f1 g1 h1 b2 g2",
    "a1 c1 d1 e1 f1 h1 c2 d2 e2 f2",
    "a2 b2 c2 d2 e2 f2 g2 h2",
    "a3 b3 c3 d3 e3 f3 g3 h3",
    "a4 b4 c4 d4 e4 f4 g4 h4",
    "a1 b2 c3 d4 e5 f6 g7 h8",
    "b1 c2 d3 e4 f5 g6 h7",
    "c1 d2 e3 f4 g5 h6",
    "d1 e2 f3 g4 h5",
    # TABLES-END
]
# EVOLVE-BLOCK-END

NETWORK = Network(TABLES, WIDTH, PHASES, load(__file__) or shipped())
estimate = NETWORK.margins
BOOK = book.load()


def learn(state: State, seconds: float) -> State:
    NETWORK.practise(seconds)
    return NETWORK.state()


# EVOLVE-BLOCK-START clock management
SOLVED = 17  # tune 12..24: empty squares that it expects to solve with 100 ms left; each doubling adds one
SHARE = 0.6  # tune 0.3..1.6: of an even division of the clock, after which no deeper search begins
STRETCH = 2.5  # tune 1.2..5.0: how many times longer a search that has begun may run


def budget(left_ms: int, empties: int) -> Allowance:
    moves_to_think_on = max((empties - SOLVED - math.log2(max(left_ms, 1) / 100)) / 2, 0) + 2
    return allow(left_ms, empties, SHARE / moves_to_think_on, STRETCH)


# EVOLVE-BLOCK-END

# EVOLVE-BLOCK-START tree search
STYLE = Style(
    confidence=1.0,  # tune 0.3..2.0
    spread=0.3,  # tune 0.0..2.0
    spread_per_ply=0.2,  # tune 0.0..0.5
    spread_per_disc=0.06,  # tune 0.0..0.12
    standing_plies=4,  # tune 0..8
    standing=0.85,  # tune 0.1..1.6
    reduction=0.0,  # tune 0.0..1.0
    reduction_behind=0.0,  # tune 0.0..1.5
    reply_cost=0.5,  # tune 0.0..1.5
    window=1.5,  # tune 0.3..4.0
    leap=11,  # tune 4..16
)
DOUBT = 1.5  # tune 1.0..3.0: how much longer it thinks when the last search changed its mind
SEARCH = TreeSearch(score, NETWORK.weights, STYLE)


def think(me: int, opp: int, allowance: Allowance) -> T_SQUARE:
    began, square = time.thread_time(), None
    for line in SEARCH.deepen(me, opp, allowance.hard):
        patience, square = allowance.soft * (DOUBT if line.square != square else 1), line.square
        if line.depth and time.thread_time() - began > patience:
            break
    return line.square


# EVOLVE-BLOCK-END


def ai(board: T_BOARD, player: Player, clock: T_CLOCK) -> T_SQUARE:
    me, opp = pack(board, player.value)
    moves = legal_moves(me, opp)
    if count(moves) == 1:
        return square_of(moves)
    return BOOK.choose(me, opp) or think(me, opp, budget(clock[player.value], 64 - count(me | opp)))
