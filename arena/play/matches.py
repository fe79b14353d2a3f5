"""Matches and round robins, spread over an executor's workers in small batches."""

import os
import socket
import time
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from arena.play.players import make_contestant
from arena.play.records import Game
from arena.play.registry import load_game
from arena.play.series import Conditions, NamedContestant, Tally, play_pairs
from arena.play.yardsticks import Outside
from arena.rules.contestants import Contestant, ContestantFault, Entrant
from arena.rules.values import Moves
from arena.stats import elo
from arena.stats.sprt import Sprt
from engines.outside import Engine
from evolve.api import Executor, run_concurrently
from evolve.sandbox import Sandbox

Record = Callable[[Sequence[Game]], None]
"""A callback that receives games as they finish, a whole number of pairs at a time."""

_BATCH_SECONDS = 0.2


@dataclass(frozen=True)
class MatchResult:
    """The outcome of a match, from the first player's side."""

    wins: int
    draws: int
    losses: int
    distinct_games: int
    reasons: dict[str, int]
    elo: float
    elo_low: float
    elo_high: float
    seconds: float
    """The time that the busiest worker spent playing, without its start-up and the first loading of the players."""
    details: dict[str, str]
    """The cause of each player's first forfeit, by the player's name."""
    llr: float | None = None
    sprt: str | None = None
    """`H1` if the test accepted the higher Elo, `H0` if the lower, and `open` if the games ran out first."""
    cpu_seconds: tuple[float, float] = (0.0, 0.0)
    """The CPU time that each player used in all the games, without its loading.

    An outside engine's threads and child processes count. For a program it is the time on its clock.
    """


class _Batch(NamedTuple):
    games: list[Game]
    worker: str
    seconds: float
    cpu_seconds: list[float]


async def play_match(
    executor: Executor,
    a: Entrant,
    b: Entrant,
    openings: Sequence[Moves],
    conditions: Conditions,
    record: Record,
    test: Sprt | None = None,
) -> MatchResult:
    """Plays each opening with both colours, or fewer if `test` reaches a verdict first.

    A worker takes as many openings at a time as it can play in a fraction of a second, so slow games are recorded
    as soon as they end.
    """
    waiting = list(openings)
    games: list[Game] = []
    busy: dict[str, float] = defaultdict(float)
    pentanomial = [0] * 5
    cpu_seconds = [0.0, 0.0]
    llr: float | None = None
    verdict: str | None = None

    async def feed_one_worker() -> None:
        nonlocal llr, verdict
        pairs = 1
        while batch := waiting[:pairs]:
            del waiting[:pairs]
            played, worker, seconds, used = await executor.run(_play_batch, a, b, batch, conditions)
            games.extend(played)
            record(played)
            busy[worker] += seconds
            for player, player_seconds in enumerate(used):
                cpu_seconds[player] += player_seconds
            for score, count in enumerate(Tally(played).pentanomial):
                pentanomial[score] += count
            if test and not verdict:  # the first verdict stands, though the games under way still finish
                verdict = test.verdict(pentanomial)
                if verdict:
                    llr = test.llr(pentanomial)
                    waiting.clear()
            pairs = max(1, min(int(_BATCH_SECONDS * len(batch) / seconds), len(waiting) // executor.workers))

    await run_concurrently(feed_one_worker, lambda: min(executor.workers, len(openings)))
    if test and not verdict:
        llr = test.llr(pentanomial)
        verdict = "open"
    tally = Tally(games)
    forfeits = [game.side(colour) for game in reversed(games) for colour in (0, 1) if game.forfeited_by(colour)]
    return MatchResult(
        tally.wins,
        tally.draws,
        tally.losses,
        len({game.moves for game in games}),
        tally.reasons,
        *elo.estimate(tally.pentanomial),
        seconds=max(busy.values()),
        details={side.name: side.detail for side in forfeits},
        llr=llr,
        sprt=verdict,
        cpu_seconds=(cpu_seconds[0], cpu_seconds[1]),
    )


async def round_robin(
    executor: Executor,
    entrants: Sequence[Entrant],
    openings: Callable[[Entrant, Entrant], Sequence[Moves]],
    conditions: Conditions,
    record: Record,
) -> None:
    """Plays a match for every pairing to which `openings` gives something to play.

    Several matches run at once if one is too short to keep every worker busy.
    """
    pairings = ((a, b, openings(a, b)) for a, b in combinations(entrants, 2))
    matches = deque((a, b, left) for a, b, left in pairings if left)
    longest = max((len(left) for *_, left in matches), default=1)

    async def play_in_turn() -> None:
        while matches:
            await play_match(executor, *matches.popleft(), conditions, record)

    await run_concurrently(play_in_turn, lambda: max(executor.workers // longest, 1))


_loaded: dict[tuple[Entrant, int, Conditions], Contestant] = {}
"""The two contestants of this worker's last batch, kept so that the next batch need not load them again."""


def _play_batch(sandbox: Sandbox, a: Entrant, b: Entrant, openings: list[Moves], conditions: Conditions) -> _Batch:
    """Plays the openings in a worker."""
    game = load_game(conditions.game)
    keys = [(a, 0, conditions), (b, 1, conditions)]
    for stale in _loaded.keys() - keys:
        _loaded.pop(stale).close()
    for entrant, key in zip((a, b), keys, strict=True):
        if key not in _loaded:
            _loaded[key] = make_contestant(game, entrant, sandbox, conditions.clock_ms, conditions.size)
            with suppress(ContestantFault):  # the fault will recur in the first game, where it is handled
                _loaded[key].start(game.start(conditions.size), 0)
    first = NamedContestant(a.name, _loaded[keys[0]])
    second = NamedContestant(b.name, _loaded[keys[1]])
    engines = [each.contestant.engine if isinstance(each.contestant, Outside) else None for each in (first, second)]
    before = {engine: engine.cpu_seconds for engine in engines if engine}
    began = time.perf_counter()
    games = list(play_pairs(first, second, openings, conditions))
    seconds = time.perf_counter() - began
    used = {engine: max(engine.cpu_seconds - earlier, 0) for engine, earlier in before.items()}
    return _Batch(games, f"{socket.gethostname()} {os.getpid()}", seconds, _cpu_by_player(games, engines, used))


def _cpu_by_player(games: list[Game], engines: list[Engine | None], used: dict[Engine, float]) -> list[float]:
    """Returns each player's CPU seconds, given its outside engine, if it has one, and what each engine has used.

    Our own players' clocks stand for their CPU time. An outside engine's clock counts the time that it was waited
    for, which serves only to divide the CPU time of an engine that plays both sides.
    """
    clocks = [sum(game.side((index + n) % 2).micros for index, game in enumerate(games)) / 1e6 for n in (0, 1)]
    if engines[0] and engines[0] is engines[1]:
        return [used[engines[0]] * clock / (sum(clocks) or 1) for clock in clocks]
    return [used[engine] if engine else clock for engine, clock in zip(engines, clocks, strict=True)]
