"""The judge's handle on one sandboxed process."""

from abc import ABC, abstractmethod
from typing import Self


class Overtime(Exception):
    """The candidate used up its time before answering, and was killed."""


class Died(Exception):
    """The candidate exited, crashed or was killed for passing a cap. The message says which."""


class NeedsRestart(Died):
    """The process could not begin a round with its caps unspent, and was closed. The candidate is not at fault."""


class SandboxedProcess(ABC):
    """A running candidate. Closing this handle, or its holder's death, kills the candidate and removes its files."""

    used = 0
    """Microseconds charged since `reset_clock`."""
    output = ""
    """The end of what the candidate printed. It is known once the process is closed."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @abstractmethod
    def reset_clock(self) -> None:
        """Set `used` to zero."""

    def start_round(self) -> None:
        """Reset the clock and the caps, for a process that serves many independent rounds, such as games.

        Earlier output no longer counts. Memory, files and threads cannot be taken back, so the next `ask` raises
        `NeedsRestart` if earlier rounds left too much of them behind, or if the process has died since the last one.
        The first round never raises it.
        """
        self.reset_clock()

    @abstractmethod
    def ask(self, request: bytes, limit: int) -> bytes:
        """Send a message and return the reply. Raises `Overtime` if `used` reaches `limit` microseconds first."""

    def ask_unless_stalled(self, request: bytes, limit: int, patience: int) -> bytes:
        """Like `ask`, but also raises `Overtime` once the process spends `patience` microseconds without progress.

        Progress means filling more memory, as building a table does and an endless loop seldom does.
        """
        return self.ask(request, limit)

    @abstractmethod
    def talk(self, text: bytes, limit: int, *, last: bool = False) -> bytes:
        """Write `text` to a program that was started by `Channel.become`, and return the next line that it prints.

        The line is empty once the program has exited with status 0. `last` closes its input, and returns all the rest
        of its output. Time is charged as in `ask`, and a late answer is refused.
        """

    @abstractmethod
    def close(self) -> None:
        """Kill the candidate and remove its files."""

    def describe_death(self, death: Died) -> str:
        """Returns the cause of death, followed by the end of the candidate's output if it printed any."""
        return f"{death}\nIts output ended: {self.output[-300:]}" if self.output.strip() else str(death)

    obituary = describe_death
    """The name that this method had in release 1."""
