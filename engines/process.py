"""Runs an outside engine's process, and exchanges lines of text with it."""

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

import psutil

_PR_SET_PDEATHSIG = 1
_BUFFER_BYTES = 1 << 16


class EngineFault(Exception):
    """An outside engine did not start, did not answer, or gave no legal move."""


class EngineProcess:
    """An engine's process. If it exits or misses a deadline, it is killed, and `EngineFault` quotes its stderr."""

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
            raise EngineFault(f"{name} could not be started: {error}") from None
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self._input, self._output, self._errors = self._process.stdin, self._process.stdout, self._process.stderr
        self._buffers = {self._output: b"", self._errors: b""}
        self._open = [self._output, self._errors]

    @property
    def running(self) -> bool:
        return not self._input.closed

    @property
    def cpu_seconds(self) -> float:
        """Returns the CPU time that the running engine has used, with all its threads and descendants."""
        seconds = 0.0
        with suppress(psutil.NoSuchProcess):
            root = psutil.Process(self._process.pid)
            for member in (root, *root.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    seconds += sum(member.cpu_times()[:4])
        return seconds

    def send(self, *lines: str) -> None:
        with suppress(BrokenPipeError):  # the next read tells why
            self._input.write("".join(f"{line}\n" for line in lines).encode())

    def read_line(self, deadline: float) -> str:
        """Returns the next line of standard output, waiting until `deadline` on the monotonic clock.

        Standard error is read meanwhile, so that the engine never blocks on it.
        """
        while b"\n" not in self._buffers[self._output]:
            left = deadline - time.monotonic()
            if left <= 0:
                raise self.fault("did not answer in time")
            if not self._open:
                raise self.fault("exited")
            for stream in select.select(self._open, [], [], left)[0]:
                if chunk := os.read(stream.fileno(), _BUFFER_BYTES):
                    self._buffers[stream] = self._buffers[stream][-_BUFFER_BYTES:] + chunk
                else:
                    self._open.remove(stream)
        line, _, self._buffers[self._output] = self._buffers[self._output].partition(b"\n")
        return line.decode(errors="replace").strip()

    def fault(self, what: str) -> EngineFault:
        """Kills the process, and returns an exception that says `what` it did and quotes the end of its stderr."""
        self.kill()
        words = self._buffers[self._errors].decode(errors="replace").split()
        errors = " ".join(word for word in words if word != ">")  # without the engine's prompts
        message = f"{self.name} {what}"
        return EngineFault(f"{message}: {errors[-300:]}" if errors else message)

    def quit(self, command: str) -> None:
        """Sends `command` and gives the engine half a second to exit, then kills it. An empty command is not sent."""
        if not self.running:
            return
        if command:
            self.send(command)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(0.5)
        self.kill()

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        for stream in (self._input, self._output, self._errors):
            stream.close()
