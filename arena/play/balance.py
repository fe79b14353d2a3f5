"""Makes the file of balanced openings: `python -m arena.play.balance > arena/play/data/balanced.txt`.

The result depends only on the constants here and on `master:DEPTH`, so the command always gives the same file.
"""

import random
from collections.abc import Iterator
from itertools import islice

from engines.memory import DISC
from engines.programs.master import SEARCHER
from othello.notation import format_moves
from othello.openings import PLIES, Opening, fingerprint, random_position
from othello.position import Position

OPENINGS_PER_HALF = 2000
LARGEST_LEAD = 2
"""The most discs by which either side may be ahead after a balanced opening."""
DEPTHS = (6, 9)
"""The depths at which an opening must be level. The shallow search comes first, and rejects most at little cost."""


def is_level(position: Position) -> bool:
    values = (SEARCHER.fixed(position.me, position.opp, depth).value for depth in DEPTHS)
    return all(abs(value) <= LARGEST_LEAD * DISC for value in values)


def level_openings(fresh: bool) -> Iterator[Opening]:
    """Yields level openings that reach distinct positions, from the held-out half if `fresh`, or else the other."""
    rng = random.Random(f"balanced openings {fresh}")
    seen = set()
    while True:
        position = random_position(rng, PLIES, 8)
        key = fingerprint(position)
        if key[0] % 2 == fresh and key not in seen:
            seen.add(key)
            if position.legal and is_level(position):
                yield position.moves


def main() -> None:
    for fresh in (False, True):
        for opening in islice(level_openings(fresh), OPENINGS_PER_HALF):
            print(format_moves(opening))


if __name__ == "__main__":
    main()
