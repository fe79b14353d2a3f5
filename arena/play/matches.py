"""Matches and round robins, spread over an executor's workers in small batches."""

import operator
import os
import socket
import time
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations

from arena.play.players import Entrant, seat
from arena.play.records import Game
from arena.play.series import Conditions, Seat, Tally, play_pairs
from arena.stats import elo
from arena.stats.sprt import Sprt
from evolve.api import Executor, run_concurrently
from evolve.sandbox import Sandbox
from othello.openings import Opening
from othello.position import Position
from othello.referee import Contestant, ContestantFault

Record = Callable[[Sequence[Game]], None]
"""Called with games as they finish, a whole number of pairs at a time."""

_BATCH_SECONDS = 0.2


@dataclass(frozen=True)
class MatchResult:
    """From the first player's side."""

    wins: int
    draws: int
    losses: int
    distinct_games: int
    reasons: dict[str, int]
    elo: float
    elo_low: float
    elo_high: float
    seconds: float
    """The busiest worker's time in play, without starting up and first loading."""
    details: dict[str, str]
    """For each player that forfeited, the first cause."""
    llr: float | None = None
    sprt: str | None = None
    """`H1` if the test accepted the higher Elo, `H0` if the lower, and `open` if the games ran out first."""


async def play_match(
    executor: Executor,
    a: Entrant,
    b: Entrant,
    openings: Sequence[Opening],
    conditions: Conditions,
    record: Record,
    test: Sprt | None = None,
) -> MatchResult:
    """Each worker takes pairs as it needs them, as many as it plays in a moment, so slow games are stored at once."""
    waiting, games = list(openings), list[Game]()
    busy: dict[str, float] = defaultdict(float)
    pentanomial, verdicts = [0] * 5, list[tuple[float, str]]()

    async def feed_one_worker() -> None:
        pairs = 1
        while batch := waiting[:pairs]:
            del waiting[:pairs]
            played, worker, seconds = await executor.run(_play_batch, a, b, batch, conditions)
            games.extend(played)
            record(played)
            busy[worker] += seconds
            pentanomial[:] = map(operator.add, pentanomial, Tally(played).pentanomial)
            if test and (verdict := test.verdict(pentanomial)):  # the first crossing decides; games under way finish
                verdicts.append((test.llr(pentanomial), verdict))
                waiting.clear()
            pairs = max(1, min(int(_BATCH_SECONDS * len(batch) / seconds), len(waiting) // executor.workers))

    await run_concurrently(feed_one_worker, lambda: min(executor.workers, len(openings)))
    tally = Tally(games)
    forfeits = [game.side(colour) for game in reversed(games) for colour in (0, 1) if game.forfeited_by(colour)]
    llr, outcome = [*verdicts, (test.llr(pentanomial), "open") if test else (None, None)][0]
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
        sprt=outcome,
    )


async def round_robin(
    executor: Executor,
    entrants: Sequence[Entrant],
    openings: Callable[[Entrant, Entrant], Sequence[Opening]],
    conditions: Conditions,
    record: Record,
) -> None:
    """A match for every pairing that has `openings` left to play. Several go at once if one cannot fill the workers."""
    matches = deque((a, b, left) for a, b in combinations(entrants, 2) if (left := openings(a, b)))
    longest = max((len(left) for *_, left in matches), default=1)

    async def play_in_turn() -> None:
        while matches:
            await play_match(executor, *matches.popleft(), conditions, record)

    await run_concurrently(play_in_turn, lambda: max(executor.workers // longest, 1))


_seated: dict[tuple[Entrant, int, Conditions], Contestant] = {}
"""In a worker: the last batch's two contestants, so that the next batch need not load them again."""


def _play_batch(
    sandbox: Sandbox, a: Entrant, b: Entrant, openings: list[Opening], conditions: Conditions
) -> tuple[list[Game], str, float]:
    keys = [(a, 0, conditions), (b, 1, conditions)]
    for stale in _seated.keys() - keys:
        _seated.pop(stale).close()
    for key in keys:
        if key not in _seated:
            _seated[key] = seat(key[0], sandbox, conditions.clock_ms)
            with suppress(ContestantFault):  # the first game meets it again, and knows what to do
                _seated[key].start(Position.after(size=conditions.size), 0)
    began = time.perf_counter()
    games = list(play_pairs(Seat(a.name, _seated[keys[0]]), Seat(b.name, _seated[keys[1]]), openings, conditions))
    return games, f"{socket.gethostname()} {os.getpid()}", time.perf_counter() - began
