"""A cell on this machine: pipes to a fork server's child, and a stopwatch on it."""

import json
import os
import select
import socket

from evolve.errors import Fault, Lost
from evolve.sandbox.channel import HEADER, frame
from evolve.sandbox.process import Died, Overtime, SandboxedProcess
from evolve.sandbox.profile import MB, Caps
from evolve.sandbox.stopwatch import Stopwatch

_TICK_MS = 10
_CLEAN_EXIT = "it exited with status 0"


class ForkedProcess(SandboxedProcess):
    def __init__(self, lifeline: socket.socket, incoming: int, outgoing: int, caps: Caps) -> None:
        self._lifeline, self._incoming, self._outgoing = lifeline, incoming, outgoing
        self._longest = caps.output_mb * MB
        self._received = bytearray()
        self._ending: str | None = None
        self._stopwatch: Stopwatch | None = None
        os.set_blocking(outgoing, False)
        self._blocked = False
        self._poll = select.poll()
        self._poll.register(incoming, select.POLLIN)
        # The first word comes from our own code, after the lockdown and before any of the candidate's.
        greeting = os.read(incoming, 4096)[HEADER:].decode()
        if not greeting.isdigit():
            self.close()
            raise Fault(f"the sandbox did not start: {greeting or self._ending}")
        self._stopwatch = Stopwatch(int(greeting))

    def reset_clock(self) -> None:
        self.used = 0
        if self._stopwatch:
            self._stopwatch.reset()

    def ask(self, request: bytes, limit: int) -> bytes:
        stopwatch = self._stopwatch
        if stopwatch is None:
            raise Died(self._ending)
        stopwatch.begin()
        unsent = self._write(frame(request))
        while True:
            if self._poll.poll(_TICK_MS):
                if unsent:
                    unsent = self._write(unsent)
                elif (reply := self._read()) is not None:
                    self.used = stopwatch.read()
                    return reply
            self._charge(stopwatch, limit)

    def talk(self, text: bytes, limit: int, *, last: bool = False) -> bytes:
        received = self._received
        if stopwatch := self._stopwatch:
            stopwatch.begin()
            self._poll.register(self._outgoing, select.POLLOUT)
            writing = True
        while stopwatch and self._stopwatch and (writing or last or b"\n" not in received):
            ready = dict(self._poll.poll(_TICK_MS))
            if self._outgoing in ready:
                try:
                    text = text[os.write(self._outgoing, text) :]
                except BrokenPipeError:  # it need not read all of its input
                    text = b""
                if not (writing := bool(text)):
                    self._poll.unregister(self._outgoing)
                    if last:  # closes the pipe, and leaves `close` a descriptor to close
                        os.dup2(self._incoming, self._outgoing, inheritable=False)
            chunk = os.read(self._incoming, 1 << 16) if self._incoming in ready else None
            self._charge(stopwatch, limit)
            received += chunk or b""
            if len(received) > self._longest:
                raise self._died(f"it passed the cap of {self._longest // MB} MB of output")
            if chunk == b"":
                self.close()
        if self._ending not in (None, _CLEAN_EXIT):
            raise Died(self._ending)
        end = len(received) if last else received.find(b"\n") + 1 or len(received)
        answer, self._received = bytes(received[:end]), received[end:]
        return answer

    def close(self) -> None:
        if self._ending is not None:
            return
        self._ending = "its supervisor has gone"
        if self._stopwatch:
            self._stopwatch.close()
            self._stopwatch = None
        with self._lifeline:
            self._lifeline.shutdown(socket.SHUT_WR)
            report = self._lifeline.recv(1 << 16)
        os.close(self._incoming)
        os.close(self._outgoing)
        if not report:
            raise Lost("the sandbox's fork server died")
        self._ending, self.output = json.loads(report)

    def _charge(self, stopwatch: Stopwatch, limit: int) -> None:
        self.used = stopwatch.read()
        if self.used >= limit and stopwatch.surely_past(limit):
            self.close()
            raise Overtime

    def _write(self, unsent: bytes) -> bytes:
        """Write what fits, and wait for room if some is left."""
        try:
            rest = unsent[os.write(self._outgoing, unsent) :]
        except BlockingIOError:
            rest = unsent
        except BrokenPipeError:
            raise self._died() from None
        if rest or self._blocked:
            self._blocked = bool(rest)
            self._poll = select.poll()
            self._poll.register(*((self._outgoing, select.POLLOUT) if rest else (self._incoming, select.POLLIN)))
        return rest

    def _read(self) -> bytes | None:
        """The reply, once all of it has come."""
        chunk = os.read(self._incoming, 1 << 16)
        if not chunk:
            raise self._died()
        received = self._received
        received += chunk
        if len(received) < HEADER:
            return None
        end = HEADER + int.from_bytes(received[:HEADER])
        if end > self._longest or len(received) > end:
            raise self._died("it wrote to the judge's channel out of turn, or past the cap on output")
        if len(received) < end:
            return None
        reply = bytes(received[HEADER:])
        received.clear()
        return reply

    def _died(self, cause: str = "") -> Died:
        self.close()
        self._ending = cause or self._ending
        return Died(self._ending)
