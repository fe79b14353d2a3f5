"""Drives a chess engine over the Universal Chess Interface."""

import re
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from engines.outside import Engine, EngineKind
from engines.process import EngineProcess

STOCKFISH = EngineKind("Stockfish", "STOCKFISH", ("stockfish",), "https://stockfishchess.org/download/")

_SETTINGS = {"Threads": 1, "Hash": 16, "Move Overhead": 0}
"""These are set if the engine has them. It cannot lose on time here, so it need keep none back."""
_OPTION = re.compile(r"option name (.+?) type \w+(?:.* min (-?\d+) max (-?\d+))?")
_LEAST_MS = 20
"""The time that an engine is told it has, once its clock has run out."""


class Uci(Engine):
    def __init__(self, name: str, command: Sequence[str], required: Mapping[str, int | str] | None = None) -> None:
        """`required` are options without which the engine would not be the player that its name says."""
        super().__init__(name, command, Path())
        self._required = required or {}

    def handshake(self, process: EngineProcess, deadline: float) -> None:
        process.send("uci")
        offered: dict[str, tuple[str, str]] = {}
        while (line := process.read_line(deadline)) != "uciok":
            if line.startswith("id name "):
                self.version = line.removeprefix("id name ").removeprefix("Stockfish ")[:60]
            elif option := _OPTION.match(line):
                offered[option[1]] = option[2], option[3]
        for name, value in self._required.items():
            if name not in offered:
                raise process.fault(f"has no option {name}")
            low, high = offered[name]
            if low and not int(low) <= int(value) <= int(high):
                raise process.fault(f"takes a {name} from {low} to {high}, not {value}")
        settings = {name: value for name, value in {**_SETTINGS, **self._required}.items() if name in offered}
        process.send(*(f"setoption name {name} value {value}" for name, value in settings.items()))

    def begin_game(self) -> None:
        process, deadline = self.process, time.monotonic() + min(self.timeout, 60)
        process.send("ucinewgame", "isready")
        while process.read_line(deadline) != "readyok":
            pass

    def best_move(self, fen: str, moves: str, clock_ms: tuple[int, int], increment_ms: int) -> str:
        """Returns what the engine answers. An empty `fen` is the usual start, and the clock has Black's time first."""
        process, deadline = self.process, time.monotonic() + self.timeout + max(clock_ms) / 1000
        black, white = (max(left, _LEAST_MS) for left in clock_ms)
        process.send(
            f"position {f'fen {fen}' if fen else 'startpos'}{f' moves {moves}' if moves else ''}",
            f"go wtime {white} btime {black} winc {increment_ms} binc {increment_ms}",
        )
        while not (line := process.read_line(deadline)).startswith("bestmove"):
            pass
        return " ".join(line.split()[1:2])
