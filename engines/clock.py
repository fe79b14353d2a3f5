"""Divides a game's clock among its moves, so that it never runs out."""

from typing import NamedTuple

_RELAY_MS = 0.35
"""The time reserved for each move to come. It is a generous estimate of what a move costs with no search at all."""
_RESERVE_MS, _RESERVE_SHARE = 8.0, 0.02
"""The time that is never spent, since a search can overrun by one small endgame, and a virtual machine can stall."""


class Allowance(NamedTuple):
    """The time for one move, in seconds."""

    soft: float
    """No deeper search is begun after this time."""
    hard: float
    """The search is stopped at this time."""


def allow(left_ms: float, empties: int, share: float, stretch: float) -> Allowance:
    """Returns the time for a move, whose soft limit is `share` of the time that can be spent.

    The hard limit is `stretch` times as long. Neither is more than half of the time that can be spent.
    """
    spendable = max(left_ms * (1 - _RESERVE_SHARE) - _RESERVE_MS - _RELAY_MS * empties / 2, 0) / 1000
    hard = spendable * min(share * stretch, 0.5)
    return Allowance(min(spendable * share, hard), hard)
