"""Games to rate a run by before its closing round robin: those that its best programs played in selection."""

from collections import Counter
from collections.abc import Iterable, Iterator
from statistics import fmean
from typing import Any

from arena.play.records import Game, Side
from arena.play.series import Tally
from evolve.api import Run

_SHOWN = 5
_MARK = " (in selection)"
"""Such games flatter a program, so they are never pooled with its fresh ones."""


def attachment(tallies: Iterable[Tally]) -> dict[str, Any]:
    """For a result: how many games against each opponent ended in each way. The games would be too large to keep."""
    records = []
    for tally in tallies:
        first, games = tally.games[0], list(enumerate(tally.games))
        endings = Counter((index % 2, game.winner, game.reason) for index, game in games)
        records.append({
            "opponent": [first.white.name, first.white.version],
            "version": first.black.version,
            "clock_ms": first.clock_ms,
            "micros": [round(fmean(game.side((index + who) % 2).micros for index, game in games)) for who in (0, 1)],
            "endings": [[*ending, count] for ending, count in endings.items()],
        })  # fmt: skip
    return {"records": records}


def games(run: Run) -> Iterator[Game]:
    """They have no moves, and each side has its mean time."""
    with run.store.snapshot():
        programs = {program.id: program for program in run.store.top(_SHOWN) + run.store.top(1, starts_only=True)}
        results = {key: result for key in programs if (result := run.store.result(key))}
    for key, result in results.items():
        for record in result.attachments.get("records", ()):
            (name, version), micros = record["opponent"], record["micros"]
            name = run.name_of(int(name[1:])) + _MARK if name.startswith("#") else name  # a former champion
            sides = Side(run.name_of(key) + _MARK, record["version"], micros[0], ""), Side(name, version, micros[1], "")
            for colour, winner, reason, count in record["endings"]:
                game = Game(sides[colour], sides[1 - colour], 8, record["clock_ms"], 0, "", "", winner, reason, 0)
                yield from [game] * count
