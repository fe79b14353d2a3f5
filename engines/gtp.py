"""Engines that speak the Go Text Protocol, as GRhino and Edax do for Othello."""

import re
from collections.abc import Sequence
from pathlib import Path

from engines.outside import Engine, EngineKind
from engines.process import EngineProcess
from othello.notation import format_moves
from othello.position import Position
from othello.types import T_SQUARE

GRHINO = EngineKind("GRhino", "GRHINO", ("gtp-rhino",), "your distribution's package grhino")
EDAX = EngineKind(
    "Edax", "EDAX", ("edax", "lEdax-native", "lEdax-x86-64", "lEdax"), "https://github.com/abulmo/edax-reversi"
)

_RESPONSE = re.compile(r"([=?])\d*\s*(.*)")


class Gtp(Engine):
    """Not every engine can be given a position, so each is told the moves that it has not yet seen.

    Engines disagree about passes. Most want none, so one is sent only to an engine that refuses a move without it.
    """

    def __init__(self, name: str, command: Sequence[str], folder: Path, patience: float = 600) -> None:
        super().__init__(name, command, folder, patience)
        self._told: Position | None = None

    def greet(self, process: EngineProcess, deadline: float) -> None:
        self._told = None
        self.version = (self._try("version", deadline) or "")[:40]

    def ask(self, position: Position, level: int, deadline: float) -> str:
        told, size = self._told, position.rules.size
        if not (told and told.rules.size == size and position.moves[: len(told.moves)] == told.moves):
            self._require(f"boardsize {size}", deadline)
            self._require("clear_board", deadline)
            told = Position.after(size=size)
        for square in position.moves[len(told.moves) :]:
            self._move(f"play {told.player.name.lower()} {format_moves([square])}", told, deadline)
            told = told.play(square)
        return self._move(f"genmove {position.player.name.lower()}", position, deadline)

    def move(self, position: Position, level: int) -> T_SQUARE:
        square = super().move(position, level)
        self._told = position.play(square)
        return square

    def _move(self, command: str, position: Position, deadline: float) -> str:
        answer = self._try(command, deadline)
        if (
            answer is None
            and position.moves
            and Position.after(position.moves[:-1], position.rules.size).player is position.player
        ):
            self._require(f"play {(~position.player).name.lower()} pass", deadline)
        return self._require(command, deadline) if answer is None else answer

    def _require(self, command: str, deadline: float) -> str:
        if (answer := self._try(command, deadline)) is None:
            raise self.process.fault(f"refused `{command}`")
        return answer

    def _try(self, command: str, deadline: float) -> str | None:
        """The first line of its answer, or None for a refusal. Chatter between answers is skipped."""
        self.process.send(command)
        while not (response := _RESPONSE.fullmatch(self.process.read_line(deadline))):
            pass
        return response[2] if response[1] == "=" else None


def grhino(binary: Path, level: int) -> Gtp:
    """With no book, which also makes it deterministic."""
    return Gtp(GRHINO.name, [str(binary), "-l", str(level), "-b", "0"], binary.parent)


def edax(binary: Path, level: int) -> Gtp:
    options = ["-gtp", "-l", str(level), "-n", "1", "-book-usage", "off", "-ponder", "off"]
    return Gtp(EDAX.name, [str(binary), *options], binary.parent)
