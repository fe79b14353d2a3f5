"""Where a candidate lives: its scratch folder, the file that takes its output, and the rules that confine it there."""

import os
import tempfile
from pathlib import Path

from evolve.sandbox import landlock
from evolve.sandbox.profile import Profile

_OUTPUT_KEPT = 2000


class Room:
    """Emptied and used again, because making folders and rules costs more than a quick evaluation."""

    def __init__(self, profile: Profile, grants: list[landlock.Grant] | None) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="evolve-")).resolve()
        self.scratch, self.output = self._folder / "scratch", self._folder / "output"
        self.scratch.mkdir()
        self.output.touch()
        self.ruleset = None if grants is None else landlock.make_ruleset(grants, self.scratch)
        inside = {folder: self.scratch / os.path.relpath(folder, profile.mirrored[0]) for folder in profile.mirrored}
        self._subfolders = list(inside.values())[1:]
        self._links = {
            f"{inside[folder]}/{entry.name}": entry.path
            for folder in inside
            for entry in os.scandir(folder)
            if entry.path not in (*profile.mirrored, *profile.private) and entry.name != "__pycache__"
        }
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
        _empty(self._folder)
        self._folder.rmdir()

    def _furnish(self) -> None:
        """So that what is read beside an evaluator is the task's, and what is written there is the candidate's."""
        for folder in self._subfolders:
            folder.mkdir()
        for link, target in self._links.items():
            os.symlink(target, link)  # noqa: PTH211 (a hot path)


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
