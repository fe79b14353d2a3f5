"""Makes `multiprocessing` work without /dev/shm, which is shared with the whole machine and so stays closed."""

import _multiprocessing
import ctypes
import mmap
from typing import Any

from evolve.sandbox import libc

_KEPT: list[mmap.mmap] = []


def use_private_memory() -> None:
    """Make the locks, queues and pools of `multiprocessing` use unnamed semaphores, which forked children share."""
    named: Any = _multiprocessing.SemLock

    def unnamed(kind: int, value: int, most: int, name: str, unlink: bool) -> Any:
        page = mmap.mmap(-1, mmap.PAGESIZE)
        _KEPT.append(page)
        address = ctypes.addressof(ctypes.c_char.from_buffer(page))
        libc.call("sem_init", address, 1, value)
        return named._rebuild(address, kind, most, None)

    vars(unnamed).update(SEM_VALUE_MAX=named.SEM_VALUE_MAX)
    vars(_multiprocessing)["SemLock"] = unnamed
