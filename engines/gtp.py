"""Engines that speak the Go Text Protocol, as GRhino and Edax do for Othello."""

import re
from collections.abc import Sequence
from pathlib import Path

from engines.outside import EngineKind, OthelloEngine
from engines.process import EngineProcess
from othello.notation import format_moves
from othello.position import Position
from othello.types import T_SQUARE

GRHINO = EngineKind("GRhino", "GRHINO", ("gtp-rhino",), "your distribution's package grhino")
EDAX = EngineKind(
    "Edax", "EDAX", ("edax", "lEdax-native", "lEdax-x86-64", "lEdax"), "https://github.com/abulmo/edax-reversi"
)

_RESPONSE = re.compile(r"([=?])\d*\s*(.*)")


class Gtp(OthelloEngine):
    """An engine that speaks GTP.

    Not every engine can be given a position, so each is sent the moves that it has not yet seen.
    Engines disagree about passes. Most want none, so one is sent only to an engine that refuses a move without it.
    """

    def __init__(self, name: str, command: Sequence[str], folder: Path, timeout: float = 600) -> None:
        super().__init__(name, command, folder, timeout)
        self._engine_position: Position | None = None

    def handshake(self, process: EngineProcess, deadline: float) -> None:
        self._engine_position = None
        self.version = (self._try("version", deadline) or "")[:40]

    def ask(self, position: Position, level: int, deadline: float) -> str:
        known = self._engine_position
        size = position.rules.size
        if not (known and known.rules.size == size and position.moves[: len(known.moves)] == known.moves):
            self._require(f"boardsize {size}", deadline)
            self._require("clear_board", deadline)
            known = Position.after(size=size)
        for square in position.moves[len(known.moves) :]:
            self._move(f"play {known.player.name.lower()} {format_moves([square])}", known, deadline)
            known = known.play(square)
        return self._move(f"genmove {position.player.name.lower()}", position, deadline)

    def move(self, position: Position, level: int) -> T_SQUARE:
        square = super().move(position, level)
        self._engine_position = position.play(square)
        return square

    def _move(self, command: str, position: Position, deadline: float) -> str:
        """Sends a `play` or `genmove` command. If it is refused, it is sent again, after any pass that was left out."""
        answer = self._try(command, deadline)
        if answer is not None:
            return answer
        if _follows_a_pass(position):
            self._require(f"play {(~position.player).name.lower()} pass", deadline)
        return self._require(command, deadline)

    def _require(self, command: str, deadline: float) -> str:
        answer = self._try(command, deadline)
        if answer is None:
            raise self.process.fault(f"refused `{command}`")
        return answer

    def _try(self, command: str, deadline: float) -> str | None:
        """Sends a command, and returns the first line of the response, or None if the engine refused it.

        Any other output between responses is skipped.
        """
        self.process.send(command)
        while True:
            response = _RESPONSE.fullmatch(self.process.read_line(deadline))
            if response:
                return response[2] if response[1] == "=" else None


def _follows_a_pass(position: Position) -> bool:
    """Returns whether the side to move also made the last move."""
    if not position.moves:
        return False
    return Position.after(position.moves[:-1], position.rules.size).player is position.player


def grhino(binary: Path, level: int) -> Gtp:
    """Returns GRhino with its book turned off, which also makes it deterministic."""
    return Gtp(GRHINO.name, [str(binary), "-l", str(level), "-b", "0"], binary.parent)


def edax(binary: Path, level: int) -> Gtp:
    options = ["-gtp", "-l", str(level), "-n", "1", "-book-usage", "off", "-ponder", "off"]
    return Gtp(EDAX.name, [str(binary), *options], binary.parent)
