"""Engines that speak the NBoard protocol, as NTest, Edax and Egaroucid do."""

import re
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from engines.outside import EngineKind, OthelloEngine
from engines.process import EngineProcess
from othello.ggf import write_game
from othello.position import Position

NTEST = EngineKind("NTest", "NTEST", ("ntest", "ntest.exe"), "https://github.com/vladpetric/ntest")

_MOVE = re.compile(r"===\s*([^\s/]*)")
_NTEST_VERSION = "Ntest version as of "
_NTEST_WEIGHTS = "coefficients/JAa.cof"
_NTEST_DATA = ("coefficients", "resource", "TestGames.ggf")
_NTEST_PARAMETERS = "128 2.4\n" + 2 * "JA s12 0 0 0 0 0 0 0 0\n"
"""A hash table of 128 MB, and two players with no randomness and no book."""


class NBoard(OthelloEngine):
    """An engine that speaks NBoard. It is sent the whole game for each move, and its level is its depth."""

    def __init__(self, name: str, command: Sequence[str], folder: Path, timeout: float = 600) -> None:
        super().__init__(name, command, folder, timeout)
        self._depth: int | None = None

    def handshake(self, process: EngineProcess, deadline: float) -> None:
        self._depth = None
        process.send("nboard 2", "ping 1")
        while (line := process.read_line(deadline)) != "pong 1":
            if line.startswith(("set myname ", _NTEST_VERSION)):
                self.version = line.removeprefix("set myname ").removeprefix(_NTEST_VERSION)[:40]

    def ask(self, position: Position, level: int, deadline: float) -> str:
        if level != self._depth:  # NTest empties its hash table each time
            self.process.send(f"set depth {level}")
            self._depth = level
        self.process.send(f"set game {write_game(position)}", "go")
        while True:
            if move := _MOVE.match(self.process.read_line(deadline)):
                return move[1]


class NTest(NBoard):
    """NTest reads its settings from its working folder and writes a book there, so it is given a folder of its own."""

    def __init__(self, binary: Path) -> None:
        self._scratch = TemporaryDirectory(prefix="ntest-")
        super().__init__(NTEST.name, [str(binary), "x"], Path(self._scratch.name))
        places = (binary.parent, binary.parent.parent, binary.parent.parent / "src")  # as its builds lay it out
        self._data = next((place for place in places if (place / _NTEST_WEIGHTS).exists()), binary.parent)
        for name in _NTEST_DATA:
            (self.folder / name).symlink_to(self._data / name)
        (self.folder / "parameters.txt").write_text(_NTEST_PARAMETERS)

    def handshake(self, process: EngineProcess, deadline: float) -> None:
        if not (self._data / _NTEST_WEIGHTS).exists():
            raise process.fault(f"has no weights: copy {', '.join(_NTEST_DATA)} from its source to {self._data}")
        super().handshake(process, deadline)

    def close(self) -> None:
        super().close()
        self._scratch.cleanup()
