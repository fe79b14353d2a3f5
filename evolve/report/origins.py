"""Which ancestor wrote each line of a program."""

from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from evolve.records import Program


class Block(NamedTuple):
    """Lines that came in together."""

    author: int
    """Its place in the ancestry."""
    lines: int


def origins(ancestry: list[Program]) -> list[Block]:
    """Of the last program's lines. A line that was changed, or dropped and written again, is the later author's."""
    lines, authors = list[str](), list[int]()
    for step, program in enumerate(ancestry):
        new = program.source.rstrip().split("\n")
        inherited = [step] * len(new)
        for old_at, new_at, length in SequenceMatcher(None, lines, new).get_matching_blocks():
            inherited[new_at : new_at + length] = authors[old_at : old_at + length]
        lines, authors = new, inherited
    return [Block(author, len(list(group))) for author, group in groupby(authors)]
