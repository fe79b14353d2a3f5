"""Finds the fenced blocks of a reply, whose programs may hold fences of their own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from evolve.errors import Unusable
from evolve.source.syntax import Syntax

MOST_BLOCKS = 500
TEXT_TAGS = ("text", "txt", "plain", "plaintext", "markdown", "md", "prompt")

FENCE = re.compile(
    r"^(?P<fence_line>(?P<indent>[ \t]*+)(?P<fence>`{3,}+|~{3,}+)[ \t]*+(?P<tag>[^\s`~]*+)[^\n`~]*+)$", re.MULTILINE
)


@dataclass(frozen=True)
class Block:
    """A fenced block of a reply."""

    text: str
    fence: str
    tag: str
    """The word after the opening fence, in lower case."""
    closed: bool
    heading: str = ""
    """The last line of text before it."""


def split_blocks(reply: str, syntax: Syntax) -> tuple[str, list[Block]]:
    """Returns the text outside the reply's blocks, and the blocks. Only the last block can be unclosed."""
    reply += "\n"
    prose: list[str] = []
    blocks: list[Block] = []
    position = 0
    find_closing = _StringSkipper(syntax).find_closing if syntax.complete else _closing_after_nested_blocks
    while opening := FENCE.search(reply, position):
        if len(blocks) == MOST_BLOCKS:
            raise Unusable(f"the reply has more than {MOST_BLOCKS} code blocks; give the whole program in one")
        prose.append(reply[position : opening.start()])
        closing = find_closing(reply, opening)
        lines = reply[opening.end() + 1 : closing.start() if closing else len(reply)].split("\n")
        text = "\n".join(line.removeprefix(opening["indent"]) for line in lines[:-1])
        heading = prose[-1].rstrip().rpartition("\n")[2]
        blocks.append(Block(text, opening["fence"], opening["tag"].lower(), bool(closing), heading))
        position = closing.end() + 1 if closing else len(reply)
    return "".join(prose) + reply[position:], blocks


def _long_enough_fences(reply: str, opening: re.Match[str]) -> Iterator[re.Match[str]]:
    """Yields the later fences that are of the opening's kind and at least as long. Shorter ones are only content."""
    return (fence for fence in FENCE.finditer(reply, opening.end()) if fence["fence"].startswith(opening["fence"]))


def _closing_after_nested_blocks(reply: str, opening: re.Match[str]) -> re.Match[str] | None:
    """Returns the fence that closes a block of text, in which a fence with a tag opens an inner block."""
    depth = 0
    for fence in _long_enough_fences(reply, opening):
        if len(fence["indent"]) > len(opening["indent"]):
            continue
        if fence["tag"]:
            depth += 1
        elif depth:
            depth -= 1
        else:
            return fence
    return None


class _StringSkipper:
    """Finds the ends of a reply's code blocks, passing over fences inside the language's strings and comments."""

    def __init__(self, syntax: Syntax) -> None:
        self._pattern = re.compile(f"{FENCE.pattern}|{syntax.pattern.pattern}", syntax.pattern.flags)
        self._met_unclosed_string = False

    def find_closing(self, reply: str, opening: re.Match[str]) -> re.Match[str] | None:
        if not self._met_unclosed_string and opening["tag"].lower() not in TEXT_TAGS:
            for found in self._pattern.finditer(reply, opening.end()):
                if found["fence"] and found["fence"].startswith(opening["fence"]):
                    return found
                if found.end() == len(reply):  # it was no string; looking again in each block would be quadratic
                    self._met_unclosed_string = True
                    return next(_long_enough_fences(reply, opening), None)
            return None
        return next(_long_enough_fences(reply, opening), None)
