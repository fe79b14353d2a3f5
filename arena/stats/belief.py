"""A rating with its uncertainty, updated by games against an opponent of known strength."""

import math
from typing import NamedTuple

from arena.stats.elo import Z, expected_score

_PER_ELO = math.log(10) / 400


class Belief(NamedTuple):
    """A normal distribution over an Elo rating."""

    mean: float
    deviation: float

    @property
    def interval(self) -> tuple[float, float]:
        """The central 95%."""
        return self.mean - Z * self.deviation, self.mean + Z * self.deviation

    def after(self, opponent: float, points: float, games: int) -> "Belief":
        """Returns the belief after scoring these points, by Laplace's approximation of the posterior."""
        from scipy.optimize import brentq  # slow to import

        def slope(rating: float) -> float:
            surprise = points - games * expected_score(rating - opponent)
            return _PER_ELO * surprise - (rating - self.mean) / self.deviation**2

        mean = float(brentq(slope, self.mean - 10_000, self.mean + 10_000))
        expected = expected_score(mean - opponent)
        precision = 1 / self.deviation**2 + games * _PER_ELO**2 * expected * (1 - expected)
        return Belief(mean, precision**-0.5)
