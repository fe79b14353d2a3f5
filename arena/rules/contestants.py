"""The players of a game: as data that can be sent to a worker, and as objects that the referee drives."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

from evolve.sandbox import Caps

LOAD_SECONDS = 15.0


@dataclass(frozen=True)
class Entrant:
    """A player as plain data.

    The kind `program` runs in the sandbox. Every other kind is a yardstick: a trusted player of fixed strength.
    """

    name: str
    kind: str = "program"
    level: int = 0
    source: str = ""
    """A program's text, or the command that starts an outside engine."""
    scaffolding: bool = False
    """Whether a program may use `engines`, with its weights and its solver."""
    load_seconds: float = LOAD_SECONDS
    memory_mb: int = Caps.memory_mb
    patient_warm_up: bool = False


class ContestantFault(Exception):
    """A trusted contestant broke down. The game counts for nobody."""


class Answer(NamedTuple):
    """A contestant's move and the time that it took. If it gave no move, `move` is None and `detail` says why."""

    move: Any
    micros: int
    detail: str = ""


class Contestant(ABC):
    """One side of a game. It is trusted code that measures its own time, though a program that it runs need not be."""

    timed = True
    """Whether it can lose on time. A yardstick cannot, since only its fixed level should decide its strength."""

    version = ""
    """A string that tells apart contestants with the same name. It is set by the time that a game has started."""

    increment_ms = 0
    """What its clock gains after each move. The referee sets it before a game."""

    @abstractmethod
    def start(self, position: Any, seed: int) -> None:
        """Get ready, off the clock, for a game from `position.moves`."""

    @abstractmethod
    def choose(self, position: Any, micros_left: tuple[int, int]) -> Answer:
        """Answer for the side to move. A timed contestant returns as soon as its time is up, answered or not."""

    def close(self) -> None:  # noqa: B027 (most have nothing to release)
        """Release any process. A later `start` brings it back."""
