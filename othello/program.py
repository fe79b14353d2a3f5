"""Loads an `ai()` program, with the names that it may use without an import, and seeds its random generators."""

import __future__

import operator
import random
import reprlib
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from othello import state, types
from othello.simd import kernel

_PRESENT = {
    "np": np,
    **{name: getattr(state, name) for name in state.__all__},
    **{name: getattr(types, name) for name in ("Player", "Reason", "T_BOARD", "T_CLOCK", "T_SQUARE")},
}


class NotAProgram(ValueError):
    """The source does not parse, or defines no `ai`."""


def load(path: Path) -> types.T_PLAYER_FN:
    """Runs a program's file in this process, with no protection, and returns its `ai`.

    Annotations are not evaluated, so they may name anything.
    """
    try:
        code = compile(path.read_bytes(), path, "exec", __future__.annotations.compiler_flag)
    except (SyntaxError, ValueError) as error:
        raise NotAProgram(f"{type(error).__name__}: {error}") from None
    module = sys.modules[path.stem] = ModuleType(path.stem)
    vars(module).update(_PRESENT, __file__=str(path))
    exec(code, vars(module))
    ai: types.T_PLAYER_FN | None = vars(module).get("ai")
    if not callable(ai):
        raise NotAProgram("the program defines no function ai(board, player, clock)")
    return ai


def as_square(answer: Any, size: int) -> types.T_SQUARE:
    """Returns an answer of `ai()` as a square. It may be a tuple, a list or an array of two integers on the board."""
    try:
        row, col = map(operator.index, answer)
    except (TypeError, ValueError):
        row = col = -1
    if not (0 <= row < size and 0 <= col < size):
        raise ValueError(f"ai() returned {reprlib.repr(answer)}, which is not a square of the board")
    return row, col


def seed_generators(seed: int) -> None:
    """Seed `random` and `np.random`, and the separate pair that compiled code draws from."""
    random.seed(seed)
    np.random.seed(seed)
    _seed_compiled(seed)


@kernel("void(uint32)")
def _seed_compiled(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
