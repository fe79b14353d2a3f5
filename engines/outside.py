"""What the adapters for outside engines share: finding the user's binary, and a process that outlives a game."""

import os
import shutil
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from engines.process import EngineProcess
from othello.notation import format_moves
from othello.position import Position
from othello.referee import Answer, Contestant
from othello.types import T_SQUARE


class EngineKind(NamedTuple):
    """Where an engine comes from, and how it is found."""

    name: str
    variable: str
    files: tuple[str, ...]
    home: str

    @property
    def remedy(self) -> str:
        return f"get it from {self.home} and set {self.variable} to its path"

    def find(self) -> Path | None:
        """The binary that the variable names, or the one in the folder that it names, or else one on the PATH."""
        setting = os.environ.get(self.variable)
        named = Path(setting).expanduser() if setting else None
        if named and not named.is_dir():
            found = shutil.which(named.absolute()) or shutil.which(named)
        else:
            path = named or f"{os.environ.get('PATH', '')}:/usr/games"
            found = next(filter(None, (shutil.which(name, path=path) for name in self.files)), None)
        if setting and not found:
            raise FileNotFoundError(f"{self.variable}={setting} cannot be run; point it at {self.name}'s binary")
        return Path(found).resolve() if found else None


class Engine(ABC):
    """One process, started on first use and again after any fault."""

    farewell = "quit"

    def __init__(self, name: str, command: Sequence[str], folder: Path, patience: float = 600) -> None:
        self.name, self.command, self.folder, self.patience = name, command, folder, patience
        self.version = ""
        self._process: EngineProcess | None = None

    @property
    def process(self) -> EngineProcess:
        if not (self._process and self._process.running):
            self._process = EngineProcess(self.name, self.command, self.folder)
            self.greet(self._process, time.monotonic() + min(self.patience, 60))
        return self._process

    @abstractmethod
    def greet(self, process: EngineProcess, deadline: float) -> None:
        """See that a new process works, and learn its version."""

    @abstractmethod
    def ask(self, position: Position, level: int, deadline: float) -> str:
        """Its move, as in `f5`, or whatever it said instead."""

    def move(self, position: Position, level: int) -> T_SQUARE:
        process = self.process
        answer = self.ask(position, level, time.monotonic() + self.patience)
        legal = {format_moves([square]): square for square in position.legal_squares()}
        if answer.lower() not in legal:
            raise process.fault(f"answered {answer[:40]!r}, which is no legal move")
        return legal[answer.lower()]

    def close(self) -> None:
        if self._process:
            self._process.quit(self.farewell)


class Level(Contestant):
    """One level of an engine, which whoever made the engine closes."""

    timed = False

    def __init__(self, engine: Engine, level: int) -> None:
        self._engine, self._level = engine, level

    def start(self, position: Position, seed: int) -> None:
        assert self._engine.process
        self.version = self._engine.version

    def choose(self, position: Position, micros_left: tuple[int, int]) -> Answer:
        began = time.perf_counter_ns()
        square = self._engine.move(position, self._level)
        return Answer(square, (time.perf_counter_ns() - began) // 1000)
