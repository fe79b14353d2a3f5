"""The ladder, which puts programs from any run on one Elo scale.

Every program plays the same fixed opponents, the yardsticks, from the same held-out openings. `random` is rated 0.
"""

from collections.abc import Mapping
from contextlib import closing
from itertools import accumulate, pairwise

from arena.judging.cascade import CascadeSettings, candidate
from arena.play.players import BASELINES, make_contestant, resolve
from arena.play.series import Conditions, NamedContestant, Tally, play_pairs
from arena.stats import elo
from evolve.api import Executor, gather
from evolve.sandbox import Sandbox
from othello.openings import openings
from othello.referee import Contestant

YARDSTICKS = (*BASELINES, "search:2", "search:3", "master:1", "master:2", "master:4")
"""The fixed opponents, weakest first. They are close enough in strength that each wins some games against the next."""

_PAIRS_PER_ROUND = 4
"""How many pairs of games are played before the opponent is chosen again."""

_ratings_by_pairs: dict[int, dict[str, float]] = {}


async def rate_yardsticks(executor: Executor, pairs: int) -> dict[str, float]:
    """Returns each yardstick's Elo, measured by `pairs` pairs of games between each yardstick and the next.

    Yardsticks are seeded and have no clock, so the ratings are the same on every machine.
    """
    if pairs not in _ratings_by_pairs:
        gaps = await gather(executor.run(_gap, lower, upper, pairs) for lower, upper in pairwise(YARDSTICKS))
        _ratings_by_pairs[pairs] = dict(zip(YARDSTICKS, accumulate(gaps, initial=0.0), strict=True))
    return _ratings_by_pairs[pairs]


def rate(
    sandbox: Sandbox, source: str, settings: CascadeSettings, yardsticks: Mapping[str, float], pairs: int
) -> float | None:
    """Returns a program's Elo against the rated `yardsticks`, or None if the program does not load."""
    with closing(candidate(source, settings, sandbox)) as program:
        program.load()
        if program.load_failure:
            return None
        return _play_rounds(sandbox, program, yardsticks, pairs, settings.clock_ms)


def _play_rounds(
    sandbox: Sandbox, program: Contestant, yardsticks: Mapping[str, float], pairs: int, clock_ms: int
) -> float:
    """Returns the program's Elo. Rounds alternate between the two yardsticks nearest to the estimate so far.

    Games against a much stronger or much weaker opponent would say little about the rating.
    """
    lines = openings(pairs, "ladder", fresh=True)
    conditions = Conditions(clock_ms=clock_ms)
    rated = NamedContestant("candidate", program)
    rounds: list[elo.Encounter] = []
    rating = (min(yardsticks.values()) + max(yardsticks.values())) / 2
    for number, first in enumerate(range(0, pairs, _PAIRS_PER_ROUND)):
        name = _two_nearest(rating, yardsticks)[number % 2]
        opponent = _yardstick(name, sandbox, clock_ms)
        with closing(opponent.contestant):
            tally = Tally(list(play_pairs(rated, opponent, lines[first : first + _PAIRS_PER_ROUND], conditions)))
        rounds.append(elo.Encounter(yardsticks[name], tally.wins + tally.draws / 2, len(tally.games)))
        rating = elo.performance(rounds)
    return rating


def _two_nearest(rating: float, yardsticks: Mapping[str, float]) -> list[str]:
    """Returns the two yardsticks nearest to `rating`, in alphabetical order."""
    by_distance = sorted(yardsticks, key=lambda name: abs(yardsticks[name] - rating))
    return sorted(by_distance[:2])


def _yardstick(name: str, sandbox: Sandbox, clock_ms: int) -> NamedContestant:
    return NamedContestant(name, make_contestant(resolve(name), sandbox, clock_ms))


def _gap(sandbox: Sandbox, lower: str, upper: str, pairs: int) -> float:
    """Returns how much stronger the yardstick `upper` is than `lower`, in Elo."""
    conditions = Conditions()
    stronger = _yardstick(upper, sandbox, conditions.clock_ms)
    weaker = _yardstick(lower, sandbox, conditions.clock_ms)
    lines = openings(pairs, "rungs", fresh=True)  # changing this seed would shift the whole scale
    games = play_pairs(stronger, weaker, lines, conditions)
    return elo.estimate(Tally(list(games)).pentanomial).elo
