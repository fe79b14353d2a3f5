"""Packs files into a tar archive, for a Docker image, a cluster's nodes or a run's copy of its task."""

import hashlib
import io
import os
import sys
import tarfile
import tempfile
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from evolve.errors import Fault

_CACHE_REMEDY = "set XDG_CACHE_HOME to a folder of your own"


class FileBundle:
    """Files and folders under new names, readable by anybody. Links stay links, and are never followed."""

    def __init__(self, roots: Mapping[str, Path], private: Container[Path] = ()) -> None:
        """`roots` maps names in the archive to files or folders. What is in `private` is left out."""
        self._paths: dict[str, Path] = {}
        for name, root in roots.items():
            if root.exists():
                self._paths.update(_walk(name, root, private))

    def without(self, folder: Path) -> "FileBundle":
        rest = FileBundle({})
        rest._paths = {name: path for name, path in self._paths.items() if not path.is_relative_to(folder)}
        return rest

    @property
    def size(self) -> int:
        return sum(path.lstat().st_size for path in self._paths.values())

    @cached_property
    def stamp(self) -> str:
        """Returns a text that changes when a file does. Unpacked files have no times, but their path holds a digest."""
        files = [(name, str(path), path.lstat()) for name, path in self._paths.items() if not path.is_dir()]
        return repr([(name, path, status.st_size, status.st_mtime_ns) for name, path, status in files])

    def pack(self) -> bytes:
        packed = io.BytesIO()
        self.write(packed)
        return packed.getvalue()

    def write(self, file: IO[bytes], texts: Mapping[str, str] | None = None) -> None:
        """Write a tar archive that depends on nothing but the contents. `texts` maps more names to their contents."""
        with tarfile.open(fileobj=file, mode="w") as archive:
            for name, path in self._paths.items():
                archive.inodes.clear()  # type: ignore[attr-defined]  # or a second name would become a hard link
                archive.add(path, name, recursive=False, filter=_anonymous)
            for name, text in (texts or {}).items():
                content = text.encode()
                entry = tarfile.TarInfo(name)
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))


def unpack(packed: bytes) -> Path:
    """Extract an archive into the user's cache, and return its folder. The same contents always get the same folder.

    Raises `TarError` if the archive is damaged or unsafe, and `Fault` if the cache cannot be written.
    """
    cache = cache_folder()
    folder = cache / f"task-{hashlib.sha256(packed).hexdigest()[:16]}"
    try:
        if not folder.exists():
            cache.mkdir(0o700, parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=cache) as draft:
                extracted = Path(draft, "task").resolve()
                _extract(packed, extracted)
                with suppress(OSError):  # another worker was quicker
                    extracted.rename(folder)
    except OSError as error:
        raise Fault(f"cannot unpack the task's folder in {cache}: {error.strerror}; {_CACHE_REMEDY}") from None
    return folder


def cache_folder() -> Path:
    for base in (os.environ.get("XDG_CACHE_HOME", ""), os.path.expanduser("~/.cache")):  # noqa: PTH111 (never raises)
        if Path(base).is_absolute():
            return Path(base, "othello-arena")
    raise Fault(f"there is no cache folder, because this user has no home folder; {_CACHE_REMEDY}")


def _extract(packed: bytes, root: Path) -> None:
    """Extract files, folders and links through tarfile's data filter. The archive may be a stranger's."""
    # Debian 12's Python, 3.11.2, has no filters. The import is here because a Docker image lacks the backport.
    if sys.version_info >= (3, 12):
        tar = tarfile
    else:
        from backports import tarfile as tar

    def checked(entry: Any, destination: str) -> Any:
        path = root / entry.name
        if not path.is_relative_to(root) or os.path.realpath(path) != str(path):  # it leads out, or through a link
            raise tar.TarError(f"it holds {entry.name}, which is out of place")
        if entry.issym():  # a link may point anywhere, as to a data set, since nothing is written through it
            return tar.tar_filter(entry, destination)
        return tar.data_filter(entry, destination) if entry.isfile() or entry.isdir() else None

    root.mkdir()
    try:
        with tar.open(fileobj=io.BytesIO(packed)) as archive:
            archive.extractall(root, filter=checked)
    except (tar.TarError, FileExistsError, IsADirectoryError, NotADirectoryError) as error:
        raise tarfile.TarError(str(error)) from None


def _walk(name: str, path: Path, private: Container[Path]) -> Iterator[tuple[str, Path]]:
    """Yields the archive name and the path of `path` and of all under it, except what is private or unreadable."""
    if path in private or path.name == "__pycache__" or not os.access(path, os.R_OK, follow_symlinks=False):
        return
    yield name, path
    if path.is_dir() and not path.is_symlink():
        for inner in sorted(path.iterdir()):
            yield from _walk(f"{name}/{inner.name}", inner, private)


def _anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """Returns the entry without its owner and time, and with a standard mode. Devices are left out."""
    entry.mode = 0o755 if entry.isdir() or entry.mode & 0o100 else 0o644
    entry.uid = entry.gid = entry.mtime = 0
    entry.uname = entry.gname = ""
    return None if entry.isdev() else entry
