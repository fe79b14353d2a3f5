"""JSON Lines files that grow as work finishes. Each line is an object whose first key is its format's version."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from evolve.errors import Fault
from evolve.system.files import read_text

_LARGEST_MB = 512
_LINE_START = '{"format": '


def read_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Yields each line that is not blank, and its place for messages. A last line that a crash cut is left out."""
    *lines, last = read_text(path, _LARGEST_MB << 20).split("\n")
    if not _is_torn(last):
        lines.append(last)
    return ((line, f"{path}, line {number}") for number, line in enumerate(lines, 1) if line.strip())


def prepare_to_append(path: Path) -> None:
    """Makes the file if it is missing, and ends or removes an unfinished last line."""
    with path.open("a+b") as file:
        file.seek(0)
        last = file.read().rpartition(b"\n")[2]
        if _is_torn(last.decode()):
            file.truncate(file.seek(-len(last), os.SEEK_END))
        elif last:
            file.write(b"\n")


def append(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    """Appends the rows in one write, so that a kill or a full disk leaves all of them or none."""
    size = path.stat().st_size
    try:
        with path.open("ab") as file:
            file.write("".join(f"{json.dumps(row)}\n" for row in rows).encode())
    except OSError as error:
        os.truncate(path, size)
        raise Fault(f"cannot write to {path}: {error.strerror}") from None


def _is_torn(line: str) -> bool:
    try:
        json.loads(line)
    except ValueError:
        return bool(line) and _LINE_START.startswith(line[: len(_LINE_START)])
    return False
