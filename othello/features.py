"""Regions and features of the 8x8 board, as sets in the form of `othello.bitboard`.

They describe a position without judging it: what each is worth is left to the program.
"""

import numpy as np

from othello.bitboard import count
from othello.simd import kernel


def unsigned(bits: int) -> int:
    """Returns `bits` as a constant that numba sees as unsigned."""
    return np.uint64(bits)  # type: ignore[return-value]


CORNERS = unsigned(0x8100000000000081)
X_SQUARES = unsigned(0x0042000000004200)  # diagonally next to a corner
C_SQUARES = unsigned(0x4281000000008142)  # on an edge, next to a corner
EDGES = unsigned(0x3C0081818181003C)  # the rest of the rim
RING = unsigned(0x003C424242423C00)  # one step in from the rim, without the X squares
CENTRE = unsigned(0x00003C3C3C3C0000)

_SIDES = unsigned(0x8181818181818181)
_ENDS = unsigned(0xFF000000000000FF)
_A_FILE = unsigned(0x0101010101010101)
_H_FILE = unsigned(0x8080808080808080)
_QUADRANTS = tuple(unsigned(0x0F0F0F0F << shift) for shift in (0, 4, 32, 36))


@kernel("uint64(uint64)")
def around(squares: int) -> int:
    """Returns every square that touches one of `squares`."""
    beside = (squares & ~_H_FILE) << 1 | (squares & ~_A_FILE) >> 1
    rows = beside | squares
    return beside | rows << 8 | rows >> 8


@kernel("uint64(uint64)")
def stable(discs: int) -> int:
    """Returns discs of one colour that can never turn, grown from its corners. It misses those held by full lines."""
    safe = discs & CORNERS
    known = safe ^ safe
    while safe != known:
        known = safe
        along = (safe << 1 | safe >> 1 | _SIDES) & (safe << 8 | safe >> 8 | _ENDS)
        across = (safe << 7 | safe >> 7) & (safe << 9 | safe >> 9) | _SIDES | _ENDS
        safe |= discs & along & across
    return safe


@kernel("uint64(uint64)")
def odd_quadrants(empty: int) -> int:
    """Returns the 4x4 quadrants that have an odd number of empty squares."""
    odd = empty ^ empty
    for quadrant in _QUADRANTS:
        if count(empty & quadrant) & 1:
            odd |= quadrant
    return odd
