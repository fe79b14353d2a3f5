"""Finds which ancestor wrote each line of a program."""

from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from evolve import project
from evolve.records import Program


class Block(NamedTuple):
    """Consecutive lines that one ancestor wrote."""

    author: int
    """That ancestor's index in the ancestry."""
    lines: int


def origins(ancestry: list[Program]) -> list[Block]:
    """Returns the blocks of `evolved_text`. A line that was changed, or dropped and restored, counts as new."""
    if not ancestry or not project.is_project(ancestry[-1].source):
        authors = _authors([program.source.rstrip() for program in ancestry])
    else:
        versions = [project.files_of(each.source) if project.is_project(each.source) else {} for each in ancestry]
        authors = []
        for name in _evolved_files(ancestry):
            authors += _authors([f"{name}\n{files[name].text}" if name in files else None for files in versions])
    return [Block(author, len(list(group))) for author, group in groupby(authors)]


def evolved_text(ancestry: list[Program]) -> str:
    """Returns the last program. Of a project, it returns only the files that differ from those of the first."""
    source = ancestry[-1].source
    return project.excerpt(source, _evolved_files(ancestry)) if project.is_project(source) else source


def _evolved_files(ancestry: list[Program]) -> list[str]:
    first, last = ancestry[0].source, ancestry[-1].source
    files = project.files_of(last)
    return [name for name in project.changed_files(first, last) if name in files] or list(files)[:1]


def _authors(versions: list[str | None]) -> list[int]:
    """Returns, for each line of the last version, the index of the version that wrote it."""
    lines: list[str] = []
    authors: list[int] = []
    for step, text in enumerate(versions):
        if step and text == versions[step - 1]:
            continue
        new = [] if text is None else text.split("\n")
        inherited = [step] * len(new)
        for old_at, new_at, length in SequenceMatcher(None, lines, new, autojunk=False).get_matching_blocks():
            inherited[new_at : new_at + length] = authors[old_at : old_at + length]
        lines, authors = new, inherited
    return authors
