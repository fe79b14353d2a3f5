"""What the processes on one machine share: its cores, its disk, and named locks."""

import errno
import fcntl
import hashlib
import math
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evolve.errors import Fault
from evolve.system import cgroups

_LEAST_FREE, _AMPLE = 16 << 20, 2 << 30


def cores() -> int:
    """Returns how many cores this process can keep busy: those it may run on, or its cgroup's quota, rounded up."""
    allowed = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return math.ceil(min(allowed, cgroups.cpu_quota()))


@contextmanager
def taking_turns(name: str) -> Iterator[None]:
    """Hold a lock that is shared with this user's other processes that give the same `name`."""
    path = Path(tempfile.gettempdir(), f"evolve-{os.getuid()}-{hashlib.sha256(name.encode()).hexdigest()[:12]}.lock")
    with os.fdopen(os.open(path, os.O_CREAT | os.O_NOFOLLOW, 0o600)) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def require_scratch_space(complaint: str = "") -> None:
    """Raise a `Fault` if the disk for temporary files is so full that candidates would fail for it.

    `complaint` is the message of a candidate that has failed. If it speaks of a full disk, much more space must be
    free, because that candidate's files have been removed since.
    """
    folder = next(filter(os.path.isdir, (os.environ.get("TMPDIR", ""), "/tmp")))
    needed = _AMPLE if os.strerror(errno.ENOSPC) in complaint else _LEAST_FREE
    if shutil.disk_usage(folder).free < needed:
        raise Fault(f"the disk that holds {folder} is full; free some space, or set TMPDIR")
