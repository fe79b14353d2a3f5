"""What the processes on one machine share: its cores, its disk, and turns at things that serve one at a time."""

import errno
import fcntl
import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evolve.errors import Fault

_LEAST_FREE, _AMPLE = 16 << 20, 2 << 30


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextmanager
def taking_turns(name: str) -> Iterator[None]:
    """With this user's other processes that give the same name."""
    path = Path(tempfile.gettempdir(), f"evolve-{os.getuid()}-{hashlib.sha256(name.encode()).hexdigest()[:12]}.lock")
    with os.fdopen(os.open(path, os.O_CREAT | os.O_NOFOLLOW, 0o600)) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def require_scratch_space(complaint: str = "") -> None:
    """On a full disk any candidate would fail, through no fault of its own, and on a nearly full one some would.

    `complaint` is that of one that has failed, and whose files are gone again.
    """
    folder = next(filter(os.path.isdir, (os.environ.get("TMPDIR", ""), "/tmp")))
    if shutil.disk_usage(folder).free < (_AMPLE if os.strerror(errno.ENOSPC) in complaint else _LEAST_FREE):
        raise Fault(f"the disk that holds {folder} is full; free some space, or set TMPDIR")
