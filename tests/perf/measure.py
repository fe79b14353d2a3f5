"""What the measurements share."""

import os
import threading
from contextlib import suppress
from typing import NamedTuple

import psutil


class Figure(NamedTuple):
    name: str
    value: str
    target: str = ""
    met: bool | None = None


def skipped(name, remedy):
    return Figure(name, f"not measured: {remedy}")


def cpu_seconds():
    """Returns the CPU time of this process and all the descendants that it has waited for."""
    return sum(os.times()[:4])


class PeakMemory:
    """The largest total proportional set size of a process and its descendants, sampled every `interval` seconds."""

    def __init__(self, pid, interval=0.2):
        self._interval = interval
        self.megabytes = 0.0
        self._root = psutil.Process(pid)
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._sample)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *error):
        self._done.set()
        self._thread.join()

    def _sample(self):
        while not self._done.wait(self._interval):
            with suppress(psutil.Error):
                family = [self._root, *self._root.children(recursive=True)]
                self.megabytes = max(self.megabytes, sum(member.memory_full_info().pss for member in family) / 1e6)
