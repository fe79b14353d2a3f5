"""Chooses the files that a prompt shows, when a project is too large to show whole."""

import random
from collections.abc import Iterable
from typing import NamedTuple

from evolve import project
from evolve.project import File
from evolve.source import blocks

_SHARE_FOR_NAMES = 0.1
_CHARACTERS_AROUND_A_FILE = 30


class ProjectView(NamedTuple):
    free: list[File]
    """The files that are shown and may change."""
    fixed: list[File]
    """The files that are shown and may not."""
    named: list[str]
    """The files that are only listed."""
    unnamed: int


def view_of(source: str, room: int, clues: str, recent: Iterable[str], seed: int) -> ProjectView:
    """Fills `room` characters. Files that may change come first, and at least one of them is always shown.

    Within each kind, the order is: files that `clues` mentions, `recent` ones, and then a random choice, so that over
    many prompts every file has its turn.
    """
    files, free, recent = project.files_of(source), blocks.free_files(source), set(recent)
    order = random.Random(seed).sample(list(files), len(files))
    order.sort(key=lambda name: (name not in free, name.rpartition("/")[2] not in clues, name not in recent))
    shown: set[str] = set()
    left = room * (1 - _SHARE_FOR_NAMES)
    for name in order:
        size = len(name) + len(files[name].text) + _CHARACTERS_AROUND_A_FILE
        if size <= left or (not shown and len(files[name].text) <= min(len(files[each].text) for each in free)):
            shown.add(name)
            left -= size
    named, left = [], max(left, 0) + room * _SHARE_FOR_NAMES
    for name in order:
        if name not in shown and (left := left - len(name) - 2) >= 0:
            named.append(name)
    return ProjectView(
        [files[name] for name in sorted(shown & free)],
        [files[name] for name in sorted(shown - free)],
        sorted(named),
        len(files) - len(shown) - len(named),
    )
