"""Reads a folder as a project, and writes a project as a folder."""

import os
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

from evolve import project
from evolve.errors import Unusable, UserError
from evolve.project import File
from evolve.system.files import write_atomically

LARGEST_SOURCE_FILE = 200_000
"""A larger file counts as data."""

_NOT_PART = (".*", "__pycache__", "node_modules", "*.egg-info", "*~", "*.bak", "*.orig", "*.swp", "*.pyc")


def read_folder(folder: Path) -> tuple[str, list[str]]:
    """Returns the project of a folder's text files, and the names of its other files, which are data."""
    files, data, size = [], [], 0
    for path in _walk(folder):
        name, text = path.relative_to(folder).as_posix(), _source_text(path)
        if text is None:
            data.append(name)
        else:
            files.append(File(name, text))
            size += len(text)
        if len(files) + len(data) > project.MOST_FILES or size > project.MOST_CHARACTERS:
            raise UserError(f"{folder} is too large: {project.LIMITS}; move what need not evolve beside the evaluator")
    if not files:
        raise UserError(f"{folder} has no text file to evolve")
    try:
        for file in files:
            project.check_file(file)
    except Unusable as error:
        raise UserError(f"in {folder}, {error}") from None
    return project.join(files), data


def write_folder(folder: Path, source: str, earlier: str = "") -> None:
    """Writes a project's files. If the folder holds the project `earlier`, only the differences are written."""
    try:
        project.check(source)
    except Unusable as error:  # a run may be a stranger's
        raise UserError(f"cannot write {folder}: {error}") from None
    files = project.files_of(source)
    for name in project.changed_files(earlier, source) if earlier else files:
        path = folder / name
        if name in files:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, files[name].text)
            if files[name].text.startswith("#!"):
                path.chmod(0o755)
        else:
            path.unlink(missing_ok=True)


def _walk(folder: Path) -> Iterator[Path]:
    """Yields the files, apart from hidden ones, caches, backups and virtual environments."""
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        path = Path(entry)
        if any(fnmatch(entry.name, pattern) for pattern in _NOT_PART):
            continue
        if not entry.is_dir(follow_symlinks=False):
            yield path
        elif not (path / "pyvenv.cfg").exists():
            yield from _walk(path)


def _source_text(path: Path) -> str | None:
    """A link is never followed, since a stranger's folder could point it at one of the user's secrets."""
    try:
        if path.is_symlink() or not path.is_file() or path.stat().st_size > LARGEST_SOURCE_FILE:
            return None
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        return None
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    return None if "\0" in text else text
