"""Disk space that a run sets aside, so that on a full disk it can still store the work under way."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import ParamSpec, TypeVar

from evolve.errors import Fault

P = ParamSpec("P")
T = TypeVar("T")


class Reserve:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.trouble: Fault | None = None
        """Set once it has been spent: the run should start nothing more."""

    def fill(self, size: int) -> None:
        try:
            self._path.write_bytes(os.urandom(size))  # zeros might be compressed away
        except OSError as error:
            self.release()
            raise Fault(f"cannot write to {self._path.parent}: {error.strerror}; free some space there") from None

    def guard(self, write: Callable[P, T]) -> Callable[P, T]:
        """If `write` fails, which must then have changed nothing, the space is freed and it gets a second try."""

        def guarded(*arguments: P.args, **keywords: P.kwargs) -> T:
            try:
                return write(*arguments, **keywords)
            except (Fault, OSError) as error:
                self.trouble = self.trouble or Fault(f"{error}; free some space for {self._path.parent}")
                self.release()
            try:
                return write(*arguments, **keywords)
            except OSError:
                raise self.trouble from None

        return guarded

    def release(self) -> None:
        with suppress(OSError):
            self._path.unlink()
