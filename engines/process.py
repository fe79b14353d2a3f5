"""An outside engine's process, spoken to line by line."""

import ctypes
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from othello.referee import ContestantFault

_PR_SET_PDEATHSIG = 1
_KEPT = 1 << 16


class EngineProcess:
    """Any silence, exit or broken pipe kills the engine and raises `ContestantFault`, quoting its complaint."""

    def __init__(self, name: str, command: Sequence[str], folder: Path) -> None:
        self.name = name
        prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else lambda *_: 0
        try:
            self._process = subprocess.Popen(
                command,
                cwd=folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
                start_new_session=True,
                preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL)),  # engines ignore the end of input
            )
        except OSError as error:
            raise ContestantFault(f"{name} could not be started: {error}") from None
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self._input, self._output, self._errors = self._process.stdin, self._process.stdout, self._process.stderr
        self._heard = {self._output: b"", self._errors: b""}
        self._open = [self._output, self._errors]

    @property
    def running(self) -> bool:
        return not self._input.closed

    def send(self, *lines: str) -> None:
        with suppress(BrokenPipeError):  # the next read tells why
            self._input.write("".join(f"{line}\n" for line in lines).encode())

    def read_line(self, deadline: float) -> str:
        """The next line of standard output, by `deadline` on the monotonic clock. Standard error is drained."""
        while b"\n" not in self._heard[self._output]:
            left = deadline - time.monotonic()
            if left <= 0:
                raise self.fault("did not answer in time")
            if not self._open:
                raise self.fault("exited")
            for stream in select.select(self._open, [], [], left)[0]:
                if chunk := os.read(stream.fileno(), _KEPT):
                    self._heard[stream] = self._heard[stream][-_KEPT:] + chunk
                else:
                    self._open.remove(stream)
        line, _, self._heard[self._output] = self._heard[self._output].partition(b"\n")
        return line.decode(errors="replace").strip()

    def fault(self, what: str) -> ContestantFault:
        self.kill()
        complaint = " ".join(word for word in self._heard[self._errors].decode(errors="replace").split() if word != ">")
        return ContestantFault(f"{self.name} {what}" + (f": {complaint[-300:]}" if complaint else ""))

    def quit(self, command: str) -> None:
        """An engine with no such command is just killed."""
        if self.running:
            self.send(*filter(None, [command]))
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(0.5 * bool(command))
            self.kill()

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        for stream in (self._input, self._output, self._errors):
            stream.close()
