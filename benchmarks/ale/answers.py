"""Helpers for the problems' rules: they format a case's input, and parse what a solver prints."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

STEPS = {"U": (-1, 0), "D": (1, 0), "L": (0, -1), "R": (0, 1)}
"""Each direction's change of row and of column, counted from the top left."""


class WrongAnswer(Exception):
    """The output breaks a rule. The message says which."""


class Solver(Protocol):
    def __call__(self, text: str, *, last: bool = True) -> list[str]:
        """Sends input to the solver, and returns the words of its next line or, if `last`, of all its output."""


def integers(words: Sequence[str], low: int, high: int) -> NDArray[np.int64]:
    for word in words:
        if not (word.isdigit() and len(word) < 20 and low <= int(word) <= high):
            raise WrongAnswer(f"it printed {word[:40]!r} where a whole number from {low} to {high} belongs")
    return np.array(words, np.int64)


def integer(words: Sequence[str], low: int, high: int) -> int:
    """Reads a line that must hold one number."""
    return int(integers([" ".join(words)], low, high)[0])


def letter(word: str, allowed: str) -> str:
    if len(word) != 1 or word not in allowed:
        raise WrongAnswer(f"it printed {word[:40]!r} where one of {', '.join(allowed)} belongs")
    return word


def pairs(words: Sequence[str], most: int) -> list[tuple[str, str]]:
    if len(words) % 2:
        raise WrongAnswer("its last operation is incomplete")
    if len(words) > 2 * most:
        raise WrongAnswer(f"it printed {len(words) // 2} operations, and the limit is {most}")
    return list(zip(words[::2], words[1::2], strict=True))


def lines(*rows: Sequence[object]) -> str:
    """Formats rows of values as a case's input."""
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)
