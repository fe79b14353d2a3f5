"""Our strongest player, for 8x8: a book, a small self-taught network, selective search and an exact endgame."""

import math
import time
from collections.abc import Iterator

from engines import book
from engines.clock import Allowance, allow
from engines.memory import DISC
from engines.network import Network, State, score, shipped
from engines.searcher import Line, Style, TreeSearch
from evolve.state import load
from othello.bitboard import count, legal_moves, pack, play, square_of
from othello.types import T_BOARD, T_CLOCK, T_SQUARE, Player

# EVOLVE-BLOCK-START evaluation
WIDTH = 32
PHASES = 1
TABLES = [
    # TABLES-START
    "a1 b1 c1 a2 b2 c2 d2 a3 b3 c3",
    "a1 b1 c1 d1 e1 a2 b2 c2 d2 e2",
    "a1 b1 c1 d1 a2 b2 c2 a3 b3 a4",
    "a1 b1 c1 d1 e1 f1 g1 h1 b2 g2",
    "a1 c1 d1 e1 f1 h1 c2 d2 e2 f2",
    "a2 b2 c2 d2 e2 f2 g2 h2",
    "a3 b3 c3 d3 e3 f3 g3 h3",
    "a4 b4 c4 d4 e4 f4 g4 h4 c5",
    "a1 b2 c3 d4 e5 e6 f6 h6 g7 h8",
    "b1 d1 a2 c2 d3 e4 f5 g6 h7",
    "c1 d2 e3 f4 g5 h6",
    "d1 e2 g2 f3 e4 g4 d5 h5",
    "moves: c2 d2 e2 g2 d3 f3 g4",
    "moves: a1 b1 c1 d1 a2 b2",
    "moves: g1 h1 h2 h3 h4 g5",
    "moves: d2 e2 f2 f3 f4 f5",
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
SOLVED = 19  # tune 12..24: empty squares that it expects to solve with 100 ms left; each doubling adds one
SHARE = 1.95  # tune 0.8..3.0: of a fair division of the clock, after which even a close decision is made
CRITICAL = 7  # tune 2..14: within so many plies of the solved part, thinking is worth the most
FADE = 12  # tune 5..40: this many plies earlier, it is worth half as much
STRETCH = 1.75  # tune 1.2..2.1: how many times longer a search that has begun may run
LARGEST_SHARE = 0.45  # of the spare time, so that even a stretched search leaves some


def budget(left_ms: int, empties: int) -> Allowance:
    """Divides the clock among the moves to come, in proportion to what thinking on each is worth."""
    unsolved = max(empties - SOLVED - math.log2(max(left_ms, 1) / 100), 0)
    early = max(unsolved - CRITICAL, 0)
    worth = FADE / (FADE + early)
    total_worth = (unsolved - early - FADE * math.log(worth)) / 2 + 1 + worth / 2  # one move in every two plies
    return allow(left_ms, empties, min(SHARE * worth / total_worth, LARGEST_SHARE), STRETCH)


# EVOLVE-BLOCK-END

# EVOLVE-BLOCK-START tree search
LIMIT = 4095  # no value lies further from 0
STYLE = Style(
    confidence=1.0,  # tune 0.3..2.0
    spread=0.3,  # tune 0.0..2.0
    spread_per_ply=0.2,  # tune 0.0..0.5
    spread_per_disc=0.06,  # tune 0.0..0.12
    standing_plies=4,  # tune 0..8
    standing=0.85,  # tune 0.1..1.6
    reduction=0.45,  # tune 0.0..1.0
    reduction_behind=0.6,  # tune 0.0..1.5
    reply_cost=0.5,  # tune 0.0..1.5
    window=1.5,  # tune 0.3..4.0
    leap=9,  # tune 4..16
)
LEAD = 0.8  # tune 0.4..2.0: spreads by which the best move must lead to divide the thinking time by e
HASTE = 0.06  # tune 0.02..0.3: the part of the allowance that even an obvious move gets
ALWAYS_SOLVE = 18  # with so few empty squares, a lead is no reason to stop short of the end
PROOF_CONFIDENCES = (0.7, 1.2, 2.0, math.inf)
SEARCH = TreeSearch(score, NETWORK.weights, STYLE)


def glance(me: int, opp: int) -> Line:
    """Returns the result of a search of one ply. There must be a legal move."""
    moves = legal_moves(me, opp)
    guess = Line(square_of(moves & -moves), 0, 0, False)
    return SEARCH.probe(me, opp, 1, STYLE.confidence, -LIMIT, LIMIT, guess)


class Rivals:
    """The moves of a position, with the best known reply to each, for asking whether one move stands out."""

    def __init__(self, me: int, opp: int) -> None:
        self.positions: dict[T_SQUARE, tuple[int, int]] = {}
        self.replies: dict[T_SQUARE, Line] = {}
        self.forces_pass = False
        moves = legal_moves(me, opp)
        while moves:
            move = moves & -moves
            moves ^= move
            square, after = square_of(move), play(me, opp, move)
            if not legal_moves(*after):
                self.forces_pass = True
                return
            self.positions[square] = after
            self.replies[square] = glance(*after)

    def trail(self, best: Line, margin: int) -> bool:
        """Returns whether a shallower search puts every other move more than `margin` behind the best."""
        if self.forces_pass:
            return False
        bound = min(margin - best.value, LIMIT - 1)  # for the opponent
        for square in sorted(self.replies, key=lambda rival: self.replies[rival].value):
            if square == best.square:
                continue
            after, last = self.positions[square], self.replies[square]
            reply = SEARCH.probe(*after, best.depth - 3, STYLE.confidence, bound, bound + 1, last)
            self.replies[square] = reply
            if SEARCH.stopped or reply.value <= bound:
                return False
        return True


def deepen(me: int, opp: int, line: Line, deepest: int) -> Iterator[Line]:
    """Yields ever deeper lines, also those that fail high: their move is good, and their value a lower bound."""
    for depth in (3, *range(5, deepest + 1)) if deepest >= 3 else ():
        width = round(STYLE.window * DISC * (1 if depth > 5 else 3))
        alpha, beta = line.value - width, line.value + width
        while True:
            result = SEARCH.probe(me, opp, depth, STYLE.confidence, max(alpha, -LIMIT), min(beta, LIMIT), line)
            if SEARCH.stopped:
                yield result
                return
            width += width // 2
            if result.value <= alpha:
                alpha = result.value - width
                continue
            line = result
            yield line
            if line.value < beta:
                break
            beta = line.value + width


def solve(me: int, opp: int, line: Line, deadline: float) -> T_SQUARE:
    """Searches to the end for a win or a draw, ever less selectively. If there is none, the given move stands."""
    empties = 64 - count(me | opp)
    for confidence in PROOF_CONFIDENCES if empties > 14 else (math.inf,):
        result = SEARCH.probe(me, opp, empties, confidence, -1, 1, line)
        if SEARCH.stopped:
            return result.square
        if result.value >= 0:
            line = result
        if time.thread_time() > deadline:
            return line.square
    *_, best = SEARCH.deepen(me, opp, deadline - time.thread_time())  # the outcome is known, so play for the discs
    return best.square if best.exact else line.square


def think(me: int, opp: int, allowance: Allowance) -> T_SQUARE:
    """Deepens until the time is up, which is sooner the further the best move leads."""
    began, empties = time.thread_time(), 64 - count(me | opp)
    lead = LEAD * DISC * STYLE.spread_at(3, empties)
    SEARCH.begin(allowance.hard)
    first = line = glance(me, opp)
    if SEARCH.stopped:
        return line.square
    rivals = None
    for line in deepen(me, opp, first, empties - STYLE.leap):
        spent = time.thread_time() - began
        if SEARCH.stopped or spent >= allowance.soft:
            return line.square
        if line.depth >= 6 and spent > HASTE * allowance.soft and empties > ALWAYS_SOLVE:
            rivals = rivals or Rivals(me, opp)
            if SEARCH.stopped or rivals.trail(line, round(lead * math.log(allowance.soft / spent))):
                return line.square
    return solve(me, opp, line, began + allowance.soft)


# EVOLVE-BLOCK-END


def ai(board: T_BOARD, player: Player, clock: T_CLOCK) -> T_SQUARE:
    me, opp = pack(board, player.value)
    moves = legal_moves(me, opp)
    if count(moves) == 1:
        return square_of(moves)
    return BOOK.choose(me, opp) or think(me, opp, budget(clock[player.value], 64 - count(me | opp)))
