"""Writes and reads squares and move lists, such as `f5d6c3`. Passes are never written, but typed ones are read."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import starmap

from othello.types import T_SQUARE

_SQUARE = re.compile(r"([a-p])(1[0-6]|[1-9])", re.IGNORECASE | re.ASCII)
_TYPED = re.compile(
    r"(?P<passing>pass|pa|ps|--)|(?P<col>[a-z])(?P<row>[0-9]{1,5})(?P<dot>[.):])?|(?P<number>[0-9]{1,3})"
    r"|[-+\s.,;:!?'()\[\]/|\u2010-\u2015\u200b\ufeff]"
)


def format_moves(moves: Iterable[T_SQUARE]) -> str:
    """Returns the squares' names with nothing between them, as in `f5d6c3`."""
    return "".join(starmap(_name, moves))


@cache
def _name(row: int, col: int) -> str:
    return f"{chr(ord('a') + col)}{row + 1}"


def parse_moves(text: str) -> tuple[T_SQUARE, ...]:
    """Returns the squares of a move list, in either case and spaced or not. Their legality is not checked."""
    if rest := _SQUARE.sub(" ", text).split():
        raise ValueError(f"{rest[0][:20]!r} is not a square such as f5")
    return tuple((int(row) - 1, ord(col.lower()) - ord("a")) for col, row in _SQUARE.findall(text))


def parse_typed(text: str) -> list[T_SQUARE | None]:
    """Returns the squares of a move list typed with any numbering and punctuation, and None for each written pass.

    Whether the squares are legal, or even on the board, is not checked.
    """
    # Normalising the whole text at once takes quadratic time on a long run of combining accents.
    text = "".join(unicodedata.normalize("NFKC", character) for character in text).lower()
    moves: list[T_SQUARE | None] = []
    at = 0
    number = 0  # the last move number that the text gave
    while at < len(text):
        token = _TYPED.match(text, at)
        if not token:
            played = sum(move is not None for move in moves)
            raise ValueError(f"move {played + 1}, {text[at:].split()[0][:20]!r}, is not a square such as f5")
        if token["passing"]:
            moves.append(None)
        elif token["number"]:
            number = int(token["number"])
        elif row := token["row"]:
            # In `1.f52.d6` a row runs into the next number. Only the count tells that from a row such as 12.
            if number and token["dot"] and row[1:].endswith(str(number + 1)):
                number += 1
                row = row.removesuffix(str(number))
            moves.append((int(row) - 1, ord(token["col"]) - ord("a")))
        at = token.end()
    return moves
