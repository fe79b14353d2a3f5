"""Messages over a byte stream: four bytes of length, then the content."""

import os
import select
import sys
from typing import NoReturn

HEADER = 4


def frame(message: bytes) -> bytes:
    return len(message).to_bytes(HEADER) + message


class Channel:
    """The candidate's end of the stream. The judge's end is `SandboxedProcess`, which trusts nothing that arrives."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self._incoming = os.fdopen(incoming, "rb")
        self._outgoing = outgoing

    def receive(self) -> bytes:
        header = self._incoming.read(HEADER)
        if not header:
            raise EOFError("the judge has gone")
        return self._incoming.read(int.from_bytes(header))

    def send(self, message: bytes) -> None:
        rest = frame(message)
        while rest:
            rest = rest[os.write(self._outgoing, rest) :]

    def hand_over(self, argv: list[str]) -> NoReturn:
        """Replace this process with a program that goes on answering the judge's `ask`, in the same framing.

        The numbers of the incoming and the outgoing descriptor are appended to `argv`. The judge sends a request only
        once the one before is answered, so every request that `receive` has not returned reaches the program.
        """
        descriptors = self._incoming.fileno(), self._outgoing
        for descriptor in descriptors:
            os.set_inheritable(descriptor, True)
        sys.stdout.flush()
        try:
            os.execvp(argv[0], [*argv, *map(str, descriptors)])
        except OSError as error:
            raise OSError(error.errno, error.strerror, argv[0]) from None  # the original does not name the program

    def become(self, program: str) -> NoReturn:
        """Replace this process with a program that reads and prints through the channel, for the judge's `talk`."""
        select.select([self._incoming], [], [])  # the judge has read our last message, and begun to talk
        os.dup2(self._incoming.fileno(), 0)
        os.dup2(self._outgoing, 1)
        os.set_inheritable(self._outgoing, True)  # so that its output ends when it exits, and no sooner
        os.execv(program, [program])
