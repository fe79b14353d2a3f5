"""Lets a run be rated before its closing round robin, by the games that its best programs played in selection."""

from collections import Counter
from collections.abc import Iterable, Iterator
from statistics import fmean
from typing import Any

from arena.play.records import Game, Side
from arena.play.series import Tally
from evolve.api import Run

_SHOWN = 5
_SUFFIX = " (in selection)"
"""This is added to a program's name. Selection games flatter a program, so they are never pooled with its others."""


def attachment(tallies: Iterable[Tally]) -> dict[str, Any]:
    """Returns an attachment for a result: how many games against each opponent ended in each way.

    The games themselves would be too large to keep for every candidate.
    """
    records = []
    for tally in tallies:
        first = tally.games[0]
        games = list(enumerate(tally.games))
        own_micros = fmean(game.side(index % 2).micros for index, game in games)
        opponent_micros = fmean(game.side(1 - index % 2).micros for index, game in games)
        endings = Counter((index % 2, game.winner, game.reason) for index, game in games)
        records.append({
            "opponent": [first.white.name, first.white.version],
            "version": first.black.version,
            "clock_ms": first.clock_ms,
            "increment_ms": first.increment_ms,
            "game": first.game,
            "micros": [round(own_micros), round(opponent_micros)],
            "endings": [[*ending, count] for ending, count in endings.items()],
        })  # fmt: skip
    return {"records": records}


def games(run: Run) -> Iterator[Game]:
    """Yields the games that a run's best programs, and its start, played against the best one's hardest opponent.

    Games against other opponents are left out. Different programs met them, so they would be rated by whom they
    happened to meet. The games have no moves, and each side's time is its mean.
    """
    with run.store.snapshot():
        programs = run.store.top(_SHOWN) + run.store.top(1, starts_only=True)
        results = {program.id: run.store.result(program.id) for program in programs}
    records = [
        (program_id, record)
        for program_id, result in results.items()
        for record in reversed(result.attachments.get("records", ()) if result else ())
    ]
    for program_id, record in records:
        if record["opponent"] == records[0][1]["opponent"]:
            yield from _games_of_record(run, program_id, record)


def _games_of_record(run: Run, program_id: int, record: dict[str, Any]) -> Iterator[Game]:
    opponent_name, opponent_version = record["opponent"]
    if opponent_name.startswith("#"):  # a former champion, named by its id
        opponent_name = run.name_of(int(opponent_name[1:])) + _SUFFIX
    own_micros, opponent_micros = record["micros"]
    own = Side(run.name_of(program_id) + _SUFFIX, record["version"], own_micros, "")
    opponent = Side(opponent_name, opponent_version, opponent_micros, "")
    for colour, winner, reason, count in record["endings"]:
        black, white = (own, opponent) if colour == 0 else (opponent, own)
        conditions = {key: record[key] for key in ("clock_ms", "increment_ms", "game") if key in record}
        no_moves: dict[str, Any] = {"size": 8, "seed": 0, "opening": "", "moves": "", "margin": 0}
        game = Game(black, white, winner=winner, reason=reason, **conditions, **no_moves)
        yield from [game] * count
