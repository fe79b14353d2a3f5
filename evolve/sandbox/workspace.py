"""Where a candidate lives: its scratch folder, the file that takes its output, and the rules that confine it there."""

import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from evolve.sandbox import landlock, libc
from evolve.sandbox.profile import Profile

_CLOSE_ON_EXEC = 1
_OUTPUT_KEPT = 2000
_MOST_COPIED, _LARGEST_COPIED = 100, 1 << 17


class Workspace:
    """Emptied and used again, because making folders and rules costs more than a quick evaluation."""

    def __init__(self, profile: Profile, grants: list[landlock.Grant] | None, scratch: Path | None = None) -> None:
        self.scratch = scratch or Path(tempfile.mkdtemp(prefix="evolve-")).resolve() / "scratch"
        self.scratch.mkdir(exist_ok=True)
        memory = libc.call("memfd_create", b"output", _CLOSE_ON_EXEC)  # conda's Python has no `os.memfd_create`
        self.output = Path(f"/proc/self/fd/{memory}")  # in no folder, where it could be replaced
        _empty(self.scratch)
        self.ruleset = None if grants is None else landlock.make_ruleset(grants, self.scratch)
        self._furniture = _survey(profile, str(self.scratch))
        self._furnish()

    def vacate(self) -> str:
        """Remove all that a candidate left, and return the end of its output. Nothing may still be writing."""
        said = b""
        if size := self.output.stat().st_size:
            with self.output.open("r+b") as output:
                output.seek(max(size - _OUTPUT_KEPT, 0))
                said = output.read()
                output.truncate(0)
        _empty(self.scratch)
        self._furnish()
        return said.decode(errors="replace")

    def remove(self) -> None:
        """One that made its own folder."""
        _empty(self.scratch)
        self.scratch.rmdir()
        self.scratch.parent.rmdir()

    def _furnish(self) -> None:
        """So that what is read beside an evaluator is the task's, and what is written there is the candidate's."""
        for path, original, content, mode in self._furniture:
            if stat.S_ISDIR(mode):
                os.mkdir(path)  # noqa: PTH102 (a hot path)
            elif content is None:
                os.symlink(original, path)  # noqa: PTH211
            else:
                os.write(copy := os.open(path, os.O_WRONLY | os.O_CREAT, mode | 0o600), content)
                os.close(copy)


class _Piece(NamedTuple):
    """A link, unless it has a folder's mode or a file's content."""

    path: str
    original: str
    content: bytes | None = None
    mode: int = 0


def _survey(profile: Profile, scratch: str) -> list[_Piece]:
    """The nearest small files and folders are copied, so that they can be written to; the rest are linked.

    A link is never followed, since this process can read what its candidates cannot.
    """
    pieces, folders = list[_Piece](), list(profile.mirrored[:1])
    for folder in folders:
        for entry in os.scandir(folder):
            if entry.path in profile.private or entry.name == "__pycache__":
                continue
            piece = _Piece(scratch + entry.path.removeprefix(folders[0]), entry.path)
            status, near = entry.stat(follow_symlinks=False), len(pieces) < _MOST_COPIED
            with suppress(PermissionError):
                if entry.path in profile.mirrored or (
                    near and stat.S_ISDIR(status.st_mode) and len(list(os.scandir(entry))) < _MOST_COPIED
                ):
                    folders.append(entry.path)
                    piece = piece._replace(mode=stat.S_IFDIR)
                elif near and stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_COPIED:
                    piece = piece._replace(content=Path(entry).read_bytes(), mode=status.st_mode & 0o777)
            pieces.append(piece)
    return pieces


def _empty(folder: Path) -> None:
    """However deeply nested, and whatever the modes: each level is moved up before its parent is removed."""
    while entries := list(os.scandir(folder)):
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                os.unlink(entry)  # noqa: PTH108
                continue
            (nest := Path(entry)).chmod(0o700)
            for inner in nest.iterdir():
                if not inner.is_symlink():
                    inner.chmod(0o700)
                inner.rename(folder / os.urandom(12).hex())
            nest.rmdir()
