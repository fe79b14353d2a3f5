"""Alpha-beta to a fixed depth on 8x8, over corners, the squares that give them away, and mobility."""

from othello.bitboard import count, legal_moves, lowest, pack, play
from othello.features import C_SQUARES, CORNERS, X_SQUARES, around
from othello.simd import kernel
from othello.types import T_BOARD, T_CLOCK, T_SQUARE, Player

DEPTH = 4
WIN = 10_000


@kernel("int64(uint64, uint64)")
def worth(me: int, opp: int) -> int:
    exposed = me & around(CORNERS & ~(me | opp))
    return (
        30 * count(me & CORNERS)
        - 15 * count(exposed & X_SQUARES)
        - 5 * count(exposed & C_SQUARES)
        + 3 * count(legal_moves(me, opp))
    )


@kernel("UniTuple(int64, 2)(uint64, uint64, int64, int64, int64)")
def search(me: int, opp: int, depth: int, alpha: int, beta: int) -> tuple[int, int]:
    """The position's value for `me`, and the index of the square that reaches it."""
    moves = legal_moves(me, opp)
    if not moves and not legal_moves(opp, me):
        return WIN * (count(me) - count(opp)), 0
    if depth == 0:
        return worth(me, opp) - worth(opp, me), 0
    if not moves:
        return -search(opp, me, depth, -beta, -alpha)[0], 0
    best = 0
    while moves and alpha < beta:
        move = lowest(moves & CORNERS or moves & ~X_SQUARES or moves)
        moves ^= move
        theirs, mine = play(me, opp, move)
        value = -search(theirs, mine, depth - 1, -beta, -alpha)[0]
        if value > alpha:
            alpha, best = value, count(~(move | -move))
    return alpha, best


def ai(board: T_BOARD, player: Player, clock: T_CLOCK, depth: int = DEPTH) -> T_SQUARE:
    me, opp = pack(board, player.value)
    return divmod(search(me, opp, depth, -100 * WIN, 100 * WIN)[1], 8)
