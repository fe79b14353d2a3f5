"""The judge's handle on one sandboxed process."""

from abc import ABC, abstractmethod
from typing import Self


class Overtime(Exception):
    """The candidate used up its time before answering, and was killed."""


class Died(Exception):
    """The candidate exited, crashed or was killed for passing a cap. The message says which."""


class SandboxedProcess(ABC):
    """Closing the cell, or the death of the process that holds it, kills the candidate and removes its files."""

    used = 0
    """Microseconds charged since `reset_clock`."""
    output = ""
    """The end of what the candidate printed, known once the cell is closed."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @abstractmethod
    def reset_clock(self) -> None: ...

    @abstractmethod
    def ask(self, request: bytes, limit: int) -> bytes:
        """Send a message and wait for one, until `used` reaches `limit` microseconds."""

    @abstractmethod
    def talk(self, text: bytes, limit: int, *, last: bool = False) -> bytes:
        """For a guest that has become a plain program, with the channel as its standard input and output.

        Write `text` and wait for a line, which is empty once the program has exited with status 0. `last` ends its
        input, and waits for all that it prints. Time is charged as in `ask`, and an answer that is late is refused.
        """

    @abstractmethod
    def close(self) -> None: ...

    def describe_death(self, death: Died) -> str:
        return f"{death}\nIts output ended: {self.output[-300:]}" if self.output.strip() else str(death)

    obituary = describe_death
    """The name that this method had in release 1."""
