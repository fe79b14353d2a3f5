"""Othello for the arena. The sandbox loads this module, so all that knows an opponent is imported only when used."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np

from arena.games.othello.files import ggf, pgn, transcripts, wthor
from arena.rules.contestants import Contestant, Entrant
from arena.rules.game import USUAL_SIZE, Ai, BoardGame
from arena.rules.record import GameLoader, SavedFile
from arena.rules.values import Assessment, Drawing, Ending, ReviewedMove
from evolve.sandbox import Caps, Profile
from othello.move_strings import read_moves
from othello.notation import format_moves
from othello.openings import fingerprint
from othello.position import Position
from othello.program import PRESENT, as_square
from othello.rules import SIZES
from othello.types import T_BOARD, T_SQUARE, Player

MASTER_TASK = "othello-master"

_PLAYERS = tuple(Player)
_SANDBOX = "arena.games.othello.sandbox"
_BARE = Profile(
    "arena.runner.program:serve",
    f"{_SANDBOX}:warm_up",
    preloaded=(__name__,),
    packages=("othello",),
    hidden=("arena", "engines"),
)
_WITH_TABLES = replace(_BARE, warm_up=f"{_SANDBOX}:warm_tables", packages=("othello", "engines"))
"""The profile whose fork server has loaded `engines.tables` and the search. The rest of `engines` stays hidden."""
_SCAFFOLDED = replace(_WITH_TABLES, warm_up=f"{_SANDBOX}:warm_scaffolding", hidden=("arena",))
_USES_TABLES = re.compile(r"\bengines(?:\.| import )tables\b")
_USES_ENGINES = re.compile(r"^[^\S\n]*(?:from|import) engines\b(?!\.tables\b| import tables$)", re.MULTILINE)


def learning_profile(scaffolding: bool, memory_mb: int = Caps.memory_mb) -> Profile:
    """Returns the sandbox of a program's learning step, which may import what the program may when it plays."""
    playing = _SCAFFOLDED if scaffolding else _WITH_TABLES
    return replace(playing, entry=f"{_SANDBOX}:learn", caps=Caps(memory_mb=memory_mb))


class Othello(BoardGame[Position, T_SQUARE]):
    name, title = "othello", "Othello"
    endings = MappingProxyType({"none_empty": "The board is full", "two_passes": "Neither side can move"})
    sizes = SIZES
    draw_credit = 0
    balanced_openings = Path(__file__).parent / "data" / "balanced.txt"
    present = PRESENT
    phases = MappingProxyType({"moves up to 24": 0, "moves 25 to 46": 24, "moves 47 to 60": 46})
    other_players = (
        "search:DEPTH, master, master:DEPTH, egaroucid:LEVEL, egaroucid4:DEPTH, edax:LEVEL, grhino:LEVEL, ntest:DEPTH,"
        " gtp:COMMAND, nboard:[DEPTH:]COMMAND"
    )
    formats = MappingProxyType({"pgn": pgn.write, "ggf": ggf.write})
    can_assess = can_set_up_discs = True
    unit = "discs"
    mistake_sizes = MappingProxyType({"mistake": 4, "blunder": 10})

    def start(self, size: int) -> Position:
        return Position.after(size=size)

    def turn(self, position: Position) -> int:
        return position.player._value_

    def legal_moves(self, position: Position) -> Sequence[T_SQUARE]:
        return position.legal_squares()

    def play(self, position: Position, move: T_SQUARE) -> Position:
        return position.play(move)

    def ending(self, position: Position) -> Ending | None:
        if position.legal:
            return None
        return Ending(position.final_margin, "two_passes" if position.empties else "none_empty")

    def drawing(self, position: Position) -> Drawing:
        size, squares, (black, white) = position.rules.size, position.text(), position.discs
        rows = [squares[start : start + size] for start in range(0, size * size, size)]
        return Drawing(rows, position.moves[-1:], counts=(black.bit_count(), white.bit_count()))

    def largest_margin(self, size: int) -> int:
        return size * size

    def perft(self, depth: int, size: int, set_up: str | None = None) -> int:
        start = self.after((), size, set_up or "")
        return start.rules.perft(start.me, start.opp, depth)

    def format_moves(self, moves: Iterable[T_SQUARE]) -> str:
        return format_moves(moves)

    def read_moves(self, text: str, size: int, origin: str = "") -> Position:
        return read_moves(text, size, self.set_up(origin) if origin else None)

    def set_up(self, text: str) -> Position:
        return Position.set_up(text)

    def position_text(self, position: Position) -> str:
        return position.text()

    def recognises(self, file: SavedFile) -> bool:
        return wthor.recognises(file) or ggf.recognises(file) or pgn.is_othello(file.beginning)

    def read_games(self, file: SavedFile, size: int) -> Iterable[GameLoader]:
        if wthor.recognises(file):
            return wthor.read(self, file.path)
        reader = ggf.read if ggf.recognises(file) else pgn.read if pgn.recognises(file) else transcripts.read
        return reader(self, file.read_text(), size)

    def is_level(self, position: Position) -> bool:
        from arena.games.othello.analysis import is_level

        return is_level(position)

    def fingerprint(self, position: Position) -> bytes:
        return fingerprint(position)

    def arguments(self, position: Position) -> tuple[T_BOARD, Player]:
        return position.board(), position.player

    def pack_position(self, position: Position) -> bytes:
        return bytes((position.rules.size, position.player._value_)) + position.board().tobytes()

    def unpack_arguments(self, packed: bytes) -> tuple[T_BOARD, Player]:
        size = packed[0]
        return np.ndarray((size, size, 2), np.bool_, bytearray(packed), 2), _PLAYERS[packed[1]]

    def pack_answer(self, answer: Any, board: T_BOARD) -> bytes:
        return bytes(as_square(answer, len(board)))

    def unpack_answer(self, packed: bytes, position: Position) -> T_SQUARE:
        if len(packed) != 2:
            raise ValueError("its process sent a malformed reply")
        return packed[0], packed[1]

    def warm_up_plies(self, size: int) -> Sequence[int]:
        squares = size * size - 4
        return 2, squares // 2 - 1, max(squares - 12, 0), squares - 5

    def profile(self, source: str, scaffolding: bool) -> Profile:
        return _SCAFFOLDED if scaffolding else _WITH_TABLES if _USES_TABLES.search(source) else _BARE

    def needs_scaffolding(self, source: str, task_name: str | None) -> bool:
        """A file gets it if it imports more of `engines` than `tables`."""
        return task_name == MASTER_TASK if task_name else bool(_USES_ENGINES.search(source))

    @cached_property
    def baselines(self) -> Mapping[str, Ai]:
        return {name: import_module(f"engines.programs.{name}").ai for name in ("random", "greedy", "heuristic")}

    def other_player(self, text: str, size: int) -> Entrant | None:
        from arena.games.othello.players import named

        return named(text, size)

    def contestant(self, entrant: Entrant) -> Contestant:
        from arena.games.othello.players import contestant_for

        return contestant_for(self, entrant)

    def is_yardstick(self, name: str) -> bool:
        from arena.games.othello.players import LEVELLED_KINDS

        return name.partition(":")[0] in LEVELLED_KINDS if ":" in name else super().is_yardstick(name)

    def opponents(self, size: int) -> Mapping[str, str]:
        on_any_board = {"heuristic": "a table of squares", "greedy": "the most flips", "random": "any legal square"}
        masters = {f"master:{depth}": f"learned patterns, depth {depth}" for depth in (8, 6, 4, 2, 1)}
        strong = {"master": "our strongest, on the clock", **masters, "search:4": "corners and mobility, depth 4"}
        return strong | on_any_board if size == USUAL_SIZE else on_any_board

    @property
    def ladder(self) -> Sequence[str]:
        return *self.baselines, "search:2", "search:3", "master:1", "master:2", "master:4"

    def clicks(self, position: Position, move: T_SQUARE) -> Sequence[T_SQUARE]:
        return (move,)

    def assess(self, position: Position, seconds: float) -> Assessment:
        from arena.games.othello.analysis import assess

        return assess(position, seconds)

    def can_review(self, size: int) -> bool:
        return size == USUAL_SIZE

    def review_move(self, position: Position, move: T_SQUARE) -> ReviewedMove:
        from arena.games.othello.review import THOROUGH, review_move

        return review_move(position, move, THOROUGH)

    def large_lead(self, size: int) -> float:
        return round(size * size * 5 / 16)
