"""Squares and move lists as text: `f5`, `f5d6c3`. Passes are never written."""

import re
from collections.abc import Iterable

from othello.types import T_SQUARE

_SQUARE = re.compile(r"([a-p])(1[0-6]|[1-9])", re.IGNORECASE | re.ASCII)


def format_moves(moves: Iterable[T_SQUARE]) -> str:
    return "".join([f"{chr(ord('a') + col)}{row + 1}" for row, col in moves])


def parse_moves(text: str) -> tuple[T_SQUARE, ...]:
    """The squares of a move list in either case, spaced or not. Whether they are legal is not checked."""
    if rest := _SQUARE.sub(" ", text).split():
        raise ValueError(f"{rest[0][:20]!r} is not a square such as f5")
    return tuple((int(row) - 1, ord(col.lower()) - ord("a")) for col, row in _SQUARE.findall(text))
