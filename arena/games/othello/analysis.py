"""What our own searches make of a position: for the viewer, and for choosing balanced openings."""

from functools import cache

from arena.rules.values import Assessment
from engines.memory import DISC
from engines.network import shipped_search
from engines.programs import heuristic
from engines.programs.master import SEARCHER
from othello.position import Position
from othello.types import Player

LARGEST_LEAD = 2
"""The most discs by which either side may be ahead after a balanced opening."""
DEPTHS = (6, 9)
"""The depths at which an opening must be level. The shallow search comes first, and rejects most at little cost."""

_SHALLOW = 4

strongest_search = cache(shipped_search)


def is_level(position: Position) -> bool:
    values = (SEARCHER.fixed(position.me, position.opp, depth).value for depth in DEPTHS)
    return all(abs(value) <= LARGEST_LEAD * DISC for value in values)


def assess(position: Position, seconds: float) -> Assessment:
    if not position.legal:
        return Assessment(None, position.final_margin, "final", True)
    if position.rules.size != 8:
        black, white = (discs.bit_count() for discs in position.discs)
        square = heuristic.ai(position.board(), position.player, (0, 0))
        return Assessment(square, black - white, "disc count only", True, "the one-ply heuristic")
    if seconds:
        *_, line = strongest_search().deepen(position.me, position.opp, seconds)
    else:
        line = SEARCHER.fixed(position.me, position.opp, position.empties if position.empties <= 12 else _SHALLOW)
    lead = (line.value if position.player is Player.BLACK else -line.value) / DISC
    return Assessment(line.square, lead, "exact" if line.exact else f"depth {line.depth}", line.exact)
