"""Egaroucid for Console, and its ancestor Egaroucid4: the user's own copies."""

import re
from pathlib import Path

from engines.outside import Engine, EngineKind
from engines.process import EngineProcess
from othello.notation import format_moves
from othello.position import Position

CONSOLE = EngineKind(
    "Egaroucid",
    "EGAROUCID",
    ("Egaroucid_for_Console.out", "Egaroucid_for_Console", "egaroucid"),
    "https://www.egaroucid.nyanyan.dev/en/console/",
)
FOURTH = EngineKind(
    "Egaroucid4", "EGAROUCID4", ("egaroucid4.out", "egaroucid4"), "https://github.com/alfredclwong/Egaroucid4"
)

_ANSWER = re.compile(r"[a-h][1-8]|ps|\?\?")


class Console(Engine):
    """It takes seconds and 1.3 GB to start, so all levels share one process."""

    def __init__(self, binary: Path, patience: float = 600) -> None:
        super().__init__(CONSOLE.name, [str(binary), "-q", "-nobook", "-t", "1", "-l", "1"], binary.parent, patience)

    def greet(self, process: EngineProcess, deadline: float) -> None:
        """It reports a missing weights file only by exiting, so nothing short of a move shows that it works."""
        self._level = 1
        process.send("version", f"setboard {Position.after().text()}", "go")
        while not _ANSWER.fullmatch(line := process.read_line(deadline)):
            if banner := re.match(r"Egaroucid\D*(\d[\d.]*)", line):
                self.version = banner[1]

    def ask(self, position: Position, level: int, deadline: float) -> str:
        if level != self._level:  # what a deep search left in the cache would strengthen a shallow one
            self.process.send(f"level {level}", "clearcache")
            self._level = level
        self.process.send(f"setboard {position.text()}", "go")
        return self.process.read_line(deadline)


class Fourth(Engine):
    """A level is a depth. It solves from twice as many empty squares, or at depth 2 from two: alpha_othello's tiers."""

    farewell = ""

    def __init__(self, binary: Path, patience: float = 600) -> None:
        super().__init__(FOURTH.name, [str(binary)], binary.parent, patience)

    def greet(self, process: EngineProcess, deadline: float) -> None:
        self.ask(Position.after(), 1, deadline)

    def ask(self, position: Position, level: int, deadline: float) -> str:
        cells = position.text()[:64].translate(str.maketrans("XO-", "01."))
        rows = [cells[first : first + 8] for first in range(0, 64, 8)]
        self.process.send(*map(str, (position.player.value, level, 2 * level if level > 2 else level)), *rows)
        answer = self.process.read_line(deadline)
        found = re.match(r"([0-7]) ([0-7])\b", answer)
        return format_moves([(int(found[1]), int(found[2]))]) if found else answer
