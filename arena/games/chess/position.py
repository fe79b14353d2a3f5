"""A chess game in progress, as a value that never changes. python-chess is the rule book."""

import reprlib
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import chess

from arena.rules.values import Ending

LONGEST_GAME = 300
"""A game is drawn after so many plies."""

_FIFTY_MOVES = 100


@dataclass(frozen=True, eq=False)
class Position:
    board: chess.Board
    """It has no record of the earlier moves, and must not be changed."""
    moves: tuple[chess.Move, ...] = ()
    origin: str = ""
    """The FEN of the position before those moves, or an empty string for the usual start."""
    earlier: tuple[Hashable, ...] = ()
    """The positions that could still be repeated."""

    @classmethod
    def set_up(cls, text: str) -> "Position":
        """Returns the position in a FEN or an EPD."""
        fields = text.split()
        try:
            is_fen = all(map(str.isdecimal, fields[4:]))
            board = chess.Board(" ".join(fields)) if is_fen else chess.Board.from_epd(" ".join(fields))[0]
        except ValueError as error:
            raise ValueError(f"that is not a position in FEN or EPD: {str(error)[:200]}") from None
        board.castling_rights = board.clean_castling_rights()
        if faults := board.status():
            raise ValueError(f"that position cannot occur: {str(faults.name).lower().replace('_', ' ')}")
        return cls(board, origin=board.fen())

    def play(self, move: chess.Move) -> "Position":
        if not self.board.is_legal(move):
            raise ValueError(f"{move.uci()} is not a legal move for {self._mover} in {self.board.fen()}")
        board = self.board.copy(stack=False)
        board.push(move)
        move = board.peek()  # which writes castling in one way
        board.clear_stack()
        earlier = (*self.earlier, identity(self.board)) if board.halfmove_clock else ()
        return Position(board, (*self.moves, move), self.origin, earlier)

    def move_named(self, word: str) -> chess.Move:
        """Returns the legal move that a word gives in UCI's notation or in the algebraic one."""
        for parse in (self.board.parse_uci, self.board.parse_san):
            try:
                if move := parse(word):  # and not the null move
                    return move
            except ValueError:
                continue
        raise ValueError(f"{reprlib.repr(word)} is not a legal move for {self._mover} in {self.board.fen()}")

    @cached_property
    def ending(self) -> Ending | None:
        """A third repetition and fifty moves end the game at once, since no program could claim them."""
        board = self.board
        if not any(board.generate_legal_moves()):
            return Ending(1 if board.turn else -1, "mate") if board.is_check() else Ending(0, "stalemate")
        if len(self.earlier) >= 8 and self.earlier.count(identity(board)) >= 2:
            return Ending(0, "repetition")
        if board.halfmove_clock >= _FIFTY_MOVES:
            return Ending(0, "fifty_moves")
        if not (board.pawns or board.rooks or board.queens) and board.is_insufficient_material():
            return Ending(0, "insufficient_material")
        return Ending(0, "length_limit") if len(self.moves) >= LONGEST_GAME else None

    @property
    def _mover(self) -> str:
        return chess.COLOR_NAMES[self.board.turn]


def identity(board: chess.Board) -> Hashable:
    """Returns all that must be equal for a position to count as repeated."""
    pieces = board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings, *board.occupied_co
    return *pieces, board.turn, board.castling_rights, board.ep_square if board.has_legal_en_passant() else None
