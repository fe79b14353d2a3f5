"""Moves and flips on a board of any size, over sets of squares held as integers (bit `size * row + col`)."""

from functools import cache
from typing import Any

import numpy as np

from othello import bitboard
from othello.types import T_BOARD, T_SQUARE

SIZES = range(4, 17)


class Rules:
    """The rules for one board size, computed by shifts on Python's unbounded integers."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.full = (1 << size * size) - 1
        self.bits = {(row, col): 1 << size * row + col for row in range(size) for col in range(size)}
        self._squares = tuple(self.bits)
        inner = sum(bit for (_, col), bit in self.bits.items() if 0 < col < size - 1)
        self._lines = ((1, inner), (size, self.full), (size - 1, inner), (size + 1, inner))

    def legal_moves(self, me: int, opp: int) -> int:
        moves = 0
        for step, unwrapped in self._lines:
            up = down = me
            while up or down:
                up, down = up << step & opp & unwrapped, down >> step & opp & unwrapped
                moves |= up << step | down >> step
        return moves & self.full & ~(me | opp)

    def flips(self, me: int, opp: int, move: int) -> int:
        flipped = 0
        for step, unwrapped in self._lines:
            for shift in (int.__lshift__, int.__rshift__):
                run, square = 0, shift(move, step)
                while square & opp & unwrapped:
                    run, square = run | square, shift(square, step)
                if square & me:
                    flipped |= run
        return flipped

    def play(self, me: int, opp: int, move: int) -> tuple[int, int]:
        """Returns the position after a legal move, seen by the next player."""
        flipped = self.flips(me, opp, move)
        return opp ^ flipped, me | flipped | move

    def pack(self, board: T_BOARD, colour: int) -> tuple[int, int]:
        """Returns the discs of `colour`, and the other side's."""
        planes = np.packbits(board.reshape(-1, 2).T, axis=1, bitorder="little")
        me, opp = (int.from_bytes(planes[side].tobytes(), "little") for side in (colour, 1 - colour))
        return me, opp

    def _unpack(self, board: T_BOARD, black: int, white: int) -> None:
        for colour, discs in enumerate((black, white)):
            packed = np.frombuffer(discs.to_bytes(32, "little"), np.uint8)
            board[..., colour] = np.unpackbits(packed, count=self.size**2, bitorder="little").reshape(self.size, -1)

    def perft(self, me: int, opp: int, depth: int) -> int:
        if depth == 0:
            return 1
        moves = self.legal_moves(me, opp)
        if depth == 1:
            return moves.bit_count() or 1
        if not moves:
            return self.perft(opp, me, depth - 1) if self.legal_moves(opp, me) else 1
        return sum(self.perft(*self.play(me, opp, self.bits[square]), depth - 1) for square in self.squares(moves))

    def final_margin(self, me: int, opp: int) -> int:
        """Returns the margin of a finished game for `me`. The empty squares go to the winner."""
        lead = me.bit_count() - opp.bit_count()
        if lead == 0:
            return 0
        empties = (self.full ^ me ^ opp).bit_count()
        return lead + empties if lead > 0 else lead - empties

    def board(self, black: int, white: int) -> T_BOARD:
        """Returns the board as a new array, which the caller may change."""
        board = np.empty((self.size, self.size, 2), np.bool_)
        self._unpack(board, black, white)
        return board

    def squares(self, bits: int) -> list[T_SQUARE]:
        """Returns the squares of a set, row by row."""
        found, squares = [], self._squares
        while bits:
            index = bits.bit_length() - 1
            found.append(squares[index])
            bits ^= 1 << index
        found.reverse()
        return found


def _direct(kernel: Any) -> Any:
    """Returns a kernel's only compiled form. Calling it skips the dispatch on types, and so takes half as long."""
    return staticmethod(kernel.get_overload(*kernel.signatures))


class _CompiledRules(Rules):
    """The rules for 8x8, computed by the compiled kernels of `othello.bitboard`."""

    legal_moves = _direct(bitboard.legal_moves)
    flips = _direct(bitboard.flips)
    play = _direct(bitboard.play)
    _unpack = _direct(bitboard.unpack)  # safe, since it only gets the arrays that `board` makes
    pack = staticmethod(bitboard.pack)
    perft = staticmethod(bitboard.perft)


@cache
def rules_for(size: int) -> Rules:
    if size not in SIZES:
        raise ValueError(f"the board's size must be from {SIZES[0]} to {SIZES[-1]}, not {size}")
    return _CompiledRules(size) if size == 8 else Rules(size)
