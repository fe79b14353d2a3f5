"""Which files of a task's folder may decide a score."""

import os
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path

_NEVER_READ = ("__pycache__", "*~", "*.bak", "*.orig", "*.swp", "*.prompt.md", "*.reply.md", "*.reply.txt")
"""Caches, editors' backups, and the files of an inbox."""
_SELDOM_READ = (
    "readme*",
    "notes*",
    "*.log",
    "nohup.out",
    "*.html",
    "config.y*ml",
    "best.*",
    "initial.*",
    "init*_program*",
)
"""Notes, logs, reports, our config and programs. At the top of the folder, one counts only if the code names it."""
_CODE_SUFFIXES = (".py", ".sh")
_MOST_OUTSIDE_FILES = 10_000
_MOST_OUTSIDE_BYTES = 200 << 20


def judge_files(folder: Path, private: Collection[Path], readable: Sequence[str]) -> dict[str, Path]:
    """Returns the files by name: those in the folder, and those outside it that `task.readable` names."""
    inside = list(_walk(folder, private))
    doubtful = {path for path in inside if path.parent == folder and _matches(path, _SELDOM_READ)}
    scripts = [path for path in inside if path.suffix in _CODE_SUFFIXES and not path.is_symlink()]
    code = b"\n".join(path.read_bytes() for path in scripts if path not in doubtful)
    files = {str(path.relative_to(folder)): path for path in inside if path not in doubtful or _is_named(path, code)}
    for root in map(Path, readable):
        outside = list(islice(_walk(root, [folder]), _MOST_OUTSIDE_FILES + 1))
        is_small = len(outside) <= _MOST_OUTSIDE_FILES
        is_small = is_small and sum(path.lstat().st_size for path in outside) <= _MOST_OUTSIDE_BYTES
        if root.is_file() or is_small:  # a larger folder is most likely a toolchain, and slow to read at every start
            files |= {str(path): path for path in outside}
    return files


def _walk(path: Path, left_out: Collection[Path]) -> Iterator[Path]:
    """Yields the readable files and the links under a path, but none that belongs to a run."""
    if path in left_out or _matches(path, _NEVER_READ) or not os.access(path, os.R_OK, follow_symlinks=False):
        return
    if path.is_symlink() or path.is_file():
        yield path
    elif path.is_dir() and not (path / "run.db").exists():
        for inner in sorted(path.iterdir()):
            if inner.name != ".git":
                yield from _walk(inner, left_out)


def _matches(path: Path, patterns: Sequence[str]) -> bool:
    return any(fnmatch(path.name.lower(), pattern) for pattern in patterns)


def _is_named(path: Path, code: bytes) -> bool:
    """Whether the code could read the file by its name or by a pattern, or import it."""
    stem = os.fsencode(path.stem)
    mentions = [os.fsencode(path.name), os.fsencode(f"*{path.suffix}" if path.suffix else path.name)]
    if path.suffix == ".py":
        mentions += [b"import " + stem, b"from " + stem]
    return any(mention in code for mention in mentions)
