"""How a search prunes and orders its moves: constants, and the rules that use them."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from engines import memory as mem
from engines.memory import DISC, EXACT
from engines.native import Array


@dataclass(frozen=True)
class Style:
    """The settings by which a search prunes and orders its moves. Spreads, costs and windows are in discs.

    A subclass may override any method. The compiled search reads their results from tables, so they cost it nothing.
    In all of them, a `depth` equal to `empties` is a search to the end of the game.
    """

    confidence: float = 1.2
    """ProbCut trusts a shallow value that is this many spreads outside the window."""
    spread: float = 0.3
    spread_per_ply: float = 0.2
    spread_per_disc: float = 0.06
    """These three add up to a spread, which grows with the plies between two searches, and as the board fills."""
    standing_plies: int = 0
    standing: float = 0.85
    """Within `standing_plies` of the leaves, a position is pruned if its own score is far outside the window."""
    reduction: float = 0
    reduction_behind: float = 0
    """Unless `reduction` is 0, late moves are first searched shallower, and more so if their own score falls short.

    `reduction_behind` is the plies for each spread of that shortfall.
    """
    reply_cost: float = 0.5
    """In move ordering, a move loses this much for each reply that it leaves the opponent."""
    window: float = 1.5
    """Each search first looks this far to either side of the last one's value."""
    leap: int = 11
    """Once the depth is within this many plies of the end of the game, the next search goes to the end."""

    def spread_at(self, plies: int, empties: int) -> float:
        """Returns the typical difference between a value and that of a search so many plies deeper."""
        return self.spread + self.spread_per_ply * min(plies, 12) + self.spread_per_disc * (64 - empties)

    def probcut_depth(self, depth: int, empties: int) -> int | None:
        """Returns the depth of the shallow search by which ProbCut may prune, or None for no ProbCut."""
        return depth // 5 * 2 + depth % 2 if depth >= 3 else None

    def standing_margin(self, depth: int, empties: int) -> float | None:
        """Returns how far outside the window a position's own score must lie to prune it, or None for never."""
        if depth > self.standing_plies or depth == empties:
            return None
        return self.spread_at(depth, empties) * (self.standing + 3 / 16 * depth)

    def ordering_depth(self, depth: int, empties: int) -> int:
        """Returns the depth of the search that orders the moves. With 0, their own scores do."""
        return max((depth - 16) // 2, 0) if depth == empties else max((depth - 6) // 3, 0)

    def reply_cost_at(self, depth: int, empties: int) -> float:
        return 2 if depth == empties else self.reply_cost

    def reduction_at(self, depth: int, place: int) -> float:
        """Returns the plies by which the move at `place` in the order, from 2, is first searched shallower.

        The search rounds down, and spares 0.75 less on the principal variation. It reduces nothing in a search to
        the end, or at a depth below 3.
        """
        return self.reduction * math.log(depth) * math.log(place)

    def schedule(self, empties: int, depth: int) -> list[tuple[int, float]]:
        """Returns the depth and the confidence of each search of iterative deepening, up to `depth`."""
        depths = range(1, min(depth, max(empties - self.leap, 1)) + 1)
        steps = [(plies, self.confidence) for plies in depths if plies < empties]
        if depth < empties:
            return steps + [(plies, self.confidence) for plies in range(depths[-1] + 1, depth + 1)]
        if empties > 14:  # a long endgame is first searched selectively, with rising confidence
            steps += [(empties, rising) for rising in np.arange(self.confidence, 3, 0.75)]
        return [*steps, (empties, math.inf)]


def in_sixteenths(confidence: float) -> int:
    """Returns a confidence as the compiled search takes it. Infinity becomes `EXACT`."""
    return max(round(min(16 * confidence, EXACT)), 0)


@lru_cache(maxsize=8)
def tabulate(style: Style) -> Array:
    """Returns the results of a style's methods, by rule, depth, and the number of empty squares or the place.

    A shallow search is held to less than the depth that it stands in for, so that the search always ends.
    """
    rules = np.full((mem.RULE_COUNT, 64, 64), mem.NEVER, np.int64)
    for empties in range(1, 64):
        rules[mem.SPREAD, 0, empties] = max(16 * DISC * style.spread_at(0, empties), 1)
        for depth in range(1, empties + 1):
            rule = rules[:, depth, empties]
            if (shallow := style.probcut_depth(depth, empties)) is not None:
                rule[mem.PROBCUT_DEPTH] = shallow = min(max(shallow, 0), depth - 1)
                rule[mem.SPREAD] = max(16 * DISC * style.spread_at(depth - shallow, empties), 0)
            if (margin := style.standing_margin(depth, empties)) is not None:
                rule[mem.STANDING_MARGIN] = max(DISC * margin, 0)
            rule[mem.ORDERING_DEPTH] = min(max(style.ordering_depth(depth, empties), 0), depth - 1)
            rule[mem.REPLY_COST] = DISC * style.reply_cost_at(depth, empties)
    rules[mem.REDUCTION, 3:, 2:] = [
        [256 * style.reduction_at(depth, place) for place in range(2, 64)] for depth in range(3, 64)
    ]
    return rules
