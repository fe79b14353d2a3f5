"""Levels make any opponent beatable: below the highest, it sometimes plays a random move in place of its own."""

import random
from typing import Any

from arena.rules.game import AnyGame

RANDOM_SHARES = {1: 0.9, 2: 0.7, 3: 0.5, 4: 0.3, 5: 0.15, 6: 0.05, 7: 0}
FULL_STRENGTH = max(RANDOM_SHARES)


def slip(game: AnyGame, position: Any, level: int, rng: random.Random) -> Any:
    """Returns a random move, or None if the opponent is to choose this one itself."""
    return rng.choice(game.legal_moves(position)) if rng.random() < RANDOM_SHARES[level] else None
