"""Chooses where numba keeps compiled code when this package's own folder is read-only."""

import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

_VARIABLE = "XDG_CACHE_HOME"


def settle_cache_folder() -> None:
    """Make sure that the user's cache folder is an absolute path, by setting XDG_CACHE_HOME if need be.

    numba takes the variable, or else `~/.cache`, as it stands. If that is relative, or the user has no home folder to
    expand `~` to, it would create a folder such as `~` in the working directory.
    """
    default = Path(os.path.expanduser("~/.cache"))  # noqa: PTH111 (this one never raises)
    if Path(os.environ.get(_VARIABLE, default)).is_absolute():
        return
    os.environ[_VARIABLE] = str(default) if default.is_absolute() else _private_temporary_folder()


def _private_temporary_folder() -> str:
    """Returns a folder that only this user can write to, since numba runs what it finds there.

    If somebody else has taken its name, returns a path under which nothing can be created.
    """
    folder = Path(tempfile.gettempdir(), f"othello-arena-cache-{os.getuid()}")
    with suppress(OSError):
        folder.mkdir(0o700, exist_ok=True)
        status = folder.lstat()
        if stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not status.st_mode & 0o022:
            return str(folder)
    return os.devnull
