"""Finds the code and the reasoning in a model's reply."""

import re
from typing import NamedTuple

from evolve.records import Completion

LONGEST_REPLY = 200_000

_FENCE = re.compile(r"(?P<indent> *)(?P<fence>`{3,}|~{3,})[ \t]*[\w+#-]*[ \t]*")
_CODE_START = re.compile(r"^(?:def |class |import \w|from [\w.]+ import |@\w| {2,}\S|\t)", re.MULTILINE)


class Unusable(ValueError):
    """A reply that holds no program. The message says why, in words fit for the next prompt."""


class Parts(NamedTuple):
    reasoning: str
    code: str


def split_reply(completion: Completion, entry: str) -> Parts:
    """The code is the last whole block that defines `entry`, or else the longest one. The rest is reasoning."""
    if len(completion.text) > LONGEST_REPLY:
        raise Unusable(f"the reply is longer than the limit of {LONGEST_REPLY:,} characters")
    text = completion.text.replace("\r\n", "\n")
    thoughts, _, answer = text.rpartition("</think>")
    prose, blocks, unclosed = _blocks(answer)
    if not blocks:
        if completion.cut_off:
            raise Unusable("the reply was cut off before its code ended")
        if unclosed:
            blocks = [unclosed]
        elif bare := _CODE_START.search(answer):
            prose, blocks = answer[: bare.start()], [answer[bare.start() :]]
        else:
            raise Unusable("the reply holds no code block")
    defining = [block for block in blocks if re.search(rf"^def {entry}\b", block, re.MULTILINE)]
    code = defining[-1] if defining else max(blocks, key=len)
    return Parts(prose.strip() or thoughts.removeprefix("<think>").strip(), code.strip("\n") + "\n")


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
