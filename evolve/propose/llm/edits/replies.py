"""Finds the code and the reasoning in a model's reply."""

import re
from typing import NamedTuple

from evolve.errors import Unusable

_FENCE = re.compile(r"(?P<indent> *)(?P<fence>`{3,}|~{3,})[ \t]*[\w+#.:/-]*[ \t]*")
_CODE_START = re.compile(
    r"^(?:def |class |#include\b|\W*EVOLVE-BLOCK-START|import \w|from [\w.]+ import |@\w| {2,}\S|\t)", re.MULTILINE
)


class Parts(NamedTuple):
    reasoning: str
    code: str


def split_reply(answer: str, entry: str = "", parent: str = "", *, cut_off: bool = False) -> Parts:
    """The code is the last block that defines `entry`, or else the longest one, quotations from the parent aside."""
    prose, blocks, unclosed = _blocks(answer)
    if cut_off and (unclosed or not blocks):
        raise Unusable("the reply was cut off before its code ended; be brief")
    if unclosed.strip():
        blocks.append(unclosed)
    if not blocks:
        if not (bare := _CODE_START.search(answer)):
            raise Unusable("the reply holds no code block")
        prose, blocks = answer[: bare.start()], [answer[bare.start() :]]
    blocks = [block for block in blocks if block.strip() not in parent] or blocks
    defining = [block for block in blocks if entry and re.search(rf"^\w+ {entry}\(", block, re.MULTILINE)]
    return Parts(prose.strip(), (defining[-1] if defining else max(blocks, key=len)).strip("\n") + "\n")


def split_thoughts(reply: str) -> tuple[str, str]:
    """What a reasoning model thought aloud, and its answer."""
    thoughts, _, answer = reply.replace("\r\n", "\n").rpartition("</think>")
    if answer.lstrip().startswith("<think>"):  # it never finished thinking
        thoughts, answer = answer, ""
    return thoughts.strip().removeprefix("<think>").strip(), answer


def fenced(code: str, language: str = "python") -> str:
    """A code block that the code cannot close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code.rstrip()}\n{fence}"


def _blocks(text: str) -> tuple[str, list[str], str]:
    """The text outside fences, the closed blocks, and a last block that was never closed."""
    prose, blocks, inside = [], [], list[str]()
    opening = None
    for line in text.split("\n"):
        fence = _FENCE.fullmatch(line) if len(line) < 100 else None
        if opening is None:
            opening, inside = fence, []
            prose += [] if fence else [line]
        elif fence and line.strip().startswith(opening["fence"]):
            blocks.append("\n".join(inside))
            opening = None
        else:
            inside.append(line.removeprefix(opening["indent"]))
    return "\n".join(prose), [block for block in blocks if block.strip()], "\n".join(inside) if opening else ""
