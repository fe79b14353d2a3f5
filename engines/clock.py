"""Dividing a game's clock among its moves, so that it never runs out."""

from typing import NamedTuple

_RELAY_MS = 0.35
"""Kept back for each move to come: what a move costs with no thinking at all, with room to spare."""
_RESERVE_MS, _RESERVE_SHARE = 8.0, 0.02
"""Kept back for good: a search overruns by up to one small endgame, and a virtual machine stalls."""


class Allowance(NamedTuple):
    """In seconds."""

    soft: float
    """No deeper search is begun after this."""
    hard: float
    """The search is cut here."""


def allow(left_ms: float, empties: int, share: float, stretch: float) -> Allowance:
    """Aim at `share` of what can be spent, and let a search run to `stretch` times that, but never to half of it."""
    spendable = max(left_ms * (1 - _RESERVE_SHARE) - _RESERVE_MS - _RELAY_MS * empties / 2, 0) / 1000
    hard = spendable * min(share * stretch, 0.5)
    return Allowance(min(spendable * share, hard), hard)
