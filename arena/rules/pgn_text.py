"""Splits PGN into games, tags and moves, for any game, and without relying on where its blank lines are."""

import re
from collections.abc import Iterator

_TAG = re.compile(r'\[[ \t]*(\w{1,40})[ \t]+"((?:[^\n\\]|\\.){0,1000}?)"[ \t]*\]')
_TAG_LINES = re.compile(r'^(?:[ \t]*\[[ \t]*\w+[ \t]+".*\n?)+', re.MULTILINE)
_COMMENT = re.compile(r"\{[^{}]*\}|;.*|^%.*|\$[0-9]+", re.MULTILINE)


def has_tags(text: str) -> bool:
    return bool(_TAG_LINES.search(text))


def split(text: str) -> Iterator[tuple[str, str]]:
    """Yields each game's tags and its moves. Text before the first tags is a title, unless there are no tags at all."""
    tag_lines, start = "", 0
    for found in _TAG_LINES.finditer(text):
        between = text[start : found.start()]
        is_new = bool(between.strip()) or found[0].split(maxsplit=1)[0] in tag_lines.split()
        if tag_lines and is_new:
            yield tag_lines, between
        tag_lines, start = found[0] if is_new else tag_lines + found[0], found.end()
    if tag_lines:
        yield tag_lines, text[start:]
    else:
        parts = re.split(r"\n[ \t]*\n(?=1\.)", text)
        yield from (("", part) for part in parts if re.search("[a-p][1-9]", part, re.IGNORECASE))


def tags(tag_lines: str) -> dict[str, str]:
    return {name: re.sub(r'\\([\\"])', r"\1", value) for name, value in _TAG.findall(tag_lines)}


def main_line(tag_lines: str, move_text: str, strict: bool = True) -> str:
    """Returns the moves on one line, without comments and variations."""
    depth, kept = 0, list[str]()
    for part in re.split(r"([()])", _COMMENT.sub(" ", _TAG.sub(" ", tag_lines) + move_text)):
        depth += (part == "(") - (part == ")" and depth > 0)
        if not depth and part != ")":
            kept += part.split()
    moves = " ".join(kept)
    if strict and (depth or "{" in moves):
        raise ValueError(f"it has a {'(' if depth else '{'} that is never closed")
    return moves
