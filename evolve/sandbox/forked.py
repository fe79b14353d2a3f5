"""A sandboxed process on this machine: pipes to a fork server's child, and a stopwatch on it."""

import json
import os
import select
import socket

from evolve.errors import Fault, Lost
from evolve.sandbox.channel import HEADER, frame
from evolve.sandbox.process import Died, NeedsRestart, Overtime, SandboxedProcess
from evolve.sandbox.profile import MB, Profile
from evolve.sandbox.rounds import Rounds
from evolve.sandbox.stall import StallDetector
from evolve.sandbox.stopwatch import Stopwatch
from evolve.sandbox.watchdog import Watchdog

_TICK_MS = 10
_CLEAN_EXIT = "it exited with status 0"
_SERVER_DIED = "the sandbox's fork server died"
_MICROS_BETWEEN_CHECKS = 2000
"""A round can be over before the server next checks the caps, so the judge also checks them, this often."""


class ForkedProcess(SandboxedProcess):
    def __init__(self, supervision: socket.socket, incoming: int, outgoing: int, profile: Profile) -> None:
        """`supervision` leads to the fork server, which kills the candidate when it closes."""
        self._supervision, self._incoming, self._outgoing = supervision, incoming, outgoing
        self._profile = profile
        self._longest = profile.caps.output_mb * MB
        self._received = bytearray()
        self._ending: str | None = None
        self._stopwatch: Stopwatch | None = None
        self._stall: StallDetector | None = None
        self._rounds: Rounds | None = None
        self._round_pending = False
        self._next_check = 0
        self._blocked = False
        self._poll = select.poll()
        self._poll.register(incoming, select.POLLIN)
        self._descriptors = [incoming, outgoing]
        self._await_start()

    def reset_clock(self) -> None:
        self.used = 0
        self._next_check = _MICROS_BETWEEN_CHECKS
        if self._stopwatch:
            self._stopwatch.reset()

    def start_round(self) -> None:
        self.reset_clock()
        self._round_pending = True

    def ask(self, request: bytes, limit: int) -> bytes:
        stopwatch = self._stopwatch
        if stopwatch is None:
            raise Died(self._ending)
        if self._round_pending:
            self._renew_caps()
        stopwatch.begin()
        unsent = self._write(frame(request))
        while True:
            if self._poll.poll(_TICK_MS):
                if unsent:
                    unsent = self._write(unsent)
                elif (reply := self._read_reply()) is not None:
                    self.used = stopwatch.read()
                    if self._rounds and self.used >= self._next_check:
                        self._check_caps()
                    return reply
            self._charge(stopwatch, limit)

    def ask_unless_stalled(self, request: bytes, limit: int, patience: int) -> bytes:
        self._stall = StallDetector(self._watchdog.filled_bytes, self.used, patience)
        try:
            return self.ask(request, limit)
        finally:
            self._stall = None

    def talk(self, text: bytes, limit: int, *, last: bool = False) -> bytes:
        if self._stopwatch:
            self._exchange_text(self._stopwatch, text, limit, last)
        if self._ending not in (None, _CLEAN_EXIT):
            raise Died(self._ending)
        received = self._received
        end = len(received)
        if not last and b"\n" in received:
            end = received.index(b"\n") + 1
        self._received = received[end:]
        return bytes(received[:end])

    def close(self) -> None:
        if self._ending is not None:
            return
        self._ending = "its supervisor has gone"
        if self._stopwatch:
            self._stopwatch.close()
            self._stopwatch = None
        with self._supervision:
            self._supervision.shutdown(socket.SHUT_WR)
            report = self._supervision.recv(1 << 16)
        for descriptor in self._descriptors:
            os.close(descriptor)
        if not report:
            raise Lost(_SERVER_DIED)
        self._ending, self.output = json.loads(report)

    def _await_start(self) -> None:
        """Read the server's description of the workspace, and then the child's process id.

        The child sends its id after the lockdown and before any of the candidate's code runs, so it can be trusted.
        """
        description, attached, _, _ = socket.recv_fds(self._supervision, 1 << 16, 1)
        self._descriptors += attached
        greeting = os.read(self._incoming, 4096)[HEADER:].decode()
        if not greeting.isdigit():
            self.close()
            raise Fault(f"the sandbox did not start: {greeting or self._ending}")
        [output] = attached
        scratch, self._memory_limit, self._open_files_limit = json.loads(description)
        os.set_inheritable(output, False)
        os.set_blocking(self._incoming, False)
        os.set_blocking(self._outgoing, False)
        self._watchdog = Watchdog(self._profile, int(greeting), scratch, output)
        self._stopwatch = Stopwatch(int(greeting))

    def _renew_caps(self) -> None:
        self._round_pending = False
        if self._rounds is None:
            self._check_caps()
            self._rounds = Rounds(self._profile, self._watchdog, self._memory_limit, self._open_files_limit)
        elif self._poll.poll(0) or self._rounds.left_too_much():  # between rounds, only a dead channel is readable
            self.close()
            raise NeedsRestart("earlier rounds left too much behind, or it died after the last one")
        self._rounds.forget_output()

    def _check_caps(self) -> None:
        self._next_check = self.used + _MICROS_BETWEEN_CHECKS
        if cause := self._watchdog.breach():
            raise self._died(cause)

    def _charge(self, stopwatch: Stopwatch, limit: int) -> None:
        """Update `used`, and kill the candidate if its time is up."""
        self.used = stopwatch.read()
        if self._stall:
            limit = min(limit, self._stall.deadline(self.used))
        if self.used >= limit and stopwatch.surely_past(limit):
            self.close()
            raise Overtime

    def _exchange_text(self, stopwatch: Stopwatch, text: bytes, limit: int, last: bool) -> None:
        """Write all of `text`, and read until a line has come or, if `last`, until the program has ended."""
        stopwatch.begin()
        self._poll.register(self._outgoing, select.POLLOUT)
        writing = True
        while self._ending is None and (writing or last or b"\n" not in self._received):
            ready = dict(self._poll.poll(_TICK_MS))
            if self._outgoing in ready:
                try:
                    text = text[os.write(self._outgoing, text) :]
                except BlockingIOError:
                    pass
                except BrokenPipeError:  # it need not read all of its input
                    text = b""
                if not text:
                    writing = False
                    self._poll.unregister(self._outgoing)
                    if last:  # closes the pipe, and leaves `close` a descriptor to close
                        os.dup2(self._incoming, self._outgoing, inheritable=False)
            still_open = self._incoming not in ready or self._receive()
            self._charge(stopwatch, limit)
            if len(self._received) > self._longest:
                raise self._died(f"it passed the cap of {self._longest // MB} MB of output")
            if not still_open:
                self.close()

    def _write(self, unsent: bytes) -> bytes:
        """Write what fits, and return the rest. While some is left, `_poll` waits for space instead of a reply."""
        try:
            rest = unsent[os.write(self._outgoing, unsent) :]
        except BlockingIOError:
            rest = unsent
        except BrokenPipeError:
            raise self._died() from None
        if rest or self._blocked:
            self._blocked = bool(rest)
            self._poll = select.poll()
            if rest:
                self._poll.register(self._outgoing, select.POLLOUT)
            else:
                self._poll.register(self._incoming, select.POLLIN)
        return rest

    def _receive(self) -> bool:
        """Add what has arrived to `_received`. Returns False once the candidate's end of the pipe is closed."""
        try:
            chunk = os.read(self._incoming, 1 << 16)
        except BlockingIOError:  # the candidate has read its own pipe
            return True
        self._received += chunk
        return bool(chunk)

    def _read_reply(self) -> bytes | None:
        """Returns the reply, or None if not all of it has come."""
        if not self._receive():
            raise self._died()
        received = self._received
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
        """Close the process, and return the error to raise: with `cause`, or else with the server's report."""
        self.close()
        self._ending = cause or self._ending
        return Died(self._ending)
