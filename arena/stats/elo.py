"""Elo: a match's with its 95% interval, by the pentanomial model as in fastchess, and one against rated opponents."""

import math
from collections.abc import Sequence
from typing import NamedTuple

_Z = 1.959964
PAIR_SCORES = (0.0, 0.25, 0.5, 0.75, 1.0)


class Elo(NamedTuple):
    elo: float
    low: float
    high: float


class Encounter(NamedTuple):
    opponent: float
    """Its rating."""
    points: float
    games: int


def performance(encounters: Sequence[Encounter]) -> float:
    """The maximum-likelihood rating: that at which the expected points are those scored, by bisection.

    Always finite: as in `estimate`, the total is kept a quarter of a point from a clean sweep.
    """
    games = sum(each.games for each in encounters)
    points = min(max(sum(each.points for each in encounters), 0.25), games - 0.25)
    low, high = min(encounters).opponent - 4000, max(encounters).opponent + 4000
    while high - low > 1e-6:
        middle = (low + high) / 2
        expected = sum(each.games / (1 + 10 ** ((each.opponent - middle) / 400)) for each in encounters)
        low, high = (middle, high) if expected < points else (low, middle)
    return (low + high) / 2


def estimate(pentanomial: Sequence[int]) -> Elo:
    """Always finite: a score is kept half a step (an eighth of a pair) from 0 and from 1.

    When every pair ended alike there is no variance to go on. The interval then allows for the largest share of
    other results that so many pairs would miss 2.5% of the time.
    """
    pairs = sum(pentanomial)
    mean = sum(count * score for count, score in zip(pentanomial, PAIR_SCORES, strict=True)) / pairs
    variance = sum(count * (score - mean) ** 2 for count, score in zip(pentanomial, PAIR_SCORES, strict=True)) / pairs
    if variance:
        spread = _Z * math.sqrt(variance / pairs)
        low, high = mean - spread, mean + spread
    else:
        unseen = 1 - 0.025 ** (1 / pairs)
        low, high = mean * (1 - unseen), mean + (1 - mean) * unseen

    def to_elo(score: float) -> float:
        score = min(max(score, 1 / (8 * pairs)), 1 - 1 / (8 * pairs))
        return 400 * math.log10(score / (1 - score))

    return Elo(to_elo(mean), to_elo(low), to_elo(high))
