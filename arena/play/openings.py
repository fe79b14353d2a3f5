"""Chooses the openings of a match: random ones, the balanced ones that we ship, or those in a user's file."""

import random
from collections.abc import Sequence
from functools import cache
from itertools import cycle, islice
from pathlib import Path

from arena.play.move_strings import read_moves
from evolve.api import AnyPath, UserError, expand_home, read_text
from othello.notation import parse_moves
from othello.openings import PLIES, Opening, openings

BALANCED_FILE = Path(__file__).parent / "data" / "balanced.txt"
"""The output of `arena.play.balance`: the openings for selection, and then as many held-out ones."""


def choose_openings(
    kind: AnyPath, count: int, seed: int | str, *, size: int = 8, plies: int = PLIES, fresh: bool = True
) -> Sequence[Opening]:
    """Returns `count` openings. `kind` is "random", "balanced", or the path of a file.

    Random and balanced openings come from the held-out half if `fresh`, and else from the half for selection. A file
    is not split into halves. If there are fewer than `count` openings, they repeat.
    """
    if kind == "random":
        return openings(count, seed, size=size, plies=plies, fresh=fresh)
    rng = random.Random(f"openings {seed}")
    if kind == "balanced":
        if size != 8:
            raise UserError(f"balanced openings are for the 8x8 board, not {size}x{size}; use random ones or a file")
        if plies != PLIES:
            raise UserError(f"balanced openings have {PLIES} plies, not {plies}; use random ones or a file")
        available = _balanced(fresh)
        chosen = rng.sample(available, min(count, len(available)))
    else:
        if plies != PLIES:
            raise UserError(f"the openings in {kind} have their own lengths, so they cannot be set to {plies} plies")
        chosen = read_openings(expand_home(kind), size)
        if count < len(chosen):
            chosen = rng.sample(chosen, count)
    return tuple(islice(cycle(chosen), count))


def read_openings(path: Path, size: int) -> list[Opening]:
    """Returns the openings in a file that has one move string on each line. A `#` starts a comment."""
    if not path.exists():
        raise UserError(f"the openings must be random, balanced or a file, and there is no file {path}")
    found = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        text = line.partition("#")[0].strip()
        if not text:
            continue
        try:
            found.append(_read_opening(text, size))
        except UserError as error:
            raise UserError(f"{path}, line {number}: {error}") from None
    if not found:
        raise UserError(f"{path} holds no opening; write one move string on each line, such as f5d6c3")
    return found


def _read_opening(text: str, size: int) -> Opening:
    position = read_moves(text.replace('"', " "), size)  # a spreadsheet may put quotes around each value
    if not position.moves:
        raise UserError(f"{text[:20]!r} is not a move string such as f5d6c3")
    if not position.legal:
        raise UserError("the game is over after these moves, so nothing is left to play")
    return position.moves


@cache
def _balanced(fresh: bool) -> tuple[Opening, ...]:
    lines = BALANCED_FILE.read_text(encoding="utf-8").split()
    middle = len(lines) // 2
    return tuple(map(parse_moves, lines[middle:] if fresh else lines[:middle]))
