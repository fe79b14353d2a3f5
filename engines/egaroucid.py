"""Adapters for the user's own copies of Egaroucid for Console and of its ancestor, Egaroucid4."""

import re
from pathlib import Path

from engines.outside import EngineKind, OthelloEngine
from engines.process import EngineProcess
from othello.notation import format_moves
from othello.position import Position

CONSOLE = EngineKind(
    "Egaroucid",
    "EGAROUCID",
    ("Egaroucid_for_Console.out", "Egaroucid_for_Console", "egaroucid"),
    "https://www.egaroucid.nyanyan.dev/en/console/",
)
EGAROUCID4 = EngineKind(
    "Egaroucid4", "EGAROUCID4", ("egaroucid4.out", "egaroucid4"), "https://github.com/alfredclwong/Egaroucid4"
)

_ANSWER = re.compile(r"[a-h][1-8]|ps|\?\?")


class Console(OthelloEngine):
    """Egaroucid for Console. It takes seconds and 1.3 GB to start, so all levels share one process."""

    def __init__(self, binary: Path, timeout: float = 600) -> None:
        super().__init__(CONSOLE.name, [str(binary), "-q", "-nobook", "-t", "1", "-l", "1"], binary.parent, timeout)

    def handshake(self, process: EngineProcess, deadline: float) -> None:
        """Asks for the version and for a move, since the engine reports a missing weights file only by exiting."""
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


class Egaroucid4(OthelloEngine):
    """Egaroucid4, whose level is a search depth.

    As in alpha_othello, it solves the game from twice as many empty squares as the depth, or from as many at depths
    1 and 2.
    """

    quit_command = ""

    def __init__(self, binary: Path, timeout: float = 600) -> None:
        super().__init__(EGAROUCID4.name, [str(binary)], binary.parent, timeout)

    def handshake(self, process: EngineProcess, deadline: float) -> None:
        self.ask(Position.after(), 1, deadline)

    def ask(self, position: Position, level: int, deadline: float) -> str:
        squares = position.text()[:64].translate(str.maketrans("XO-", "01."))
        rows = [squares[first : first + 8] for first in range(0, 64, 8)]
        solve_from = 2 * level if level > 2 else level
        self.process.send(str(position.player.value), str(level), str(solve_from), *rows)
        answer = self.process.read_line(deadline)
        found = re.match(r"([0-7]) ([0-7])\b", answer)
        return format_moves([(int(found[1]), int(found[2]))]) if found else answer
