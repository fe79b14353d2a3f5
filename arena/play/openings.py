"""Chooses the openings of a match: random ones, the balanced ones that a game ships, or those in a user's file.

Every position, with its equivalents, belongs for good to one of two halves. Selection plays on one half and all
measurement on the other, so a program is never measured on an opening that shaped it, whatever the seeds.
"""

import random
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import cycle, islice
from pathlib import Path

from arena.rules.game import USUAL_SIZE, AnyGame
from arena.rules.values import Moves
from evolve.api import AnyPath, UserError, expand_home, read_text

PLIES = 8

_TRIES = 200


def choose_openings(
    game: AnyGame,
    kind: AnyPath,
    count: int,
    seed: int | str,
    *,
    size: int = USUAL_SIZE,
    plies: int = PLIES,
    fresh: bool = True,
) -> Sequence[Moves]:
    """Returns `count` openings. `kind` is "random", "balanced", or the path of a file.

    Random and balanced openings come from the held-out half if `fresh`, and else from the half for selection. A file
    is not split into halves. If there are fewer than `count` openings, they repeat.
    """
    if kind == "random":
        return random_openings(game, count, seed, size=size, plies=plies, fresh=fresh)
    rng = random.Random(f"openings {seed}")
    if kind == "balanced":
        if size != USUAL_SIZE:
            raise UserError(f"balanced openings are for the 8x8 board, not {size}x{size}; use random ones or a file")
        if plies != PLIES:
            raise UserError(f"balanced openings have {PLIES} plies, not {plies}; use random ones or a file")
        available = _balanced(game, fresh)
        chosen = [game.read_moves(line, size).moves for line in rng.sample(available, min(count, len(available)))]
    else:
        if plies != PLIES:
            raise UserError(f"the openings in {kind} have their own lengths, so they cannot be set to {plies} plies")
        chosen = read_openings(game, expand_home(kind), size)
        if count < len(chosen):
            chosen = rng.sample(chosen, count)
    return tuple(islice(cycle(chosen), count))


@lru_cache(maxsize=32)
def random_openings(
    game: AnyGame, count: int, seed: int | str, *, size: int = USUAL_SIZE, plies: int = PLIES, fresh: bool = True
) -> tuple[Moves, ...]:
    """No two reach equivalent positions, until a small board runs out. An opening fills at most a quarter of it."""
    rng = random.Random(f"openings {seed}")
    plies = min(plies, size * size // 4)
    found: dict[bytes, Moves] = {}
    misses = 0
    while len(found) < count and misses < _TRIES:
        position = game.random_position(rng, plies, size)
        key = game.fingerprint(position)
        if not game.ending(position) and key[0] % 2 == fresh and key not in found:
            found[key] = position.moves
            misses = 0
        else:
            misses += 1
    if count and not found:
        raise ValueError(f"{plies} plies give too few openings")
    return tuple(islice(cycle(found.values()), count))


def read_openings(game: AnyGame, path: Path, size: int) -> list[Moves]:
    """Returns the openings in a file that has one move string on each line. A `#` starts a comment."""
    if not path.exists():
        raise UserError(f"the openings must be random, balanced or a file, and there is no file {path}")
    found = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        text = line.partition("#")[0].strip()
        if not text:
            continue
        try:
            found.append(_read_opening(game, text, size))
        except ValueError as error:
            raise UserError(f"{path}, line {number}: {error}") from None
    if not found:
        raise UserError(f"{path} holds no opening; write one move string on each line")
    return found


def _read_opening(game: AnyGame, text: str, size: int) -> Moves:
    position = game.read_moves(text.replace('"', " "), size)  # a spreadsheet may put quotes around each value
    if not position.moves:
        raise ValueError(f"{text[:20]!r} is not a move string")
    if game.ending(position):
        raise ValueError("the game is over after these moves, so nothing is left to play")
    moves: Moves = position.moves
    return moves


@cache
def _balanced(game: AnyGame, fresh: bool) -> list[str]:
    """The file has the openings for selection, and then as many held-out ones."""
    if not game.balanced_openings:
        raise UserError(f"{game.title} has no balanced openings; use random ones or a file")
    lines = game.balanced_openings.read_text(encoding="utf-8").splitlines()
    middle = len(lines) // 2
    return lines[middle:] if fresh else lines[:middle]
