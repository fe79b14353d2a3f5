"""Makes a game's balanced openings: `python -m arena.play.balance GAME > arena/games/GAME/data/balanced.txt`.

The result depends only on the game's `is_level`, so the command always gives the same file.
"""

import random
import sys
from collections.abc import Iterator
from itertools import islice

from arena.play.openings import PLIES
from arena.play.registry import load_game
from arena.rules.game import USUAL_SIZE, AnyGame
from arena.rules.values import Moves

OPENINGS_PER_HALF = 2000


def level_openings(game: AnyGame, fresh: bool) -> Iterator[Moves]:
    """Yields level openings that reach distinct positions, from the held-out half if `fresh`, or else the other."""
    rng = random.Random(f"balanced openings {fresh}")
    seen = set()
    while True:
        position = game.random_position(rng, PLIES, USUAL_SIZE)
        key = game.fingerprint(position)
        if key[0] % 2 == fresh and key not in seen:
            seen.add(key)
            if not game.ending(position) and game.is_level(position):
                yield position.moves


def main(game: AnyGame) -> None:
    for fresh in (False, True):
        for opening in islice(level_openings(game, fresh), OPENINGS_PER_HALF):
            print(game.format_moves(opening))


if __name__ == "__main__":
    main(load_game(sys.argv[1]))
