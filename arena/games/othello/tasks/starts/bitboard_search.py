"""Alpha-beta search on bitboards, where a set of squares is a uint64."""

from numba import njit

from othello.bitboard import count, legal_moves, lowest, pack, play, square_of
from othello.features import C_SQUARES, CENTRE, CORNERS, EDGES, RING, X_SQUARES, around, odd_quadrants, stable
from othello.types import T_BOARD, T_CLOCK, T_SQUARE, Player

DEPTH = 2  # tune 1..5: plies searched
ENDGAME = 0  # tune 0..12: empty squares from which it searches to the end
FINAL_DISC = 0  # tune 0..1000: what a disc is worth once the game is over


@njit("float64(uint64, uint64)")
def worth(me: int, opp: int) -> float:
    """What the side `me` has in its favour."""
    empty = ~(me | opp)
    late = count(me | opp) / 64
    score = 0.0
    # TERMS-START
    # TERMS-END
    return score


@njit("float64(uint64, uint64, int64, float64, float64)")
def search(me: int, opp: int, depth: int, alpha: float, beta: float) -> float:
    """The position's value for `me`, the side to move."""
    moves = legal_moves(me, opp)
    if not moves:
        if legal_moves(opp, me):
            return -search(opp, me, depth, -beta, -alpha)
        return FINAL_DISC * (count(me) - count(opp))
    if depth == 0:
        return worth(me, opp) - worth(opp, me)
    while moves and alpha < beta:
        move = lowest(moves)
        moves ^= move
        theirs, mine = play(me, opp, move)
        alpha = max(alpha, -search(theirs, mine, depth - 1, -beta, -alpha))
    return alpha


def ai(board: T_BOARD, player: Player, clock: T_CLOCK) -> T_SQUARE:
    me, opp = pack(board, player.value)
    empties = 64 - count(me | opp)
    depth = empties if empties <= ENDGAME else DEPTH
    moves = legal_moves(me, opp)
    best, alpha = lowest(moves), -1e18
    while moves:
        move = lowest(moves)
        moves ^= move
        value = -search(*play(me, opp, move), depth - 1, -1e18, -alpha)
        if value > alpha:
            best, alpha = move, value
    return square_of(best)
