"""A leaderboard for the terminal, and as text in each format. Names stay text in all of them."""

import dataclasses
import json
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from rich import box
from rich.console import Group
from rich.table import Column, Table

from arena.rating.leaderboard import Results, Row
from evolve.api import Picture, asset, page, render
from evolve.ui import csv_table, markdown_line, out, plain

NO_GAMES = "There are no games to rate."

_KEY = "The order is by mu - 3 sigma. Results read won-drawn-lost. A star marks a yardstick of fixed strength."
_ENDINGS = {"none_empty": "full board", "two_passes": "no moves", "time_limit": "time", "illegal_limit": "illegal"}
_NONE = Results(0, 0, 0)


class _Sheet(NamedTuple):
    """Each line begins with a rank and a player."""

    title: str
    headings: list[str]
    lines: list[list[str]]


def tables(rows: Sequence[Row], *, brief: bool = False) -> Group:
    """`brief`: only the ratings."""
    found = []
    for sheet in (sheet for pool in _pools(rows) for sheet in _sheets(pool)[: 1 if brief else None]):
        for block in _blocks(sheet, out.width):
            columns = [Column(sheet.headings[at], justify="right", no_wrap=True) for at in block]
            columns[1] = Column("player", overflow="fold")
            found.append(table := Table(*columns, title=sheet.title, box=box.SIMPLE_HEAD, collapse_padding=True))
            for line in sheet.lines:
                table.add_row(*(plain(line[at]) for at in block))
    return Group(*found, plain(_KEY if rows else NO_GAMES, "dim"))


def pictures(rows: Sequence[Row]) -> Iterator[Picture]:
    for pool in _pools(rows):
        low, high = min(row.mu - 2 * row.sigma for row in pool), max(row.mu + 2 * row.sigma for row in pool)
        ratings, records, _ = _sheets(pool)
        html = render("arena", "leaderboard", rows=pool, low=low, span=high - low, records=records)
        caption = f"{ratings.title}, with two sigmas to each side. {_KEY}"
        yield Picture("Leaderboard", html, caption, asset("arena", "othello.css"), wide=True)


def _html(rows: Sequence[Row]) -> str:
    games = f"{sum(row.games for row in rows) // 2:,} games" if rows else NO_GAMES
    return page("Othello", games, pictures(rows))


def _markdown(rows: Sequence[Row]) -> str:
    parts = []
    for title, headings, lines in (sheet for pool in _pools(rows) for sheet in _sheets(pool)):
        rule = "|--:|:--|" + "--:|" * (len(headings) - 2)
        parts += [f"### {title}", "\n".join([markdown_line(headings), rule, *map(markdown_line, lines)])]
    return "\n\n".join([*parts, _KEY if rows else NO_GAMES]) + "\n"


def _csv(rows: Sequence[Row]) -> str:
    """One flat table of numbers, since a spreadsheet would take 3-1-20 for a date."""
    lines = []
    for pool in _pools(rows):
        for rank, row in enumerate(pool, 1):
            line = {key: value for key, value in vars(row).items() if not isinstance(value, dict | list)}
            parts = row.colours | {reason: row.reasons.get(reason, _NONE) for reason in _ENDINGS}
            line |= {f"{part}_{key}": count for part, results in parts.items() for key, count in vars(results).items()}
            shares = {f"share_against_{n}": met.share if met else "" for n, met in enumerate(row.against, 1)}
            lines.append({"rank": rank, **line, **shares})
    return csv_table(lines)


def _json(rows: Sequence[Row]) -> str:
    return json.dumps(list(map(dataclasses.asdict, rows)), indent=2) + "\n"


FORMATS: dict[str, Callable[[Sequence[Row]], str]] = {"html": _html, "markdown": _markdown, "csv": _csv, "json": _json}
SUFFIXES = {".html": "html", ".md": "markdown", ".csv": "csv", ".json": "json"}


def _pools(rows: Sequence[Row]) -> list[list[Row]]:
    return [list(pool) for _, pool in groupby(rows, key=lambda row: (row.size, row.clock_ms))]


def _blocks(sheet: _Sheet, width: int) -> Iterator[list[int]]:
    """The columns in groups that fit, each with the rank and the player."""
    widths = [2 + max(map(len, column)) for column in zip(sheet.headings, *sheet.lines, strict=True)]
    widths[1], block = min(widths[1], width // 3), [0, 1, 2]
    for at in range(3, len(widths)):
        if 2 + sum(widths[each] for each in [*block, at]) > width:
            yield block
            block = [0, 1]
        block.append(at)
    yield block


def _sheets(pool: list[Row]) -> list[_Sheet]:
    def sheet(title: str, headings: list[str], cells: Callable[[Row], list[object]]) -> _Sheet:
        lines = [[str(n), row.name + " *" * row.yardstick, *map(str, cells(row))] for n, row in enumerate(pool, 1)]
        return _Sheet(title, ["#", "player", *headings], lines)

    reasons = [reason for reason in _ENDINGS if any(reason in row.reasons for row in pool)]
    return [
        sheet(
            f"TrueSkill on {pool[0].size}x{pool[0].size}, {pool[0].clock_ms} ms a game",
            ["version", "mu", "sigma", "games", "results"],
            lambda r: [r.version, f"{r.mu:.1f}", f"{r.sigma:.2f}", r.games, Results(r.wins, r.draws, r.losses)],
        ),
        sheet(
            "By colour and by ending",
            ["black", "white", *(_ENDINGS[reason] for reason in reasons), "ms a game"],
            lambda r: [*r.colours.values(), *(r.reasons.get(each, "") for each in reasons), f"{r.ms_per_game:,.1f}"],
        ),
        sheet("Cross table", [str(n + 1) for n in range(len(pool))], lambda r: [met or "" for met in r.against]),
    ]
