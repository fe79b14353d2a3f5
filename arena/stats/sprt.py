"""The sequential probability ratio test on pairs of games, in logistic Elo, as fastchess computes it."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from arena.stats.elo import PAIR_SCORES

BOUND = math.log(19)
"""For errors of 5% either way."""

_FEWEST_PAIRS = 10


class Sprt(NamedTuple):
    elo0: float
    elo1: float

    def llr(self, pentanomial: Sequence[int]) -> float:
        """The log-likelihood ratio of the likeliest distributions of pairs that have those two strengths."""
        counts = [count or 0.001 for count in pentanomial]
        null, alternative = (_likeliest(counts, elo) for elo in self)
        return sum(count * math.log(q1 / q0) for count, q0, q1 in zip(counts, null, alternative, strict=True))

    def verdict(self, pentanomial: Sequence[int]) -> Literal["H0", "H1"] | None:
        """None while it is open. The ratio is an approximation that a few pairs can fool, so it waits for ten."""
        ratio = self.llr(pentanomial) if sum(pentanomial) >= _FEWEST_PAIRS else 0
        return "H1" if ratio >= BOUND else "H0" if ratio <= -BOUND else None


def _likeliest(counts: Sequence[float], elo: float) -> list[float]:
    """q = p / (1 + theta * f), where f is each score less the expected one, and theta makes the mean of f zero."""
    shares, gaps = (
        [count / sum(counts) for count in counts],
        [score - 1 / (1 + 10 ** (-elo / 400)) for score in PAIR_SCORES],
    )
    low, high = -1 / gaps[-1], -1 / gaps[0]
    for _ in range(48):
        theta = (low + high) / 2
        mean = sum(share * gap / (1 + theta * gap) for share, gap in zip(shares, gaps, strict=True))
        low, high = (theta, high) if mean > 0 else (low, theta)
    return [share / (1 + theta * gap) for share, gap in zip(shares, gaps, strict=True)]
