"""Applies the caps to each round of a long-lived process, such as each game of a match."""

import os

from evolve.sandbox.profile import MB, Profile
from evolve.sandbox.watchdog import Watchdog

_TOLERATED_SHARE = 1 / 8
"""The share of a cap that earlier rounds may leave in use. A restart compiles the program again, so it is not zero."""


class Rounds:
    """Measures what a process has accumulated since its first round began."""

    def __init__(self, profile: Profile, watchdog: Watchdog, memory_limit: int, open_files_limit: int) -> None:
        self._watchdog = watchdog
        disk_limit = profile.caps.disk_mb * MB
        self._resources = [
            (watchdog.mapped_bytes, memory_limit),
            (watchdog.threads, profile.caps.processes),
            (watchdog.open_files, open_files_limit),
            (watchdog.disk_bytes, disk_limit),
            (watchdog.written_bytes, disk_limit),  # a deleted file that is still open counts for all of these
        ]
        self._at_first = [measure() for measure, _ in self._resources]

    def left_too_much(self) -> bool:
        """Returns whether earlier rounds have used up too much of what was free of any cap at first."""
        return any(
            measure() - at_first > max(limit - at_first, 0) * _TOLERATED_SHARE
            for (measure, limit), at_first in zip(self._resources, self._at_first, strict=True)
        )

    def forget_output(self) -> None:
        os.ftruncate(self._watchdog.output, 0)
