"""TrueSkill ratings and records from stored games."""

import random
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import trueskill

from arena.play.records import Game
from arena.play.registry import DEFAULT_GAME, load_game

# Programs do not change between games, so their skill does not drift: tau is 0.
TRUESKILL = trueskill.TrueSkill(tau=0, draw_probability=0.03)

_Identity = tuple[str, str]
"""A player's name and version. Two versions of one player are rated separately."""


class _PlayedGame(NamedTuple):
    """A game, and the colour that one of its players had in it."""

    game: Game
    colour: int


@dataclass(frozen=True)
class Results:
    """A player's wins, draws and losses in some set of games."""

    wins: int
    draws: int
    losses: int

    def __str__(self) -> str:
        return f"{self.wins}-{self.draws}-{self.losses}"

    @property
    def share(self) -> float:
        """Returns the share of the points that the player scored, a draw being half a point."""
        return (self.wins + self.draws / 2) / (self.wins + self.draws + self.losses)


@dataclass(frozen=True)
class Row:
    """One player's line of the leaderboard, for one game, board size and clock."""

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
    """The player's results against each row of this size and clock, in order. It is None where they did not play."""
    game: str = DEFAULT_GAME
    increment_ms: int = 0


def rate(games: Iterable[Game]) -> list[Row]:
    """Returns the leaderboard, best first by mu - 3 sigma. Each game, board size and clock is rated on its own."""
    pools: dict[tuple[str, int, int, int], list[Game]] = defaultdict(list)
    for game in games:
        if _identity(game, 0) != _identity(game, 1):
            pools[game.game, game.size, game.clock_ms, game.increment_ms].append(game)
    return [row for _, pool in sorted(pools.items()) for row in _rows(pool)]


def _rows(games: list[Game]) -> list[Row]:
    ratings = _ratings(games)
    ranking = sorted(ratings, key=lambda player: (3 * ratings[player].sigma - ratings[player].mu, player))
    meetings: dict[_Identity, dict[_Identity, list[_PlayedGame]]] = {player: defaultdict(list) for player in ranking}
    for game in games:
        for colour in (0, 1):
            meetings[_identity(game, colour)][_identity(game, 1 - colour)].append(_PlayedGame(game, colour))
    rows = []
    for player in ranking:
        name, version = player
        by_opponent = meetings[player]
        played = list(chain.from_iterable(by_opponent.values()))
        reasons = sorted({each.game.reason for each in played})
        row = Row(
            name,
            version,
            mu=ratings[player].mu,
            sigma=ratings[player].sigma,
            games=len(played),
            **vars(_results(played)),
            size=games[0].size,
            clock_ms=games[0].clock_ms,
            yardstick=load_game(games[0].game).is_yardstick(name),
            ms_per_game=sum(game.side(colour).micros for game, colour in played) / len(played) / 1000,
            colours={
                "black": _results(each for each in played if each.colour == 0),
                "white": _results(each for each in played if each.colour == 1),
            },
            reasons={reason: _results(each for each in played if each.game.reason == reason) for reason in reasons},
            against=[_results(by_opponent[other]) if other in by_opponent else None for other in ranking],
            game=games[0].game,
            increment_ms=games[0].increment_ms,
        )
        rows.append(row)
    return rows


def _ratings(games: list[Game]) -> dict[_Identity, trueskill.Rating]:
    # TrueSkill depends on the order of games. Sorting and then a fixed shuffle makes it a function of their set,
    # and keeps one pairing's games from all coming first.
    results = sorted((_identity(game, 0), _identity(game, 1), game.winner) for game in games)
    random.Random(0).shuffle(results)
    ratings: dict[_Identity, trueskill.Rating] = defaultdict(TRUESKILL.create_rating)
    for black, white, winner in results:
        first, second = (white, black) if winner == "white" else (black, white)
        drawn = winner == "draw"
        ratings[first], ratings[second] = trueskill.rate_1vs1(ratings[first], ratings[second], drawn, env=TRUESKILL)
    return ratings


def _identity(game: Game, colour: int) -> _Identity:
    return game.side(colour).name, game.side(colour).version


def _results(played: Iterable[_PlayedGame]) -> Results:
    wins = draws = losses = 0
    for game, colour in played:
        if game.winner == "draw":
            draws += 1
        elif game.winner == ("black", "white")[colour]:
            wins += 1
        else:
            losses += 1
    return Results(wins, draws, losses)
