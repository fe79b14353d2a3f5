"""Tells a process that is building something in memory from one that is stuck."""

from collections.abc import Callable

_MICROS_BETWEEN_READINGS = 100_000
_LEAST_GROWTH = 32 << 10


class StallDetector:
    """Moves a deadline forward whenever a process's memory reaches a new peak. Times are microseconds on its clock."""

    def __init__(self, filled_bytes: Callable[[], int], used: int, patience: int) -> None:
        self._filled_bytes = filled_bytes
        self._patience = patience
        self._peak = 0
        self._next_reading = used
        self._deadline = used + patience

    def deadline(self, used: int) -> int:
        """Returns the time at which the process counts as stalled, given that it has used `used` so far."""
        if used >= self._next_reading:
            self._next_reading = used + _MICROS_BETWEEN_READINGS
            filled = self._filled_bytes()
            if filled >= self._peak + _LEAST_GROWTH:
                self._peak = filled
                self._deadline = used + self._patience
        return self._deadline
