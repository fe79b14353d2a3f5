"""Files packed to travel: into an image, to a cluster's nodes, or with a run."""

import hashlib
import io
import os
import tarfile
import tempfile
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO


class FileBundle:
    """Files and folders under new names, readable by anybody. Links stay links, and are never followed."""

    def __init__(self, roots: Mapping[str, Path], private: Container[Path] = ()) -> None:
        self._paths = dict(pair for name, root in roots.items() if root.exists() for pair in _walk(name, root, private))

    def without(self, folder: Path) -> "FileBundle":
        rest = FileBundle({})
        rest._paths = {name: path for name, path in self._paths.items() if not path.is_relative_to(folder)}
        return rest

    @property
    def size(self) -> int:
        return sum(path.lstat().st_size for path in self._paths.values())

    @cached_property
    def stamp(self) -> str:
        """Differs where the files do. Unpacked ones have no times, but their folder is named by its contents."""
        files = [(name, str(path), path.lstat()) for name, path in self._paths.items() if not path.is_dir()]
        return repr([(name, path, status.st_size, status.st_mtime_ns) for name, path, status in files])

    def pack(self) -> bytes:
        self.write(packed := io.BytesIO())
        return packed.getvalue()

    def write(self, file: IO[bytes], texts: Mapping[str, str] | None = None) -> None:
        """As a tar archive that depends on nothing but the contents. `texts` are more files."""
        with tarfile.open(fileobj=file, mode="w") as archive:
            for name, path in self._paths.items():
                archive.inodes.clear()  # type: ignore[attr-defined]  # or a second name would become a hard link
                archive.add(path, name, recursive=False, filter=_anonymous)
            for name, text in (texts or {}).items():
                (entry := tarfile.TarInfo(name)).size = len(content := text.encode())
                archive.addfile(entry, io.BytesIO(content))


def unpack(packed: bytes) -> Path:
    """Into the user's cache, where the same contents always get the same folder. Raises `TarError`."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "othello-arena")
    if not (folder := cache / f"task-{hashlib.sha256(packed).hexdigest()[:16]}").exists():
        cache.mkdir(0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as draft, tarfile.open(fileobj=io.BytesIO(packed)) as archive:
            _extract(archive, Path(draft, "task"))
            with suppress(OSError):  # another worker was quicker
                Path(draft, "task").rename(folder)
    return folder


def _extract(archive: tarfile.TarFile, root: Path) -> None:
    """Only what `write` writes: each entry is new, and in a folder that an earlier one made. It may be a stranger's."""
    folders = {PurePosixPath()}
    root.mkdir()
    for entry in archive:
        if not (name := PurePosixPath(entry.name)).parts:
            continue
        if name.parent not in folders or name.name == ".." or os.path.lexists(path := root / name):
            raise tarfile.TarError(f"it holds {entry.name}, which is out of place")
        if entry.isdir():
            path.mkdir()
            folders.add(name)
        elif entry.issym():
            path.symlink_to(entry.linkname)
        elif entry.isfile() and (content := archive.extractfile(entry)):
            path.touch(entry.mode & 0o755 | 0o600)
            path.write_bytes(content.read())


def _walk(name: str, path: Path, private: Container[Path]) -> Iterator[tuple[str, Path]]:
    if path not in private and path.name != "__pycache__" and os.access(path, os.R_OK, follow_symlinks=False):
        yield name, path
        for inner in sorted(path.iterdir()) if path.is_dir() and not path.is_symlink() else ():
            yield from _walk(f"{name}/{inner.name}", inner, private)


def _anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    entry.mode = 0o755 if entry.isdir() or entry.mode & 0o100 else 0o644
    entry.uid = entry.gid = entry.mtime = 0
    entry.uname = entry.gname = ""
    return None if entry.isdev() else entry
