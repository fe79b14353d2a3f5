"""Measures a candidate from outside, for the caps that are totals over its processes and files.

It runs forty times a second beside every candidate, so paths stay strings. A process can vanish at any moment, so
whatever cannot be read from /proc counts as zero.
"""
# ruff: noqa: PTH116, PTH208

import os
import re
import resource
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from evolve.sandbox.profile import MB, Profile

_BLOCK = 4096
_LINKS_OF_AN_EMPTY_FOLDER = 2


@dataclass(frozen=True)
class Watchdog:
    profile: Profile
    pid: int
    scratch: str
    output: int
    """A descriptor of the file that takes the candidate's output."""

    def breach(self) -> str:
        """Returns the cap that the candidate's process tree has passed, in words, or an empty string."""
        caps = self.profile.caps
        tree = _tree(self.pid, caps.processes) if self.profile.subprocesses else {self.pid: self.threads()}
        if sum(tree.values()) > caps.processes:
            return f"it passed the cap of {caps.processes} processes and threads"
        if os.fstat(self.output).st_size > caps.output_mb * MB:
            return f"it passed the cap of {caps.output_mb} MB of output"
        disk = caps.disk_mb * MB
        if self.disk_bytes() > disk or any(_hides_more_than(pid, self.scratch, disk) for pid in tree):
            return f"it passed the cap of {caps.disk_mb} MB of disk"
        # The kernel's limit holds a single process, but several could each stay under theirs.
        if self.profile.subprocesses and _use_more_memory_than(list(tree), caps.memory_mb << 10):
            return f"it passed the cap of {caps.memory_mb} MB of memory"
        return ""

    def threads(self) -> int:
        """Returns the first process's number of threads. Each is a folder, which adds a link to its parent."""
        with suppress(OSError):
            return os.stat(f"/proc/{self.pid}/task").st_nlink - _LINKS_OF_AN_EMPTY_FOLDER
        return 0

    def open_files(self) -> int:
        with suppress(OSError):
            return len(os.listdir(f"/proc/{self.pid}/fd"))
        return 0

    def mapped_bytes(self) -> int:
        return mapped_bytes(self.profile, self.pid)

    def filled_bytes(self) -> int:
        """Returns how much memory the first process has written to. This walks every page, so it is slow."""
        return sum(_numbers(self.pid, "smaps_rollup", "Private_Dirty")) << 10

    def written_bytes(self) -> int:
        return _written_bytes(self.pid)

    def disk_bytes(self) -> int:
        """Returns the size of the scratch folder. Counting stops once it is over the cap."""
        cap = self.profile.caps.disk_mb * MB
        total = 0
        waiting = [self.scratch]
        while waiting and total <= cap:
            try:
                with os.scandir(waiting.pop()) as entries:
                    for entry in entries:
                        with suppress(FileNotFoundError):
                            total += max(entry.stat(follow_symlinks=False).st_size, _BLOCK)
                        if entry.is_dir(follow_symlinks=False):
                            waiting.append(entry.path)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:  # a folder made unreadable, or nested past the longest path, could hold anything
                return cap + 1
        return total


def mapped_bytes(profile: Profile, pid: int) -> int:
    """Returns the memory of a process as its limit counts it: its data if it may start others, else its addresses."""
    column = 5 if profile.subprocesses else 0
    with suppress(OSError):
        return int(_read(f"/proc/{pid}/statm").split()[column]) * resource.getpagesize()
    return 0


def _tree(root: int, enough: int) -> dict[int, int]:
    """Returns the number of threads of `root` and of each descendant. It stops at more than `enough` processes."""
    tree: dict[int, int] = {}
    waiting = [root]
    while waiting and len(tree) <= enough:
        pid = waiting.pop()
        with suppress(OSError):
            threads = os.listdir(f"/proc/{pid}/task")
            tree[pid] = len(threads)
            for thread in threads[:enough]:
                with suppress(OSError):
                    waiting += map(int, _read(f"/proc/{pid}/task/{thread}/children").split())
    return tree


def _use_more_memory_than(pids: list[int], kilobytes: int) -> bool:
    """Takes a cheap sum that counts shared pages twice, and walks every page only if that sum is over."""
    if sum(sum(_numbers(pid, "status", "Rss(?:Anon|Shmem)")) for pid in pids) <= kilobytes:
        return False
    return sum(sum(_numbers(pid, "smaps_rollup", "Pss_(?:Anon|Shmem)")) for pid in pids) > kilobytes


def _written_bytes(pid: int) -> int:
    return max(_numbers(pid, "io", "wchar|write_bytes"), default=0)


def _hides_more_than(pid: int, scratch: str, most: int) -> bool:
    """Returns whether a process holds a deleted file, open or mapped, and has written more than `most` bytes in all."""
    if _written_bytes(pid) <= most:
        return False
    names: list[str] = []
    with suppress(OSError):
        names += Path(f"/proc/{pid}/maps").read_text(errors="replace").splitlines()
        names += (str(link.readlink()) for link in Path(f"/proc/{pid}/fd").iterdir())
    return any(scratch in name and name.endswith("(deleted)") for name in names)


def _numbers(pid: int, file: str, fields: str) -> list[int]:
    """Returns the values of the fields that match the pattern `fields`, in one of a process's files under /proc."""
    with suppress(OSError):
        return list(map(int, re.findall(rf"^(?:{fields}):\s*(\d+)", _read(f"/proc/{pid}/{file}"), re.MULTILINE)))
    return []


def _read(path: str) -> str:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, 1 << 16).decode(errors="replace")
    finally:
        os.close(descriptor)
