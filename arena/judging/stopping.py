"""Rules for stopping a stage of the cascade early. Each is a function of the games played so far."""

import math

from arena.play.series import Tally

# These are log-likelihood ratios for `likely_to_pass`. The comments hold for a required win rate of 90%.
WEAK_EVIDENCE = 0.5  # two straight wins
MODERATE_EVIDENCE = 2.0  # eight straight wins
STRONG_EVIDENCE = 4.5  # eighteen straight wins

_SIGMAS = 2.2


def likely_to_pass(tally: Tally, win_rate: float, evidence: float) -> bool:
    """Returns whether Wald's test favours a rate well above `win_rate` over one well below it, by `evidence`."""
    high = min(win_rate + 0.07, 0.995)
    low = max(win_rate - 0.15, 0.005)
    others = len(tally.games) - tally.credit
    return tally.credit * math.log(high / low) + others * math.log((1 - high) / (1 - low)) >= evidence


def unlikely_to_pass(tally: Tally, games: int, win_rate: float) -> bool:
    """Returns whether `win_rate` over all `games` is probably out of reach."""
    return _out_of_reach(tally.credit, len(tally.games), games, win_rate * games)


def unlikely_to_score(tally: Tally, games: int, points: int) -> bool:
    """Returns whether `points` (wins less losses) over all `games` are probably out of reach.

    Points are floored at 0, so a target of 0 is always reached.
    """
    return points > 0 and _out_of_reach(tally.wins + tally.draws / 2, len(tally.games), games, (games + points) / 2)


def _out_of_reach(successes: float, played: int, games: int, needed: float) -> bool:
    """Returns whether the expected total after all `games` is over two standard deviations short of `needed`.

    The spread is the beta-binomial's, from a uniform prior: it allows for the luck of the games to come, and for
    how little the games so far say about the rate.
    """
    left = games - played
    rate = (successes + 1) / (played + 2)
    spread = math.sqrt(left * rate * (1 - rate) * (played + 2 + left) / (played + 3))
    return successes + min(left * rate + _SIGMAS * spread, left) < needed
