"""Elo estimates: the difference between the two players of a match, and a rating against rated opponents."""

import math
from collections.abc import Sequence
from typing import NamedTuple

Z = 1.959964
"""The number of standard errors on each side of a 95% interval."""
PAIR_SCORES = (0.0, 0.25, 0.5, 0.75, 1.0)
"""The five possible mean scores of a pair of games. A pentanomial counts the pairs that ended with each."""


class Elo(NamedTuple):
    """An Elo difference and the bounds of its 95% interval."""

    elo: float
    low: float
    high: float


class Encounter(NamedTuple):
    """The points that a player scored in some games against one opponent."""

    opponent: float
    """The opponent's rating."""
    points: float
    games: int


def expected_score(difference: float) -> float:
    """Returns the mean score of a player that is `difference` Elo stronger than its opponent."""
    return 1 / (1 + 10 ** (-difference / 400))


def performance(encounters: Sequence[Encounter]) -> float:
    """Returns the maximum-likelihood rating, at which the expected points equal the points scored.

    It is always finite, because the total is kept a quarter of a point away from all wins and from all losses.
    """
    from scipy.optimize import brentq  # slow to import

    games = sum(each.games for each in encounters)
    points = min(max(sum(each.points for each in encounters), 0.25), games - 0.25)

    def surplus(rating: float) -> float:
        return sum(each.games * expected_score(rating - each.opponent) for each in encounters) - points

    opponents = [each.opponent for each in encounters]
    return float(brentq(surplus, min(opponents) - 4000, max(opponents) + 4000))


def estimate(pentanomial: Sequence[int]) -> Elo:
    """Returns a match's Elo difference and its 95% interval, by the pentanomial model as in fastchess.

    They are always finite, because a score is kept half a step (an eighth of a pair) away from 0 and from 1.

    When every pair ended alike there is no variance to go on. The interval then allows for the largest share of
    other results that so many pairs would miss 2.5% of the time.
    """
    pairs = sum(pentanomial)
    mean = sum(count * score for count, score in zip(pentanomial, PAIR_SCORES, strict=True)) / pairs
    variance = sum(count * (score - mean) ** 2 for count, score in zip(pentanomial, PAIR_SCORES, strict=True)) / pairs
    if variance:
        spread = Z * math.sqrt(variance / pairs)
        low, high = mean - spread, mean + spread
    else:
        unseen = 1 - 0.025 ** (1 / pairs)
        low, high = mean * (1 - unseen), mean + (1 - mean) * unseen

    def to_elo(score: float) -> float:
        score = min(max(score, 1 / (8 * pairs)), 1 - 1 / (8 * pairs))
        return 400 * math.log10(score / (1 - score))

    return Elo(to_elo(mean), to_elo(low), to_elo(high))
