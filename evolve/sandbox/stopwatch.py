"""The time that another process has used, measured from outside it.

The charge is the larger of two totals. One is the CPU time of all its threads, whenever they ran. The other is the
wall time during which an answer was due, less the time that it or the judge stood in a run queue. So thinking and
sleeping cost time, and a busy machine does not.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

_NOTICEABLE_NS = 500_000
_LINKS_OF_ONE_THREAD = 3


class Stopwatch:
    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._cpu_clock = ~pid << 3 | 2  # what clock_getcpuclockid(pid) returns
        self._schedstats = [os.open(f"/proc/{who}/schedstat", os.O_RDONLY) for who in (pid, "thread-self")]
        self._threads = os.open(f"/proc/{pid}/task", os.O_PATH)
        self._thread_waits: dict[str, int] = {}
        # All of these are nanoseconds.
        self._cpu = self._cpu_origin = 0  # its CPU time at the last reading, and at the reset
        self._due = self._settled = 0  # the wall time charged in all, and the part of it for earlier answers
        self._since = 0  # when the last reading was taken
        self._queued = self._read_queued()

    def reset(self) -> None:
        """Start again from zero. CPU time since the last reading counts towards the new total."""
        self._cpu_origin = self._cpu
        self._due = 0

    def begin(self) -> None:
        """Start charging wall time, because an answer is now due."""
        self._settled = self._due
        self._since = time.monotonic_ns()

    def read(self) -> int:
        """Returns the microseconds charged since the reset. Call it only while an answer is due, or as one arrives."""
        now = time.monotonic_ns()
        try:
            cpu = time.clock_gettime_ns(self._cpu_clock)
            queued = self._read_queued()
            lap = now - self._since - (queued - self._queued)
            if lap > _NOTICEABLE_NS and os.fstat(self._threads).st_nlink > _LINKS_OF_ONE_THREAD:
                lap -= self._other_threads_queued()
        except OSError:  # it has just died, which its channel will tell, and how long it queued is lost with it
            return max(self._settled, self._cpu - self._cpu_origin) // 1000
        # The kernel reports a wait only once it is over, so a lap may have to give back what earlier ones took.
        self._due = max(self._due + lap, self._settled)
        self._since, self._cpu, self._queued = now, cpu, queued
        return max(self._due, cpu - self._cpu_origin) // 1000

    def surely_past(self, micros: int) -> bool:
        """Returns whether a reading past `micros` is final. It may yet fall if a thread is now waiting for a core."""
        if self._cpu - self._cpu_origin >= micros * 1000:
            return True
        return not any(stat.rpartition(b")")[2].startswith(b" R") for stat in self._per_thread("stat").values())

    def close(self) -> None:
        for descriptor in (*self._schedstats, self._threads):
            os.close(descriptor)

    def _read_queued(self) -> int:
        theirs, ours = self._schedstats
        return int(os.pread(theirs, 80, 0).split()[1]) + int(os.pread(ours, 80, 0).split()[1])

    def _other_threads_queued(self) -> int:
        before = self._thread_waits
        stats = self._per_thread("schedstat", skip=str(self._pid))
        self._thread_waits = {thread: int(stat.split()[1]) for thread, stat in stats.items()}
        return sum(wait - before.get(thread, 0) for thread, wait in self._thread_waits.items())

    def _per_thread(self, name: str, skip: str = "") -> dict[str, bytes]:
        found = {}
        with suppress(OSError):
            for thread in os.listdir(f"/proc/{self._pid}/task"):  # noqa: PTH208 (a hot path)
                if thread != skip:
                    with suppress(OSError):
                        found[thread] = Path(f"/proc/{self._pid}/task/{thread}/{name}").read_bytes()
        return found
