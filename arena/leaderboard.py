"""TrueSkill ratings from stored games."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

import trueskill
from rich import box
from rich.console import Group
from rich.table import Table

from arena.games import Game
from evolve.terminal import plain

# Programs do not change between games, so their skill does not drift: tau is 0.
TRUESKILL = trueskill.TrueSkill(tau=0, draw_probability=0.03)

_Identity = tuple[str, str]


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


def rate(games: Iterable[Game]) -> list[Row]:
    """Best first by mu - 3 sigma. Each board size and clock is rated on its own."""
    pools: dict[tuple[int, int], list[Game]] = defaultdict(list)
    for game in games:
        pools[game.size, game.clock_ms].append(game)
    return [row for (size, clock_ms), pool in sorted(pools.items()) for row in _rate_pool(pool, size, clock_ms)]


def _rate_pool(games: list[Game], size: int, clock_ms: int) -> list[Row]:
    # TrueSkill depends on the order of games. Sorting and then a fixed shuffle makes it a function of their set,
    # and keeps one pairing's games from all coming first.
    results = sorted(((g.black.name, g.black.version), (g.white.name, g.white.version), g.winner) for g in games)
    random.Random(0).shuffle(results)
    ratings: dict[_Identity, trueskill.Rating] = defaultdict(TRUESKILL.create_rating)
    records: dict[_Identity, Counter[str]] = defaultdict(Counter)
    for black, white, winner in results:
        if black == white:
            continue
        first, second = (white, black) if winner == "white" else (black, white)
        drawn = winner == "draw"
        ratings[first], ratings[second] = trueskill.rate_1vs1(ratings[first], ratings[second], drawn, env=TRUESKILL)
        records[first]["draws" if drawn else "wins"] += 1
        records[second]["draws" if drawn else "losses"] += 1
    rows = [
        Row(*who, ratings[who].mu, ratings[who].sigma, r.total(), r["wins"], r["draws"], r["losses"], size, clock_ms)
        for who, r in records.items()
    ]
    return sorted(rows, key=lambda row: (3 * row.sigma - row.mu, row.name))


def tables(rows: Iterable[Row]) -> Group:
    """For the terminal."""
    found = []
    for (size, clock_ms), pool in groupby(rows, key=lambda row: (row.size, row.clock_ms)):
        table = Table(title=f"TrueSkill on {size}x{size}, {clock_ms} ms a game", box=box.SIMPLE_HEAD)
        table.add_column("#", justify="right")
        table.add_column("player", overflow="fold")
        for heading in ("mu", "sigma", "games", "won", "drawn", "lost"):
            table.add_column(heading, justify="right")
        for rank, row in enumerate(pool, 1):
            name = plain(row.name) + plain(f" {row.version}", "dim")
            counts = map(str, (row.games, row.wins, row.draws, row.losses))
            table.add_row(str(rank), name, f"{row.mu:.1f}", f"{row.sigma:.2f}", *counts)
        found.append(table)
    return Group(*found)
