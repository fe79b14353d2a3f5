"""The ladder, which puts programs from any run on one Elo scale.

Every program plays the same fixed opponents, the yardsticks, from the same held-out openings. `random` is rated 0.
"""

from collections.abc import Mapping
from contextlib import closing
from itertools import accumulate, pairwise

from arena.judging.cascade import CascadeSettings, candidate
from arena.play.openings import random_openings
from arena.play.players import make_contestant, resolve
from arena.play.registry import load_game
from arena.play.sandboxed import SandboxedProgram
from arena.play.series import Conditions, NamedContestant, Tally, play_pairs
from arena.rules.game import AnyGame
from arena.stats import elo
from evolve.api import Executor, gather
from evolve.sandbox import Sandbox

_PAIRS_PER_ROUND = 4
"""How many pairs of games are played before the opponent is chosen again."""

_known_ratings: dict[tuple[str, int], dict[str, float]] = {}


async def rate_yardsticks(game: AnyGame, executor: Executor, pairs: int) -> dict[str, float]:
    """Returns each yardstick's Elo, measured by `pairs` pairs of games between each yardstick and the next.

    Yardsticks are seeded and have no clock, so the ratings are the same on every machine.
    """
    if (game.name, pairs) not in _known_ratings:
        gaps = await gather(
            executor.run(_gap, game.name, lower, upper, pairs) for lower, upper in pairwise(game.ladder)
        )
        _known_ratings[game.name, pairs] = dict(zip(game.ladder, accumulate(gaps, initial=0.0), strict=True))
    return _known_ratings[game.name, pairs]


def rate(
    sandbox: Sandbox, game: str, source: str, settings: CascadeSettings, yardsticks: Mapping[str, float], pairs: int
) -> float | None:
    """Returns a program's Elo against the rated `yardsticks`, or None if the program does not load."""
    with closing(candidate(load_game(game), source, settings, sandbox)) as program:
        program.load()
        if program.load_failure:
            return None
        return _play_rounds(sandbox, program, yardsticks, pairs, settings.conditions(program.game, settings.clock_ms))


def _play_rounds(
    sandbox: Sandbox, program: SandboxedProgram, yardsticks: Mapping[str, float], pairs: int, conditions: Conditions
) -> float:
    """Returns the program's Elo. Rounds alternate between the two yardsticks nearest to the estimate so far.

    Games against a much stronger or much weaker opponent would say little about the rating.
    """
    lines = random_openings(program.game, pairs, "ladder", fresh=True)
    rated = NamedContestant("candidate", program)
    rounds: list[elo.Encounter] = []
    rating = (min(yardsticks.values()) + max(yardsticks.values())) / 2
    for number, first in enumerate(range(0, pairs, _PAIRS_PER_ROUND)):
        name = _two_nearest(rating, yardsticks)[number % 2]
        opponent = _yardstick(program.game, name, sandbox)
        with closing(opponent.contestant):
            tally = Tally(list(play_pairs(rated, opponent, lines[first : first + _PAIRS_PER_ROUND], conditions)))
        rounds.append(elo.Encounter(yardsticks[name], tally.wins + tally.draws / 2, len(tally.games)))
        rating = elo.performance(rounds)
    return rating


def _two_nearest(rating: float, yardsticks: Mapping[str, float]) -> list[str]:
    """Returns the two yardsticks nearest to `rating`, in alphabetical order."""
    by_distance = sorted(yardsticks, key=lambda name: abs(yardsticks[name] - rating))
    return sorted(by_distance[:2])


def _yardstick(game: AnyGame, name: str, sandbox: Sandbox) -> NamedContestant:
    return NamedContestant(name, make_contestant(game, resolve(game, name), sandbox, Conditions.clock_ms))


def _gap(sandbox: Sandbox, game_name: str, lower: str, upper: str, pairs: int) -> float:
    """Returns how much stronger the yardstick `upper` is than `lower`, in Elo."""
    game, conditions = load_game(game_name), Conditions(game=game_name)
    stronger, weaker = _yardstick(game, upper, sandbox), _yardstick(game, lower, sandbox)
    lines = random_openings(game, pairs, "rungs", fresh=True)  # changing this seed would shift the whole scale
    games = play_pairs(stronger, weaker, lines, conditions)
    return elo.estimate(Tally(list(games)).pentanomial).elo
