"""TrueSkill, iterated until it converges, so that the ratings depend on neither the games' order nor the names.

One pass of TrueSkill updates two players after each game, and never looks back. Here every game is judged again in the
light of all the others, by expectation propagation, as in "TrueSkill Through Time" (Dangauthier et al., 2007) with no
drift. At the fixed point, games with the same players and result send the same message, so they are handled together.
"""

import math
from collections.abc import Hashable, Mapping
from typing import TypeVar

import numpy as np
import numpy.typing as npt
import trueskill

_MOST_ROUNDS = 500
_TOLERANCE = 1e-10
_DECIMALS = 6
"""Rounding to these hides the order in which sums were taken, so that equal players get equal ratings."""

Player = TypeVar("Player", bound=Hashable)
Floats = npt.NDArray[np.float64]


def converged(
    outcomes: Mapping[tuple[Player, Player, bool], int], draw_probability: float
) -> dict[Player, tuple[float, float]]:
    """Returns each player's mu and sigma. `outcomes` counts the games by winner, loser, and whether they were drawn."""
    players = list(dict.fromkeys(player for outcome in outcomes for player in outcome[:2]))
    place = {player: index for index, player in enumerate(players)}
    sides = np.array([(place[winner], place[loser]) for winner, loser, _ in outcomes]).T
    drawn, counts = np.array([outcome[2] for outcome in outcomes]), np.array(list(outcomes.values()))
    winners, losers = sides
    margin = trueskill.calc_draw_margin(draw_probability, 2, trueskill.TrueSkill())
    prior = trueskill.SIGMA**-2

    def totals(values: Floats) -> Floats:
        """Adds up, for each player, a value that one game gives to its winner and one that it gives to its loser."""
        return np.bincount(sides.ravel(), (counts * values).ravel(), len(players)).astype(float)

    mu, precision = np.full(len(players), trueskill.MU), np.full(len(players), prior)
    pull = np.zeros(len(counts))  # how hard one game pushes its winner's mean up, and its loser's down
    shares = np.zeros(sides.shape)  # the precision that one game adds to each of its players
    for _ in range(_MOST_ROUNDS):
        variances = 1 / (precision[sides] - shares)  # those of the two players, without this game
        spread = variances.sum(axis=0)
        scale = np.sqrt(2 * trueskill.BETA**2 + spread)
        v, w = _corrections((mu[winners] - mu[losers] - spread * pull) / scale, margin / scale, drawn)
        curvature = w / scale**2

        # Passing messages moves the means very slowly when there are many games, so Newton's method moves them.
        pull += (v / scale - pull) / (1 - spread * curvature)
        stiffness = curvature / (1 - spread * curvature)
        matrix = np.diag(prior + totals(np.stack([stiffness, stiffness])))
        np.subtract.at(matrix, (sides, sides[::-1]), counts * stiffness)
        step = np.linalg.solve(matrix, totals(np.stack([pull, -pull])) - prior * (mu - trueskill.MU))
        mu += step
        pull -= stiffness * (step[winners] - step[losers])

        shares = (shares + 2 * curvature / (1 - variances * curvature)) / 3  # damped, since all games change at once
        before, precision = precision, prior + totals(shares)
        if max(abs(step).max(), abs(precision / before - 1).max()) < _TOLERANCE:
            break
    figures = np.stack([mu, precision**-0.5], axis=1).round(_DECIMALS).tolist()
    return dict(zip(players, map(tuple, figures), strict=True))


def _corrections(lead: Floats, margin: Floats, drawn: npt.NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """Returns TrueSkill's v and w: the mean, and the lost variance, of a standard normal cut to fit the result."""
    from scipy.special import log_ndtr  # it takes a while to load, and most commands rate nothing

    # Mirrored so that the interval lies in the lower tail, where the logarithm is precise.
    sign = np.where(drawn & (lead > 0), 1, -1)
    high = np.where(drawn, margin - abs(lead), lead - margin)
    low = high - np.where(drawn, 2 * margin, 1e3)
    log_mass = log_ndtr(high) + np.log1p(-np.exp(log_ndtr(low) - log_ndtr(high)))
    at_low, at_high = (np.exp(-(end**2) / 2 - log_mass) / math.sqrt(2 * math.pi) for end in (low, high))
    mean = at_low - at_high
    return sign * mean, mean**2 + high * at_high - low * at_low
