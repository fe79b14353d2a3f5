"""Finds which ancestor wrote each line of a program."""

from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from evolve.records import Program


class Block(NamedTuple):
    """Consecutive lines that one ancestor wrote."""

    author: int
    """That ancestor's index in the ancestry."""
    lines: int


def origins(ancestry: list[Program]) -> list[Block]:
    """Returns the blocks of the last program. A line that was changed, or dropped and restored, counts as new."""
    lines: list[str] = []
    authors: list[int] = []
    for step, program in enumerate(ancestry):
        new = program.source.rstrip().split("\n")
        inherited = [step] * len(new)
        for old_at, new_at, length in SequenceMatcher(None, lines, new).get_matching_blocks():
            inherited[new_at : new_at + length] = authors[old_at : old_at + length]
        lines, authors = new, inherited
    return [Block(author, len(list(group))) for author, group in groupby(authors)]
