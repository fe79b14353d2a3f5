"""When the rest of a stage is no longer worth playing. Each rule is a function of the games so far."""

import math

from arena.play.series import Tally

GLANCE, LOOK, PROOF = 0.5, 2.0, 4.5
"""Amounts of evidence, as log-likelihood ratios: two, eight and eighteen straight wins, for a 90% gate."""
_SIGMAS = 2.2


def likely_to_pass(tally: Tally, win_rate: float, evidence: float) -> bool:
    """Wald's test of a rate well above the gate against one well below it."""
    high, low = min(win_rate + 0.07, 0.995), max(win_rate - 0.15, 0.005)
    others = len(tally.games) - tally.wins
    return tally.wins * math.log(high / low) + others * math.log((1 - high) / (1 - low)) >= evidence


def unlikely_to_pass(tally: Tally, games: int, win_rate: float) -> bool:
    return _out_of_reach(tally.wins, len(tally.games), games, win_rate * games)


def unlikely_to_score(tally: Tally, games: int, points: int) -> bool:
    """Points are wins less losses, floored at 0, so no points are always within reach."""
    return points > 0 and _out_of_reach(tally.wins + tally.draws / 2, len(tally.games), games, (games + points) / 2)


def _out_of_reach(successes: float, played: int, games: int, needed: float) -> bool:
    """Whether the total after all `games` falls short of `needed` by over two standard deviations.

    The spread is the beta-binomial's, from a uniform prior: it allows for the luck of the games to come, and for
    how little the games so far say about the rate.
    """
    left, rate = games - played, (successes + 1) / (played + 2)
    spread = math.sqrt(left * rate * (1 - rate) * (played + 2 + left) / (played + 3))
    return successes + min(left * rate + _SIGMAS * spread, left) < needed
