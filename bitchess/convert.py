"""Converts between python-chess's boards and moves, and those of the kernels."""

import chess

from bitchess.board import Board

_TURNING_A_SQUARE = 56


def pack(board: chess.Board) -> Board:
    """Returns the board as its side to move sees it."""
    passant = 1 << board.ep_square if board.ep_square and board.has_pseudo_legal_en_passant() else 0
    sets = (
        board.occupied_co[board.turn], board.pawns, board.knights, board.bishops, board.rooks, board.queens,
        board.kings, board.occupied_co[not board.turn], board.clean_castling_rights(), passant,
    )  # fmt: skip
    return sets if board.turn else tuple(int.from_bytes(squares.to_bytes(8), "little") for squares in sets)


def unpack_move(move: int, player: chess.Color) -> chess.Move:
    turning = 0 if player else _TURNING_A_SQUARE
    return chess.Move(move & 63 ^ turning, move >> 6 & 63 ^ turning, move >> 12 or None)


def pack_move(move: chess.Move, player: chess.Color) -> int:
    turning = 0 if player else _TURNING_A_SQUARE
    return move.from_square ^ turning | (move.to_square ^ turning) << 6 | (move.promotion or 0) << 12
