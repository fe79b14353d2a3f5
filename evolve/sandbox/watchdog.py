"""The caps that need a look from outside: totals over a candidate's processes and files."""

import os
import re
from contextlib import suppress
from pathlib import Path

from evolve.sandbox.profile import MB, Profile

_BLOCK = 4096


def breach(profile: Profile, pid: int, scratch: Path, output: Path) -> str:
    """The cap that the process tree under `pid` has passed, or an empty string."""
    caps = profile.caps
    tree = _tree(pid, caps.processes)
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
    if profile.subprocesses and all(sum(_total(pid, *how) for pid in tree) > caps.memory_mb << 10 for how in sums):
        return f"it passed the cap of {caps.memory_mb} MB of memory"
    return ""


def _tree(root: int, enough: int) -> dict[int, int]:
    """Each process's number of threads."""
    tree: dict[int, int] = {}
    waiting = [root]
    while waiting and len(tree) <= enough:
        pid = waiting.pop()
        with suppress(OSError):
            threads = list(Path(f"/proc/{pid}/task").iterdir())
            tree[pid] = len(threads)
            for thread in threads[:enough]:
                with suppress(OSError):
                    waiting += map(int, (thread / "children").read_text().split())
    return tree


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
    if _total(pid, "io", "wchar") <= most and _total(pid, "io", "write_bytes") <= most:
        return False
    names: list[str] = []
    with suppress(OSError):
        names += Path(f"/proc/{pid}/maps").read_text(errors="replace").splitlines()
        names += (str(link.readlink()) for link in Path(f"/proc/{pid}/fd").iterdir())
    return any(str(scratch) in name and name.endswith("(deleted)") for name in names)


def _total(pid: int, file: str, fields: str) -> int:
    with suppress(OSError):
        return sum(map(int, re.findall(rf"^{fields}:\s*(\d+)", Path(f"/proc/{pid}/{file}").read_text(), re.MULTILINE)))
    return 0
