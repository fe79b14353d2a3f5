"""What an `ai()` program may use without an import, and what it may return."""

import operator
import reprlib
from typing import Any

import numpy as np

from othello import state, types

PRESENT = {
    "np": np,
    **{name: getattr(state, name) for name in state.__all__},
    **{name: getattr(types, name) for name in ("Player", "Reason", "T_BOARD", "T_CLOCK", "T_SQUARE")},
}


def as_square(answer: Any, size: int) -> types.T_SQUARE:
    """Returns an answer of `ai()` as a square. It may be a tuple, a list or an array of two integers on the board."""
    try:
        row, col = map(operator.index, answer)
    except (TypeError, ValueError):
        row = col = -1
    if not (0 <= row < size and 0 <= col < size):
        raise ValueError(f"ai() returned {reprlib.repr(answer)}, which is not a square of the board")
    return row, col
