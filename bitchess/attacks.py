"""Sets of squares, and the squares that each piece attacks. All work in Python and inside numba code.

A set is a `uint64` whose bit 0 is a1, bit 7 is h1 and bit 63 is h8, as in python-chess. In numba, arithmetic that mixes
`uint64` with a signed integer gives a float, so wrap your own masks in `np.uint64`.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

F = TypeVar("F", bound=Callable[..., Any])

NONE: Any = np.uint64(0)
ONE: Any = np.uint64(1)
EVERY: Any = ~NONE
NOT_A_FILE: Any = np.uint64(0xFEFEFEFEFEFEFEFE)
NOT_H_FILE: Any = np.uint64(0x7F7F7F7F7F7F7F7F)

_AXES = _FILE, _RANK, _DIAGONAL, _ANTIDIAGONAL = (1, 0), (0, 1), (1, 1), (1, -1)


def kernel(signature: Any) -> Callable[[F], F]:
    """Compiles a function at import, cached on disk. It may not allocate, and so counts no references."""
    return cast(Callable[[F], F], njit(signature, cache=True, error_model="numpy", _nrt=False))


def inlined(function: F) -> F:
    """Marks a part of a kernel. It is compiled only with its callers, and Python cannot call it."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "error_model": "numpy", "_nrt": False}
    return cast(F, njit(forceinline=True, **options)(function))


def _instruction(returns: Any, emit: Callable[[Any, Any], Any]) -> Any:
    return intrinsic(lambda typing, word: (returns(types.uint64), lambda context, b, signature, args: emit(b, *args)))


_popcount = _instruction(types.int64, lambda builder, word: builder.ctpop(word))
_trailing_zeros = _instruction(types.int64, lambda builder, word: builder.cttz(word, ir.IntType(1)(0)))
_byte_swap = _instruction(types.uint64, lambda builder, word: builder.bswap(word))


def _ray(square: int, up: int, right: int) -> Iterator[int]:
    rank, file = divmod(square, 8)
    while 0 <= (rank := rank + up) < 8 and 0 <= (file := file + right) < 8:
        yield 8 * rank + file


def _set_of(squares: Iterable[int]) -> int:
    return sum(1 << square for square in squares)


def _axis(square: int, up: int, right: int) -> int:
    return _set_of([*_ray(square, up, right), *_ray(square, -up, -right)])


def _leaps(length_squared: tuple[int, ...]) -> Any:
    def reached(start: int) -> Iterator[int]:
        return (to for to in range(64) if (to // 8 - start // 8) ** 2 + (to % 8 - start % 8) ** 2 in length_squared)

    return np.array([_set_of(reached(square)) for square in range(64)], np.uint64)


def _along_a_rank(file: int, occupied: int) -> int:
    reached = 0
    for right in (1, -1):
        for square in _ray(file, 0, right):
            reached |= 1 << square
            if occupied >> square & 1:
                break
    return reached


def _between_and_through() -> tuple[Any, Any]:
    between, through = np.zeros((2, 64, 64), np.uint64)
    for start in range(64):
        for up, right in [*_AXES, *((-up, -right) for up, right in _AXES)]:
            ray = list(_ray(start, up, right))
            for index, end in enumerate(ray):
                between[start, end], through[start, end] = _set_of(ray[:index]), _axis(start, up, right)
    return between, through


BETWEEN, THROUGH = _between_and_through()
"""For two squares on one line: the squares between them, and the whole line apart from the first."""
_KNIGHT, _KING = _leaps((5,)), _leaps((1, 2))
_LINES = np.array([[_axis(square, *axis) for axis in _AXES] for square in range(64)], np.uint64)
_RANKS = np.array([[_along_a_rank(file, inner << 1) for file in range(8)] for inner in range(64)], np.uint8)


@kernel("int64(uint64)")
def count(squares: int) -> int:
    total: int = _popcount(squares)
    return total


@kernel("int64(uint64)")
def first(squares: int) -> int:
    """Returns the number of the set's lowest square. `squares &= squares - ONE` then removes it."""
    square: int = _trailing_zeros(squares)
    return square


@kernel("uint64(uint64)")
def flip(squares: int) -> int:
    """Returns the set as the other side sees it, with the ranks in reverse."""
    flipped: int = _byte_swap(squares)
    return flipped


@kernel("uint64(uint64)")
def beside(squares: int) -> int:
    """Returns the squares to the left and the right of those in the set."""
    neighbours: int = (squares & NOT_A_FILE) >> 1 | (squares & NOT_H_FILE) << 1
    return neighbours


@kernel("uint64(int64, uint64, uint64)")
def _slide(square: int, occupied: int, line: int) -> int:
    """A subtraction borrows as far as the first blocker, and flipping the board does the same downwards."""
    piece, blockers = ONE << square, occupied & line
    reached: int = ((blockers - piece) ^ flip(flip(blockers) - flip(piece))) & line
    return reached


@kernel("uint64(int64, uint64)")
def bishop_attacks(square: int, occupied: int) -> int:
    return _slide(square, occupied, _LINES[square & 63, 2]) | _slide(square, occupied, _LINES[square & 63, 3])


@kernel("uint64(int64, uint64)")
def rook_attacks(square: int, occupied: int) -> int:
    rank_start = square & 56
    along: Any = np.uint64(_RANKS[np.int64(occupied >> (rank_start + 1)) & 63, square & 7])
    reached: int = _slide(square, occupied, _LINES[square & 63, 0]) | along << rank_start
    return reached


@kernel("uint64(int64)")
def knight_attacks(square: int) -> int:
    reached: int = _KNIGHT[square & 63]
    return reached


@kernel("uint64(int64)")
def king_attacks(square: int) -> int:
    reached: int = _KING[square & 63]
    return reached
