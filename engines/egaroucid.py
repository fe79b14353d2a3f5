"""Egaroucid for Console, the user's own copy."""

import os
import re
import shutil
import time
from pathlib import Path

from engines.process import EngineProcess
from othello.notation import format_moves, parse_moves
from othello.position import Position
from othello.referee import Answer, Contestant
from othello.types import T_SQUARE

HOME = "https://www.egaroucid.nyanyan.dev/en/console/"
LEVELS = range(1, 61)

_FILE_NAMES = ("Egaroucid_for_Console.out", "Egaroucid_for_Console", "egaroucid")
_ANSWER = re.compile(r"[a-h][1-8]|ps|\?\?")


def find() -> Path | None:
    """The binary that `EGAROUCID` names, or the one in the folder that it names, or else one on the PATH."""
    setting = os.environ.get("EGAROUCID")
    named = Path(setting).expanduser() if setting else None
    if named and not named.is_dir():
        found = shutil.which(named.absolute()) or shutil.which(named)
    else:
        found = next(filter(None, (shutil.which(name, path=named) for name in _FILE_NAMES)), None)
    if setting and not found:
        raise FileNotFoundError(f"EGAROUCID={setting} is not a program that can be run; point it at Egaroucid's binary")
    return Path(found).resolve() if found else None


class Console:
    """One process, started on first use. It takes seconds and 1.3 GB, so all levels share it."""

    def __init__(self, binary: Path, patience: float = 600) -> None:
        self.binary, self.patience = binary, patience
        self.version = ""
        self._process: EngineProcess | None = None
        self._level = LEVELS[0]

    def start(self) -> EngineProcess:
        if not (self._process and self._process.running):
            command = [str(self.binary), "-q", "-nobook", "-t", "1", "-l", str(self._level)]
            self._process = process = EngineProcess("Egaroucid", command, self.binary.parent)
            # It reports a missing weights file only by exiting, so nothing short of a move shows that it works.
            process.send("version", f"setboard {Position.after().text()}", "go")
            deadline = time.monotonic() + min(self.patience, 60)
            while not _ANSWER.fullmatch(line := process.read_line(deadline)):
                if banner := re.match(r"Egaroucid\D*(\d[\d.]*)", line):
                    self.version = banner[1]
        return self._process

    def move(self, position: Position, level: int) -> T_SQUARE:
        process = self.start()
        if level != self._level:  # what a deep search left in the cache would strengthen a shallow one
            process.send(f"level {level}", "clearcache")
            self._level = level
        process.send(f"setboard {position.text()}", "go")
        answer = process.read_line(time.monotonic() + self.patience)
        if answer not in [format_moves([square]) for square in position.legal_squares()]:
            raise process.fault(f"answered {answer[:40]!r}, which is no legal move")
        return parse_moves(answer)[0]

    def close(self) -> None:
        if self._process:
            self._process.quit("quit")


class Egaroucid(Contestant):
    """One level of a console, which whoever made it closes."""

    timed = False

    def __init__(self, console: Console, level: int) -> None:
        self._console, self._level = console, level

    def start(self, position: Position, seed: int) -> None:
        self._console.start()
        self.version = self._console.version

    def choose(self, position: Position, micros_left: tuple[int, int]) -> Answer:
        began = time.perf_counter_ns()
        square = self._console.move(position, self._level)
        return Answer(square, (time.perf_counter_ns() - began) // 1000)
