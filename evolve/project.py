"""A candidate of several files, which travels through the loop as one text.

Each file follows a line `@@@ FILE name`. In a project that has EVOLVE-BLOCK markers, a file without any is fixed,
unless its line ends with ` (added)`, which says that a child made it.
"""

import re
import sys
from collections.abc import Iterable
from functools import lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple

from evolve.errors import Unusable

MOST_FILES, MOST_CHARACTERS = 1000, 4_000_000
LIMITS = f"a project may have {MOST_FILES:,} files and {MOST_CHARACTERS // 10**6} MB of text"

_HEADING, _ADDED = "@@@ FILE ", " (added)"
_SEPARATOR = f"\n{_HEADING}"
_PART_OF_A_NAME = re.compile(r"[^\x00-\x1f\x7f\\. ][^\x00-\x1f\x7f\\]{0,199}")
_LONGEST_NAME = 500


class File(NamedTuple):
    name: str
    """Its path inside the project, with forward slashes."""
    text: str
    added: bool = False

    @property
    def extension(self) -> str:
        return PurePosixPath(self.name).suffix.lower()


def is_project(source: str) -> bool:
    return source.startswith(_HEADING)


def join(files: Iterable[File]) -> str:
    """Returns the text of a project, with its files in the order of their names."""
    return from_chunks(tuple(map(_write_chunk, sorted(files))))


def files_of(source: str) -> dict[str, File]:
    return {file.name: file for file in map(_read_chunk, chunks_of(source))}


@lru_cache(maxsize=16)
def chunks_of(source: str) -> tuple[str, ...]:
    """Returns each file's name and text as one string. Equal chunks are one object, which all programs share."""
    return tuple(map(sys.intern, source.removeprefix(_HEADING).split(_SEPARATOR)))


@lru_cache(maxsize=16)
def from_chunks(chunks: tuple[str, ...]) -> str:
    """It is cached, so that a text that is asked for again is the same object, and need not be hashed again."""
    return _HEADING + _SEPARATOR.join(chunks)


def changed_files(before: str, after: str) -> list[str]:
    """Returns the names of the files that differ between two projects, or that only one of them has."""
    return sorted({_read_chunk(chunk).name for chunk in {*chunks_of(before)} ^ {*chunks_of(after)}})


def excerpt(source: str, names: Iterable[str]) -> str:
    """Returns a project of just those files, or an empty string if it has none of them."""
    files = files_of(source)
    kept = [files[name] for name in names if name in files]
    return join(kept) if kept else ""


def check_file(file: File) -> None:
    """Raises `Unusable` if a file could not be stored in a project, or would be written outside its folder."""
    is_plain = all(map(_PART_OF_A_NAME.fullmatch, file.name.split("/"))) and not file.name.endswith(_ADDED)
    if not is_plain or len(file.name.encode(errors="replace")) > _LONGEST_NAME:
        raise Unusable(f"{file.name[:100]!r} is not a path inside the project, or a part of it begins with a dot")
    if _SEPARATOR in f"\n{file.text}":
        raise Unusable(f"{file.name} has a line that begins with `{_HEADING}`, which is kept for parting files")


def check(source: str) -> None:
    """Raises `Unusable` unless the text is a project within the limits, whose files can all be written."""
    if len(source) > MOST_CHARACTERS or len(chunks_of(source)) > MOST_FILES:
        raise Unusable(LIMITS)
    _check_names(tuple(_read_chunk(chunk).name for chunk in chunks_of(source)))


@lru_cache(maxsize=8)
def _check_names(names: tuple[str, ...]) -> None:
    for name in names:
        check_file(File(name, ""))
    folders = {str(folder) for name in names for folder in PurePosixPath(name).parents}
    if clashes := folders.intersection(names):
        raise Unusable(f"{min(clashes)} would be both a file and a folder")
    if len(set(names)) < len(names):
        raise Unusable("two of its files have the same name")


@lru_cache(maxsize=4 * MOST_FILES)
def _write_chunk(file: File) -> str:
    return f"{file.name}{_ADDED * file.added}\n{file.text}"


@lru_cache(maxsize=4 * MOST_FILES)
def _read_chunk(chunk: str) -> File:
    heading, _, text = chunk.partition("\n")
    return File(heading.removesuffix(_ADDED), text, heading.endswith(_ADDED))
