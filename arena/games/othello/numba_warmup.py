"""Starts up numba's compiler once in a fork server, so that no candidate has to."""

from numba import njit

from othello.bitboard import count, legal_moves, lowest, play
from othello.features import CORNERS, around, odd_quadrants, stable


def warm_up() -> None:
    """Compile a sample, since numba loads its tables at its first compilation and at each operator's first use."""

    def sample(me: int, opp: int, depth: int, bound: float) -> float:
        theirs, mine = play(me, opp, lowest(legal_moves(me, opp)))
        mine ^= around(stable(me) & CORNERS) | ~odd_quadrants(theirs)
        whole = count(mine) - depth
        part = count(theirs) / 64
        if not mine or depth == 0 or whole > depth or part < bound:
            part += whole * whole * (1 - part) - part * (whole < depth)
        return max(min(whole, 1), -whole) + max(min(part, 1.0), -part)

    njit("float64(uint64, uint64, int64, float64)")(sample)
