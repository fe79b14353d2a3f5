"""Disk space that a run sets aside, so that on a full disk it can still store the work under way."""

import errno
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import ParamSpec, TypeVar

from evolve.errors import Fault

P = ParamSpec("P")
T = TypeVar("T")

_SYMPTOMS_OF_A_FULL_DISK = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "disk is full", "disk I/O error")
"""The system's messages, and then SQLite's."""


class Reserve:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.trouble: Fault | None = None
        """Why a write failed, if one did. The reserve is then used up, and the run should start nothing more."""

    def fill(self, size: int) -> None:
        try:
            self._path.write_bytes(os.urandom(size))  # zeros might be compressed away
        except OSError as error:
            self.release()
            raise explain_failed_write(self._path.parent, error) from None

    def guard(self, write: Callable[P, T]) -> Callable[P, T]:
        """Wraps an atomic write, so that when it fails the reserve is freed and the write is tried once more."""

        def guarded(*arguments: P.args, **keywords: P.kwargs) -> T:
            try:
                return write(*arguments, **keywords)
            except (Fault, OSError) as error:
                self.trouble = self.trouble or explain_failed_write(self._path.parent, error)
                self.release()
            try:
                return write(*arguments, **keywords)
            except OSError:
                raise self.trouble from None

        return guarded

    def release(self) -> None:
        with suppress(OSError):
            self._path.unlink()


def explain_failed_write(folder: Path, error: Exception) -> Fault:
    if not folder.is_dir():
        return folder_is_gone(folder)
    if any(symptom in str(error) for symptom in _SYMPTOMS_OF_A_FULL_DISK):
        return Fault(f"{error}; free some space for {folder}")
    return Fault(f"cannot write to {folder}: {error}")


def folder_is_gone(folder: Path) -> Fault:
    return Fault(f"{folder} was moved or deleted while its run was going; if it was moved, resume it where it is now")
