"""Makes `multiprocessing` and threadpoolctl work in the sandbox, where /dev/shm, /proc and Unix sockets are closed.

This folder is on the sandbox's PYTHONPATH, so every Python that starts there runs this file. That may be the user's
own, of version 3.9 or later, so only the standard library is imported, and most of it only once it is needed.
"""
# ruff: noqa: PTH120

from __future__ import annotations

import _multiprocessing
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

TYPE_CHECKING = False  # `typing` is slow to import
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

_SYSTEM_SEMAPHORE: Any = _multiprocessing.SemLock
_SEMAPHORE_BYTES = 64
_SEMAPHORES_FILE = ".semaphores"


class _Semaphore:
    """Stands in for `_multiprocessing.SemLock`, which keeps its semaphores in /dev/shm.

    One that only forks will share is in anonymous memory. The others have a slot each in a file in the scratch folder.
    """

    SEM_VALUE_MAX = _SYSTEM_SEMAPHORE.SEM_VALUE_MAX

    def __init__(self, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> None:
        slot = None if unlink else _new_slot()
        self._attach(slot, kind, maxvalue, None if unlink else name, value)

    @classmethod
    def _rebuild(cls, handle: str | None, kind: int, maxvalue: int, name: str | None) -> _Semaphore:
        """Returns the semaphore that another process made. `multiprocessing` calls it when it unpickles a lock."""
        if handle is None:
            raise RuntimeError("a lock that was made for the start method fork can be shared only by forking")
        semaphore = cls.__new__(cls)
        semaphore._attach(handle, kind, maxvalue, name, None)
        return semaphore

    def _attach(self, slot: str | None, kind: int, maxvalue: int, name: str | None, first_value: int | None) -> None:
        self.handle, self.name = slot, name
        self._semaphore = _SYSTEM_SEMAPHORE._rebuild(_map_semaphore(slot, first_value), kind, maxvalue, None)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._semaphore, name)

    def __enter__(self) -> Any:
        return self._semaphore.__enter__()

    def __exit__(self, *error: object) -> None:
        self._semaphore.__exit__(*error)


def _new_slot() -> str:
    """Returns an unused slot, as `offset:file`. Appending is atomic, so no two processes get the same one."""
    import tempfile

    path = f"{tempfile.gettempdir()}/{_SEMAPHORES_FILE}"
    with open(path, "ab", buffering=0) as file:  # noqa: PTH123
        file.write(bytes(_SEMAPHORE_BYTES))
        return f"{file.tell() - _SEMAPHORE_BYTES}:{path}"


def _map_semaphore(slot: str | None, first_value: int | None) -> int:
    """Returns the address of a slot, or of new anonymous memory. With a `first_value`, it makes the semaphore there."""
    import ctypes
    import mmap

    libc = ctypes.CDLL(None, use_errno=True)  # Python's own `mmap` would hold a descriptor for each semaphore
    libc.mmap.restype = ctypes.c_long
    descriptor, offset, flags = -1, 0, mmap.MAP_SHARED | mmap.MAP_ANONYMOUS
    if slot:
        start, _, path = slot.partition(":")
        descriptor, offset, flags = os.open(path, os.O_RDWR), int(start), mmap.MAP_SHARED
    within = offset % mmap.PAGESIZE
    arguments = (0, mmap.PAGESIZE, mmap.PROT_READ | mmap.PROT_WRITE, flags, descriptor, offset - within)
    page: int = libc.mmap(*map(ctypes.c_long, arguments))
    if slot:
        os.close(descriptor)
    if page == -1 or (first_value is not None and libc.sem_init(ctypes.c_long(page + within), 1, first_value)):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return page + within


def _adapt_semaphores(module: Any) -> None:
    module.SemLock = _Semaphore
    _skip_unlinking(module)


def _skip_unlinking(module: Any) -> None:
    module.sem_unlink = lambda name: None  # the file goes with the scratch folder


def _keep_arrays_in_scratch_folder(module: Any) -> None:
    module.Arena._dir_candidates = []


def _spawn_in_place_of_forkserver(module: Any) -> None:
    from multiprocessing.popen_spawn_posix import Popen

    module.Popen = Popen


def _list_libraries_without_proc(module: Any) -> None:
    """Have threadpoolctl, which scikit-learn uses, ask the dynamic linker instead of reading /proc/self/maps."""
    module._HAS_PROCFS = False


_ADAPTATIONS = {
    "multiprocessing.heap": _keep_arrays_in_scratch_folder,
    "multiprocessing.popen_forkserver": _spawn_in_place_of_forkserver,
    "multiprocessing.synchronize": _skip_unlinking,
    "threadpoolctl": _list_libraries_without_proc,
}


class _AdaptingFinder:
    """An import hook that adapts each module of `_ADAPTATIONS` as soon as it has been imported."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _ADAPTATIONS else None
        if spec:
            loader: Any = spec.loader
            execute = loader.exec_module

            def execute_and_adapt(module: Any) -> None:
                execute(module)
                _ADAPTATIONS[name](module)

            loader.exec_module = execute_and_adapt
        return spec


def adapt_multiprocessing() -> None:
    """Adapt this interpreter and its forks. A second call does nothing."""
    if _multiprocessing.SemLock.__module__ != "_multiprocessing":
        return
    _adapt_semaphores(_multiprocessing)
    sys.meta_path.insert(0, _AdaptingFinder)
    for name in _ADAPTATIONS.keys() & sys.modules.keys():
        _ADAPTATIONS[name](sys.modules[name])


def _run_hidden_sitecustomize() -> None:
    """Run the environment's own `sitecustomize`, which this one hides, if it has one that the sandbox can read."""
    spec = PathFinder.find_spec(__name__, [folder for folder in sys.path if folder != os.path.dirname(__file__)])
    if spec and spec.loader:
        from contextlib import suppress
        from importlib.util import module_from_spec

        with suppress(PermissionError):
            spec.loader.exec_module(module_from_spec(spec))


if __name__ == "sitecustomize":
    adapt_multiprocessing()
    _run_hidden_sitecustomize()
