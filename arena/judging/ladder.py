"""One scale for programs from any run: Elo against fixed yardsticks, on the same fresh openings, with `random` at 0."""

from collections.abc import Mapping
from contextlib import closing
from itertools import accumulate, pairwise

from arena.judging.cascade import CascadeSettings, candidate
from arena.play.players import BASELINES, resolve, seat
from arena.play.series import Conditions, Seat, Tally, play_pairs
from arena.stats import elo
from evolve.api import Executor, gather
from evolve.sandbox import Sandbox
from othello.openings import openings
from othello.referee import Contestant

RUNGS = (*BASELINES, "search:2", "search:3", "master:1", "master:2", "master:4")
"""Weakest first, and close enough together that each takes games from the next."""

_ROUND = 4
"""Pairs of games between one choice of rung and the next."""

_measured: dict[int, dict[str, float]] = {}


async def measure_rungs(executor: Executor, pairs: int) -> dict[str, float]:
    """From games between neighbours. Yardsticks are seeded and have no clock, so it is the same on every machine."""
    if pairs not in _measured:
        gaps = await gather(executor.run(_gap, lower, upper, pairs) for lower, upper in pairwise(RUNGS))
        _measured[pairs] = dict(zip(RUNGS, accumulate(gaps, initial=0.0), strict=True))
    return _measured[pairs]


def rate(
    sandbox: Sandbox, source: str, settings: CascadeSettings, rungs: Mapping[str, float], pairs: int
) -> float | None:
    """None if the program does not load."""
    with closing(candidate(source, settings, sandbox)) as program:
        program.load()
        return None if program.load_failure else _climb(sandbox, program, rungs, pairs, settings.clock_ms)


def _climb(sandbox: Sandbox, program: Contestant, rungs: Mapping[str, float], pairs: int, clock_ms: int) -> float:
    """Each round is against one of the two rungs nearest to the estimate so far, as a foregone result tells nothing."""
    lines, rounds = openings(pairs, "ladder", fresh=True), list[elo.Encounter]()
    rated, conditions = Seat("candidate", program), Conditions(clock_ms=clock_ms)
    rating = (min(rungs.values()) + max(rungs.values())) / 2
    for turn, at in enumerate(range(0, pairs, _ROUND)):
        name = _nearest(rating, rungs)[turn % 2]
        rung = Seat(name, seat(resolve(name), sandbox, clock_ms))
        with closing(rung.contestant):
            tally = Tally(list(play_pairs(rated, rung, lines[at : at + _ROUND], conditions)))
        rounds.append(elo.Encounter(rungs[name], tally.wins + tally.draws / 2, len(tally.games)))
        rating = elo.performance(rounds)
    return rating


def _nearest(rating: float, rungs: Mapping[str, float]) -> list[str]:
    return sorted(sorted(rungs, key=lambda name: abs(rungs[name] - rating))[:2])


def _gap(sandbox: Sandbox, lower: str, upper: str, pairs: int) -> float:
    conditions = Conditions()
    a, b = (Seat(name, seat(resolve(name), sandbox, conditions.clock_ms)) for name in (upper, lower))
    games = play_pairs(a, b, openings(pairs, "rungs", fresh=True), conditions)
    return elo.estimate(Tally(list(games)).pentanomial).elo
