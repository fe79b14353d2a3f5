"""A candidate's workspace: its scratch folder, the file that takes its output, and the rules that confine it there."""

import os
import re
import stat
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from evolve.sandbox import landlock, libc
from evolve.sandbox.profile import Profile

_CLOSE_ON_EXEC = 1
_OUTPUT_KEPT = 2000
_OUTPUT_READ = 16_000
_MODULE_LIST = re.compile(rb"\nExtension modules: [^\n]*\n\Z")
"""The last line of Python's report of a crash. It is long enough to crowd out the traceback before it."""
_MOST_COPIED, _LARGEST_COPIED = 100, 1 << 17


class Workspace:
    """A workspace is emptied and used again, because making folders and rules costs more than a quick evaluation."""

    def __init__(self, profile: Profile, grants: list[landlock.Grant] | None, scratch: Path | None = None) -> None:
        self.scratch = scratch or Path(tempfile.mkdtemp(prefix="evolve-")).resolve() / "scratch"
        self.scratch.mkdir(exist_ok=True)
        self.output = libc.call("memfd_create", b"output", _CLOSE_ON_EXEC)  # conda's Python has no `os.memfd_create`
        """A descriptor of the output file. It is in no folder, where a candidate could replace it."""
        _empty(self.scratch)
        self.ruleset = None if grants is None else landlock.make_ruleset(grants, self.scratch)
        self._mirror = _plan_mirror(profile, str(self.scratch))
        self._write_mirror()

    def end_of_output(self) -> str:
        start = max(os.fstat(self.output).st_size - _OUTPUT_READ, 0)
        end = _MODULE_LIST.sub(b"", os.pread(self.output, _OUTPUT_READ, start))
        return end[-_OUTPUT_KEPT:].decode(errors="replace")

    def reset(self) -> None:
        """Remove all that a candidate left. Nothing may still be writing."""
        os.ftruncate(self.output, 0)
        os.fchmod(self.output, 0o600)
        _empty(self.scratch)
        self._write_mirror()

    def remove(self) -> None:
        """Delete the scratch folder and its parent. Call it only if this object created them."""
        os.close(self.output)
        if self.ruleset is not None:
            os.close(self.ruleset)
        with suppress(FileNotFoundError):  # with no sandbox, a candidate can delete them itself
            self.scratch.parent.chmod(0o700)
            _empty(self.scratch.parent)
            self.scratch.parent.rmdir()

    def _write_mirror(self) -> None:
        """Imitate the task's folder, so that an evaluator finds its files and cannot change the originals."""
        for path, original, content, mode in self._mirror:
            if stat.S_ISDIR(mode):
                os.mkdir(path)  # noqa: PTH102 (a hot path)
            elif content is None:
                os.symlink(original, path)  # noqa: PTH211
            else:
                copy = os.open(path, os.O_WRONLY | os.O_CREAT, mode | 0o600)
                os.write(copy, content)
                os.close(copy)


class _MirrorEntry(NamedTuple):
    """One path of the mirror: a folder if `mode` says so, a copy if it has `content`, and else a link to `original`."""

    path: str
    original: str
    content: bytes | None = None
    mode: int = 0


def _plan_mirror(profile: Profile, scratch: str) -> list[_MirrorEntry]:
    """Returns the mirror's entries. The first small files and folders are copies, so writable; the rest are links.

    A link is never followed, since this process can read what its candidates cannot.
    """
    if not profile.mirrored:
        return []
    root = profile.mirrored[0]
    mirror: list[_MirrorEntry] = []
    folders = [root]
    for folder in folders:
        for entry in os.scandir(folder):
            if entry.path in profile.private or entry.name == "__pycache__":
                continue
            planned = _MirrorEntry(scratch + entry.path.removeprefix(root), entry.path)
            status = entry.stat(follow_symlinks=False)
            may_copy = len(mirror) < _MOST_COPIED
            with suppress(PermissionError):
                if entry.path in profile.mirrored or (
                    may_copy and stat.S_ISDIR(status.st_mode) and len(list(os.scandir(entry))) < _MOST_COPIED
                ):
                    folders.append(entry.path)
                    planned = planned._replace(mode=stat.S_IFDIR)
                elif may_copy and stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_COPIED:
                    planned = planned._replace(content=Path(entry).read_bytes(), mode=status.st_mode & 0o777)
            mirror.append(planned)
    return mirror


def _empty(folder: Path) -> None:
    """Delete a folder's contents, whatever their modes. Subfolders are moved up first, so any depth can be reached."""
    while entries := list(os.scandir(folder)):
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                os.unlink(entry)  # noqa: PTH108
                continue
            subfolder = Path(entry)
            subfolder.chmod(0o700)
            for inner in list(os.scandir(subfolder)):
                if inner.is_dir(follow_symlinks=False):
                    Path(inner).chmod(0o700)
                    Path(inner).rename(folder / os.urandom(12).hex())
                else:
                    os.unlink(inner)  # noqa: PTH108
            subfolder.rmdir()
