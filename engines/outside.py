"""The base of the adapters for outside engines: it finds the user's binary, and keeps its process between games."""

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
from othello.types import T_SQUARE


class EngineKind(NamedTuple):
    """An outside engine's name, the environment variable and file names that find it, and where to get it."""

    name: str
    variable: str
    files: tuple[str, ...]
    home: str

    @property
    def remedy(self) -> str:
        return f"get it from {self.home} and set {self.variable} to its path"

    def find(self) -> Path | None:
        """Returns the binary that the variable names, or the one in the folder that it names, or one on the PATH."""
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
    """An outside engine. Its process starts on first use and after any fault. A move may take `timeout` seconds."""

    quit_command = "quit"

    def __init__(self, name: str, command: Sequence[str], folder: Path, timeout: float = 600) -> None:
        self.name = name
        self.command = command
        self.folder = folder
        self.timeout = timeout
        self.version = ""
        self._process: EngineProcess | None = None

    @property
    def process(self) -> EngineProcess:
        if not (self._process and self._process.running):
            self._process = EngineProcess(self.name, self.command, self.folder)
            self.handshake(self._process, time.monotonic() + min(self.timeout, 60))
        return self._process

    @property
    def cpu_seconds(self) -> float:
        """Returns the CPU time of the engine's present process, or 0 if it has none."""
        return self._process.cpu_seconds if self._process and self._process.running else 0.0

    @abstractmethod
    def handshake(self, process: EngineProcess, deadline: float) -> None:
        """Checks that a new process works, and sets `version`."""

    def begin_game(self) -> None:
        assert self.process  # reading it starts the process

    def close(self) -> None:
        if self._process:
            self._process.quit(self.quit_command)


class OthelloEngine(Engine):
    @abstractmethod
    def ask(self, position: Position, level: int, deadline: float) -> str:
        """Returns the engine's move, as in `f5`, or whatever it said instead."""

    def move(self, position: Position, level: int) -> T_SQUARE:
        process = self.process
        answer = self.ask(position, level, time.monotonic() + self.timeout)
        legal = {format_moves([square]): square for square in position.legal_squares()}
        if answer.lower() not in legal:
            raise process.fault(f"answered {answer[:40]!r}, which is no legal move")
        return legal[answer.lower()]
