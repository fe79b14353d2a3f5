"""Separates the program in a model's reply from the reasoning around it. A program is taken whole or refused."""

import re
from itertools import pairwise
from typing import NamedTuple

from evolve.errors import Unusable
from evolve.propose.llm.edits.fences import FENCE, TEXT_TAGS, Block, split_blocks
from evolve.source.blocks import has_blocks
from evolve.source.languages import PYTHON, Language

_DECLARATION = r"def |class |#include\b|[^\w\n]*+EVOLVE-BLOCK-START|import \w|from [\w.]++ import |@\w"
_CODE_LINE = re.compile(rf"^(?:{_DECLARATION}| {{2,}}+\S|\t)", re.MULTILINE)
_PROGRAM_LINE = re.compile(rf'^(?:{_DECLARATION}|#!|"""|/\*|(?:[a-z]\w*+ ){{0,3}}\w++ ?=)', re.MULTILINE)
_BLOCK_START = re.compile(r"^[^\w\n]*+EVOLVE-BLOCK-START", re.MULTILINE)
_SENTENCE = re.compile(
    r"(?:[-*]|\d++\.) [\w*`]"  # an item of a list
    r"|\**+(?!\w++ *+[=(\[])[A-Z][a-z'\u2019 ](?:.*[.:!?]\**+\s*+$|[\w']*+(?:,? [\w']++){3})"
)
_THINK_TAG = re.compile("</?think>")
_SHORTEST_TELLING_LINE = 12
_ONE_BLOCK = "give the whole program in one code block, fenced with more backticks than any fence inside it"


class Parts(NamedTuple):
    reasoning: str
    code: str


def split_reply(
    answer: str, entry: str = "", parent: str = "", *, cut_off: bool = False, language: Language = PYTHON
) -> Parts:
    """Returns the reasoning and the program of a reply that rewrites `parent`.

    The program is the last block that defines `entry`, or else the longest one. Quotations from the parent are
    passed over.
    """
    prose, blocks = (answer, []) if _fence_is_in_bare_code(answer, language) else split_blocks(answer, language.syntax)
    filled = [block for block in blocks if block.text.strip()]
    if cut_off and not (filled and filled[-1].closed):
        raise Unusable("the reply was cut off before its code ended; be brief")
    if not filled:
        prose, code = _split_bare_code(answer, parent, language)
        return Parts(prose.strip(), code.strip("\n") + "\n")
    candidates = [block for block in filled if block.text.strip() not in parent] or filled
    if language.is_prose:
        candidates = [_block_of_prose(candidates, language)]
    definition = re.compile(rf"^\w++ {re.escape(entry)}\(", re.MULTILINE)
    defining = [block for block in candidates if entry and definition.search(block.text)]
    chosen = defining[-1] if defining else max(candidates, key=lambda block: len(block.text))
    if not language.syntax.complete:
        _require_clear_edges(prose, blocks, chosen, parent, language)
    return Parts(prose.strip(), chosen.text.strip("\n") + "\n")


def _block_of_prose(blocks: list[Block], language: Language) -> Block:
    """Returns the one block that can be a text. A block of JSON, say, is only a part of a text that has no fence."""
    tags = ("", language.name, language.extension.removeprefix("."), *TEXT_TAGS)
    texts = [block for block in blocks if block.tag in tags]
    if len(texts) != 1:
        raise Unusable(f"the reply does not have exactly one block of {language.name}; {_ONE_BLOCK}")
    return texts[0]


def _require_clear_edges(prose: str, blocks: list[Block], chosen: Block, parent: str, language: Language) -> None:
    """Refuses a reply in which the program may go on outside the chosen block.

    This is for languages whose strings we cannot find, and for text, where a fence may stand anywhere.
    """
    # The fences between two blocks may instead open and close a block inside one program.
    may_be_nested = any(not second.tag and second.fence.startswith(first.fence) for first, second in pairwise(blocks))
    may_be_unfinished = not chosen.closed and (language.is_prose or FENCE.search(chosen.text))
    lost_lines = _telling_lines(parent) & (_telling_lines(prose) - _telling_lines(chosen.text))
    if may_be_nested or may_be_unfinished or lost_lines:
        raise Unusable(f"it is unclear where the program begins and ends; {_ONE_BLOCK}")


def _telling_lines(text: str) -> set[str]:
    """Returns the lines that are too long to turn up in two texts by chance."""
    return {line for line in map(str.strip, text.split("\n")) if len(line) >= _SHORTEST_TELLING_LINE}


def _fence_is_in_bare_code(answer: str, language: Language) -> bool:
    """Returns whether the reply's first fence lies in a string or a comment of code that has no fence around it."""
    fence = FENCE.search(answer)
    code = _PROGRAM_LINE.search(answer, 0, fence.start()) if fence and language.syntax.complete else None
    if not (fence and code):
        return False
    for found in language.syntax.pattern.finditer(answer + "\n", code.start()):
        if found.end() > fence.end():
            return found.start() < fence.start() and found.end() <= len(answer)
    return False


def _split_bare_code(answer: str, parent: str, language: Language) -> tuple[str, str]:
    """Returns the opening sentences of a reply that has no code block, and all that follows them as its code."""
    if language.syntax.complete and _CODE_LINE.search(answer):
        lines = answer.split("\n")
        for index, line in enumerate(lines):
            if line.strip() and not _SENTENCE.match(line):
                return "\n".join(lines[:index]), "\n".join(lines[index:])
    marker = _BLOCK_START.search(answer)
    if marker and has_blocks(parent):
        return answer[: marker.start()], answer[marker.start() :]
    raise Unusable("the reply holds no code block")


def split_thoughts(reply: str) -> tuple[str, str]:
    """Returns what a reasoning model thought aloud, and its answer. Think tags inside a program are left there."""
    reply = reply.replace("\r\n", "\n")
    start = len(reply) - len(reply.lstrip())
    end = _end_of_thoughts(reply, start) if reply.startswith("<think>", start) else _end_of_unopened_thoughts(reply)
    thoughts = reply[:end].strip().removeprefix("<think>").removesuffix("</think>")
    return thoughts.strip(), reply[end:]


def _end_of_thoughts(reply: str, start: int) -> int:
    """Returns the offset after the `<think>` sections that open a reply, or its length if they never close."""
    depth = end = 0
    for tag in _THINK_TAG.finditer(reply, start):
        if depth == 0 and (tag[0] == "</think>" or reply[end : tag.start()].strip()):
            return end
        depth += 1 if tag[0] == "<think>" else -1
        if depth == 0:
            end = tag.end()
    if depth == 0:
        return end
    unmatched = reply.find("</think>", end)  # the thoughts may mention the opening tag
    return len(reply) if unmatched < 0 else unmatched + len("</think>")


def _end_of_unopened_thoughts(reply: str) -> int:
    """Returns the offset after thoughts whose `<think>` was in the server's prompt template, or 0 if there are none."""
    before, tag, after = reply.partition("</think>")
    is_quoted = before.endswith(("'", '"', "`")) and after.startswith(before[-1]) and not after.startswith("```")
    if not tag or is_quoted:
        return 0
    tags = [fence["tag"] for fence in FENCE.finditer(before)]
    in_fence = len(tags) % 2 == 1 or 2 * tags.count("") < len(tags)
    in_edit = before.rfind("<<<<<") > before.rfind(">>>>>")
    opened_in_program = "<think>" in before and bool(tags or _PROGRAM_LINE.search(before.partition("<think>")[0]))
    return 0 if in_fence or in_edit or opened_in_program else len(before) + len(tag)


def fenced(code: str, language: str = "python") -> str:
    """Returns the code in a block whose fence is longer than any run of backticks in the code."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code.rstrip()}\n{fence}"
