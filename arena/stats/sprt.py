"""The sequential probability ratio test on pairs of games, in logistic Elo, as fastchess computes it."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from arena.stats.elo import PAIR_SCORES, expected_score

BOUND = math.log(19)
"""The log-likelihood ratio at which the test stops. It gives an error rate of 5% in each direction."""

_FEWEST_PAIRS = 10


class Sprt(NamedTuple):
    """A test of whether the first player is `elo0` stronger than the second (H0) or `elo1` stronger (H1)."""

    elo0: float
    elo1: float

    def llr(self, pentanomial: Sequence[int]) -> float:
        """Returns the log-likelihood ratio of H1 to H0, each at its likeliest distribution of pair scores."""
        counts = [count or 0.001 for count in pentanomial]
        null = _likeliest(counts, self.elo0)
        alternative = _likeliest(counts, self.elo1)
        return sum(count * math.log(q1 / q0) for count, q0, q1 in zip(counts, null, alternative, strict=True))

    def verdict(self, pentanomial: Sequence[int]) -> Literal["H0", "H1"] | None:
        """Returns the accepted hypothesis, or None while the test is undecided.

        The ratio is an approximation that is unreliable for a few pairs, so there is no verdict before ten.
        """
        if sum(pentanomial) < _FEWEST_PAIRS:
            return None
        ratio = self.llr(pentanomial)
        if ratio >= BOUND:
            return "H1"
        if ratio <= -BOUND:
            return "H0"
        return None


def _likeliest(counts: Sequence[float], elo: float) -> list[float]:
    """Returns the likeliest distribution of pair scores among those whose mean is the expected score at `elo`.

    Each probability is `share / (1 + theta * gap)`, where `share` is how often the score was seen, `gap` is the score
    less the expected score, and `theta` makes the mean gap zero.
    """
    from scipy.optimize import brentq  # slow to import

    shares = [count / sum(counts) for count in counts]
    gaps = [score - expected_score(elo) for score in PAIR_SCORES]

    def distribution(theta: float) -> list[float]:
        return [share / (1 + theta * gap) for share, gap in zip(shares, gaps, strict=True)]

    def mean_gap(theta: float) -> float:
        return sum(probability * gap for probability, gap in zip(distribution(theta), gaps, strict=True))

    # At these bounds the best or the worst score would have a probability of 2, so the root lies between them.
    low = (shares[-1] / 2 - 1) / gaps[-1]
    high = (shares[0] / 2 - 1) / gaps[0]
    return distribution(brentq(mean_gap, low, high, xtol=1e-15, maxiter=500))
