"""TrueSkill ratings and records from stored games."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from arena.play.records import Game
from arena.play.registry import DEFAULT_GAME, load_game
from arena.rating.skills import converged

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
    rank: int = 0
    """From 1. Players with equal ratings share one."""
    repeats: int = 0
    """How many more of the player's games repeat one of these move for move. They are not counted."""
    forfeit: str = ""
    """What the player did in the commonest of its forfeits."""


def rate(games: Iterable[Game]) -> list[Row]:
    """Returns the leaderboard, best first by mu - 3 sigma. Each game, board size and clock is rated on its own."""
    pools: dict[tuple[str, int, int, int], list[Game]] = defaultdict(list)
    for game in games:
        if _identity(game, 0) != _identity(game, 1):
            pools[game.game, game.size, game.clock_ms, game.increment_ms].append(game)
    return [row for _, pool in sorted(pools.items()) for row in _rows(pool)]


def _rows(stored: list[Game]) -> list[Row]:
    games, repeats = _distinct(stored)
    ratings = _ratings(games)
    merits = {player: round(mu - 3 * sigma, 6) for player, (mu, sigma) in ratings.items()}
    ranking = sorted(ratings, key=lambda player: (-merits[player], player))
    ranks = {merits[player]: rank for rank, player in reversed(list(enumerate(ranking, 1)))}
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
        forfeits = Counter(sorted(game.side(colour).detail for game, colour in played if game.forfeited_by(colour)))
        row = Row(
            name,
            version,
            mu=ratings[player][0],
            sigma=ratings[player][1],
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
            rank=ranks[merits[player]],
            repeats=repeats[player],
            forfeit=max(forfeits, key=forfeits.__getitem__, default=""),
        )
        rows.append(row)
    return rows


def _distinct(games: list[Game]) -> tuple[list[Game], Counter[_Identity]]:
    """Keeps one of the games that have the same players, moves and result. Also counts each player's others."""
    copies = defaultdict(list)
    for index, game in enumerate(games):
        moves = game.moves or index  # without its moves, a game cannot be known for a repeat
        copies[_identity(game, 0), _identity(game, 1), moves, game.winner, game.reason].append(game)
    repeats = Counter[_Identity]()
    for (black, white, *_), same in copies.items():
        if len(same) > 1:
            repeats.update({black: len(same) - 1, white: len(same) - 1})
            same.sort(key=repr)  # their times differ, and the order of the games must not matter
    return [same[0] for same in copies.values()], repeats


def _ratings(games: list[Game]) -> dict[_Identity, tuple[float, float]]:
    outcomes = Counter(
        (_identity(game, game.winner == "white"), _identity(game, game.winner != "white"), game.winner == "draw")
        for game in games
    )
    return converged(outcomes, load_game(games[0].game).draw_probability)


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
