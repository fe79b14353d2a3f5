"""TrueSkill ratings and records from stored games."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import trueskill

from arena.play.players import is_yardstick
from arena.play.records import Game

# Programs do not change between games, so their skill does not drift: tau is 0.
TRUESKILL = trueskill.TrueSkill(tau=0, draw_probability=0.03)

_Identity = tuple[str, str]


class _Outing(NamedTuple):
    """A game, for one of its players."""

    game: Game
    colour: int


@dataclass(frozen=True)
class Results:
    wins: int
    draws: int
    losses: int

    def __str__(self) -> str:
        return f"{self.wins}-{self.draws}-{self.losses}"

    @property
    def share(self) -> float:
        """Of the points."""
        return (self.wins + self.draws / 2) / (self.wins + self.draws + self.losses)


@dataclass(frozen=True)
class Row:
    name: str
    version: str
    mu: float
    sigma: float
    games: int
    wins: int
    draws: int
    losses: int
    size: int
    clock_ms: int
    yardstick: bool
    ms_per_game: float
    colours: dict[str, Results]
    reasons: dict[str, Results]
    against: list[Results | None]
    """Its line of the cross table: an entry for each row with this size and clock, in order."""


def rate(games: Iterable[Game]) -> list[Row]:
    """Best first by mu - 3 sigma. Each board size and clock is rated on its own."""
    pools: dict[tuple[int, int], list[Game]] = defaultdict(list)
    for game in games:
        if _who(game, 0) != _who(game, 1):
            pools[game.size, game.clock_ms].append(game)
    return [row for _, pool in sorted(pools.items()) for row in _rows(pool)]


def _rows(games: list[Game]) -> list[Row]:
    ratings = _ratings(games)
    ranking = sorted(ratings, key=lambda who: (3 * ratings[who].sigma - ratings[who].mu, who))
    met: dict[_Identity, dict[_Identity, list[_Outing]]] = {who: defaultdict(list) for who in ranking}
    for game in games:
        for colour in (0, 1):
            met[_who(game, colour)][_who(game, 1 - colour)].append(_Outing(game, colour))
    rows = []
    for who in ranking:
        outings = [outing for meetings in met[who].values() for outing in meetings]
        reasons = sorted({outing.game.reason for outing in outings})
        row = Row(
            *who,
            mu=ratings[who].mu,
            sigma=ratings[who].sigma,
            games=len(outings),
            **vars(_results(outings)),
            size=games[0].size,
            clock_ms=games[0].clock_ms,
            yardstick=is_yardstick(who[0]),
            ms_per_game=sum(game.side(colour).micros for game, colour in outings) / len(outings) / 1000,
            colours={name: _results(o for o in outings if o.colour == n) for n, name in enumerate(("black", "white"))},
            reasons={reason: _results(o for o in outings if o.game.reason == reason) for reason in reasons},
            against=[_results(met[who][other]) if other in met[who] else None for other in ranking],
        )
        rows.append(row)
    return rows


def _ratings(games: list[Game]) -> dict[_Identity, trueskill.Rating]:
    # TrueSkill depends on the order of games. Sorting and then a fixed shuffle makes it a function of their set,
    # and keeps one pairing's games from all coming first.
    results = sorted((_who(game, 0), _who(game, 1), game.winner) for game in games)
    random.Random(0).shuffle(results)
    ratings: dict[_Identity, trueskill.Rating] = defaultdict(TRUESKILL.create_rating)
    for black, white, winner in results:
        first, second = (white, black) if winner == "white" else (black, white)
        drawn = winner == "draw"
        ratings[first], ratings[second] = trueskill.rate_1vs1(ratings[first], ratings[second], drawn, env=TRUESKILL)
    return ratings


def _who(game: Game, colour: int) -> _Identity:
    return game.side(colour).name, game.side(colour).version


def _results(outings: Iterable[_Outing]) -> Results:
    won = Counter(None if game.winner == "draw" else (game.winner == "white") == colour for game, colour in outings)
    return Results(won[True], won[None], won[False])
