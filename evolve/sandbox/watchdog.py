"""The caps that need a look from outside: totals over a candidate's processes and files.

It runs forty times a second beside every candidate, so paths stay strings.
"""
# ruff: noqa: PTH116, PTH208

import os
import re
from contextlib import suppress
from pathlib import Path

from evolve.sandbox.profile import MB, Profile

_BLOCK = 4096


def breach(profile: Profile, pid: int, scratch: Path, output: Path) -> str:
    """The cap that the process tree under `pid` has passed, or an empty string."""
    caps = profile.caps
    tree = _tree(pid, caps.processes) if profile.subprocesses else {pid: _threads(pid)}
    if sum(tree.values()) > caps.processes:
        return f"it passed the cap of {caps.processes} processes and threads"
    if output.stat().st_size > caps.output_mb * MB:
        return f"it passed the cap of {caps.output_mb} MB of output"
    disk = caps.disk_mb * MB
    if _holds_more_than(scratch, disk) or any(_hides_more_than(member, scratch, disk) for member in tree):
        return f"it passed the cap of {caps.disk_mb} MB of disk"
    # A lone process is held by its address-space limit. Several could each stay under theirs. The first sum counts
    # shared pages twice but is free; the second walks every page.
    sums = (("status", "Rss(?:Anon|Shmem)"), ("smaps_rollup", "Pss_(?:Anon|Shmem)"))
    if profile.subprocesses and all(
        sum(sum(_numbers(pid, *how)) for pid in tree) > caps.memory_mb << 10 for how in sums
    ):
        return f"it passed the cap of {caps.memory_mb} MB of memory"
    return ""


def _tree(root: int, enough: int) -> dict[int, int]:
    """Each process's number of threads."""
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


def _threads(pid: int) -> int:
    """Each is a folder, which adds a link to the two that every folder has."""
    return os.stat(f"/proc/{pid}/task").st_nlink - 2


def _holds_more_than(folder: Path, most: int) -> bool:
    total, waiting = 0, [str(folder)]
    while waiting and total <= most:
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
            return True
    return total > most


def _hides_more_than(pid: int, scratch: Path, most: int) -> bool:
    """Deleted files that are still open or mapped take space too: they count for all that the process has written."""
    if max(_numbers(pid, "io", "wchar|write_bytes"), default=0) <= most:
        return False
    names: list[str] = []
    with suppress(OSError):
        names += Path(f"/proc/{pid}/maps").read_text(errors="replace").splitlines()
        names += (str(link.readlink()) for link in Path(f"/proc/{pid}/fd").iterdir())
    return any(str(scratch) in name and name.endswith("(deleted)") for name in names)


def _numbers(pid: int, file: str, fields: str) -> list[int]:
    with suppress(OSError):
        return list(map(int, re.findall(rf"^(?:{fields}):\s*(\d+)", _read(f"/proc/{pid}/{file}"), re.MULTILINE)))
    return []


def _read(path: str) -> str:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, 1 << 16).decode(errors="replace")
    finally:
        os.close(descriptor)
