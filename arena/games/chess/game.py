"""Chess for the arena. The sandbox loads this module, so all that knows an opponent is imported only when used."""

import re
import reprlib
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from types import MappingProxyType
from typing import Any

import chess
import chess.svg
import numpy as np

from arena.games.chess import pgn
from arena.games.chess.position import LONGEST_GAME, Position, identity
from arena.rules import pgn_text
from arena.rules.contestants import Contestant, Entrant
from arena.rules.game import Ai, BoardGame
from arena.rules.record import HEADER, GameLoader, Record, SavedFile
from arena.rules.values import Assessment, Drawing, Ending, ReviewedMove, Square
from evolve.sandbox import Caps, Profile

PRESENT = {"chess": chess, "np": np}

_SANDBOX = "arena.games.chess.sandbox"
_PROFILE = Profile(
    "arena.runner.program:serve",
    f"{_SANDBOX}:warm_up",
    libraries=("chess",),
    packages=("bitchess", "engines", "othello"),
    hidden=("arena", "engines"),
)
"""Its fork server has loaded `engines.chess`. The rest of `engines`, with the yardsticks' values, stays hidden."""
_NOT_A_MOVE = re.compile(r"[0-9]+\.+|[,;!?…]|\b(?:1-0|0-1|1/2-1/2)\s*$|\*\s*$")
_YARDSTICK_KINDS = ("search:", "stockfish:", "uci:")
_UCI_MOVE = re.compile(r"([a-h][1-8]){2}[qrbn]?")
_OPENING = re.compile(r"\s*(?:1\.\s*)?(?:[a-h][12][a-h][34]|N[acfh]3|[abefgh][34]|c3|d4)\b")
"""Matches a first move that Othello does not have."""


def learning_profile(memory_mb: int) -> Profile:
    return replace(_PROFILE, entry=f"{_SANDBOX}:learn", caps=Caps(memory_mb=memory_mb))


class Chess(BoardGame[Position, chess.Move]):
    name, title = "chess", "Chess"
    endings = MappingProxyType({
        "mate": "Checkmate",
        "stalemate": "Stalemate",
        "repetition": "The position has occurred three times",
        "fifty_moves": "Fifty moves have gone by with no capture and no move of a pawn",
        "insufficient_material": "Neither side has enough pieces to mate",
        "length_limit": f"The game has reached the limit of {LONGEST_GAME // 2} moves",
    })  # fmt: skip
    draw_probability = 0.2
    suffix = ".pgn"
    formats = MappingProxyType({"pgn": pgn.write})
    balanced_openings = Path(__file__).parent / "data" / "balanced.txt"
    present = PRESENT
    phases = MappingProxyType({"moves up to 20": 0, "moves 21 to 40": 40, "later moves": 80})
    other_players = "search:DEPTH, stockfish:ELO, uci:COMMAND"
    chequered = counts_rows_upwards = turns_to_the_player = can_assess = True
    unit = "pawns"
    mistake_sizes = MappingProxyType({"mistake": 1, "blunder": 2.5})

    def __init__(self) -> None:
        self._unpacked: tuple[bytes, chess.Board, Hashable] | None = None
        """In the sandbox, the last position that was unpacked: its bytes, its board, and that board's identity."""

    def start(self, size: int) -> Position:
        return Position(chess.Board())

    def turn(self, position: Position) -> int:
        return int(position.board.turn)

    def legal_moves(self, position: Position) -> Sequence[chess.Move]:
        return list(position.board.legal_moves)

    def play(self, position: Position, move: chess.Move) -> Position:
        return position.play(move)

    def ending(self, position: Position) -> Ending | None:
        return position.ending

    def drawing(self, position: Position) -> Drawing:
        board = position.board
        rows = str(board).replace(" ", "").replace(".", "-").split()
        checked = board.pieces(chess.KING, board.turn) if board.is_check() else ()
        return Drawing(
            rows, self.clicks(position, position.moves[-1]) if position.moves else (), [*map(_drawn, checked)]
        )

    def perft(self, depth: int, size: int, set_up: str | None = None) -> int:
        _compile()
        from bitchess.board import perft
        from bitchess.convert import pack

        return perft(pack(self.set_up(set_up or chess.STARTING_FEN).board), depth)

    def read_moves(self, text: str, size: int, origin: str = "") -> Position:
        """Takes the algebraic notation too, with any numbers and marks."""
        return super().read_moves(_NOT_A_MOVE.sub(" ", text), size, origin)

    def move_named(self, word: str, position: Position) -> chess.Move:
        return position.move_named(word)

    def move_name(self, position: Position, move: chess.Move) -> str:
        return position.board.copy().san(move)

    def move_number(self, start: Position, ply: int) -> int:
        return (start.board.ply() + ply + 1) // 2

    def set_up(self, text: str) -> Position:
        return Position.set_up(text)

    def position_text(self, position: Position) -> str:
        return position.board.fen()

    def recognises(self, file: SavedFile) -> bool:
        return super().recognises(file) or pgn_text.has_tags(file.beginning) or bool(_OPENING.match(file.beginning))

    def read_games(self, file: SavedFile, size: int) -> Iterable[GameLoader]:
        """Reads PGN, a file with a line of UCI's moves for each game, or one game after a `# game: chess`."""
        if HEADER.match(file.beginning):
            return super().read_games(file, size)
        if _UCI_MOVE.match(file.beginning):
            lines = filter(str.strip, file.read_text().splitlines())
            return (partial(Record.from_text, self, {"size": str(size)}, line) for line in lines)
        return pgn.read(self, file.read_text())

    def is_level(self, position: Position) -> bool:
        _compile()
        from arena.games.chess.analysis import is_level

        return is_level(position)

    def arguments(self, position: Position) -> tuple[chess.Board, chess.Color]:
        return position.board.copy(), position.board.turn

    def pack_position(self, position: Position) -> bytes:
        return f"{position.origin}|".encode() + bytes(number for move in position.moves for number in _numbers(move))

    def unpack_arguments(self, packed: bytes) -> tuple[chess.Board, chess.Color]:
        """The board has all the game's moves. It is used again for the next call, unless the program has changed it."""
        origin, _, moves = packed.partition(b"|")
        known, board, as_it_was = self._unpacked or (b"", chess.Board(), None)
        is_intact = identity(board) == as_it_was and len(origin) + 1 + 3 * len(board.move_stack) == len(known)
        if not (is_intact and packed.startswith(known)):
            board = chess.Board(origin.decode() or chess.STARTING_FEN)
        for at in range(3 * len(board.move_stack), len(moves), 3):
            board.push(chess.Move(moves[at], moves[at + 1], moves[at + 2] or None))
        self._unpacked = packed, board, identity(board)
        return board, board.turn

    def pack_answer(self, answer: Any, board: chess.Board) -> bytes:
        if not isinstance(answer, chess.Move | str):
            raise ValueError(f"ai() returned {reprlib.repr(answer)}, which is not a chess.Move")
        try:
            return super().pack_answer(answer, board)
        except (IndexError, TypeError):
            raise ValueError("ai() returned a chess.Move that is off the board") from None

    def unpack_answer(self, packed: bytes, position: Position) -> chess.Move:
        word = packed.decode(errors="replace")
        return chess.Move.from_uci(word) if _UCI_MOVE.fullmatch(word) else position.move_named(word)

    def warm_up_plies(self, size: int) -> Sequence[int]:
        return 2, 25, 60, 201

    def profile(self, source: str, scaffolding: bool) -> Profile:
        _compile()
        return _PROFILE

    @cached_property
    def baselines(self) -> Mapping[str, Ai]:
        _compile()
        from engines.chess.classical import FixedDepth, at_random, greedy

        return {"random": at_random, "greedy": greedy, "heuristic": FixedDepth(1)}

    def other_player(self, text: str, size: int) -> Entrant | None:
        from arena.games.chess.players import named

        return named(text)

    def contestant(self, entrant: Entrant) -> Contestant:
        from arena.games.chess.players import contestant_for

        return contestant_for(self, entrant)

    def is_yardstick(self, name: str) -> bool:
        return name.partition("#")[0] in ("random", "greedy", "heuristic") or name.startswith(_YARDSTICK_KINDS)

    def opponents(self, size: int) -> Mapping[str, str]:
        from arena.games.chess.players import stockfish_levels

        searches = {f"search:{depth}": f"the textbook values, depth {depth}" for depth in (4, 3, 2)}
        baselines = {"heuristic": "one move, and the captures", "greedy": "takes what it can", "random": "any move"}
        return searches | dict.fromkeys(reversed(stockfish_levels()), "held back to that Elo") | baselines

    @property
    def ladder(self) -> Sequence[str]:
        return "random", "greedy", "heuristic", "search:2", "search:3", "search:4", "search:6"

    def clicks(self, position: Position, move: chess.Move) -> Sequence[Square]:
        return _drawn(move.from_square), _drawn(move.to_square)

    def piece_svg(self, symbol: str) -> str:
        return chess.svg.piece(chess.Piece.from_symbol(symbol))

    def emblem(self, side: int) -> str:
        return "kK"[side]

    def assess(self, position: Position, seconds: float) -> Assessment:
        _compile()
        from arena.games.chess.analysis import assess

        return assess(position, seconds)

    def can_review(self, size: int) -> bool:
        return True

    def review_move(self, position: Position, move: chess.Move) -> ReviewedMove:
        _compile()
        from arena.games.chess.analysis import review_move

        return review_move(position, move)

    def large_lead(self, size: int) -> float:
        return 5


@cache
def _compile() -> None:
    from arena.precompile import compile_once

    compile_once("chess")


def _drawn(square: chess.Square) -> Square:
    return 7 - chess.square_rank(square), chess.square_file(square)


def _numbers(move: chess.Move) -> tuple[int, int, int]:
    return move.from_square, move.to_square, move.promotion or 0
