"""Shows a leaderboard in the terminal, or as HTML, Markdown, CSV or JSON. Players' names are escaped in each."""

import dataclasses
import json
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from rich import box
from rich.console import Group
from rich.table import Column, Table

from arena.play.registry import load_game
from arena.rating.leaderboard import Results, Row
from arena.rules.values import FORFEITS
from evolve.api import Picture, asset, page, render
from evolve.ui import csv_table, markdown_line, markdown_text, out, plain

NO_GAMES = "There are no games to rate."

_LEGEND = "The order is by mu - 3 sigma. Results read won-drawn-lost. A star marks a yardstick of fixed strength."
_SHORT_NAMES = {"none_empty": "full board", "two_passes": "no moves", "time_limit": "time", "illegal_limit": "forfeit"}
_NO_RESULTS = Results(0, 0, 0)


class _TextTable(NamedTuple):
    """A table of strings, whose first two columns are the rank and the player."""

    title: str
    headings: list[str]
    lines: list[list[str]]


def tables(rows: Sequence[Row], *, brief: bool = False) -> Group:
    """Returns the leaderboard's tables for the terminal, or only the ratings if `brief` is true."""
    shown = []
    for pool in _pools(rows):
        ratings, *details = _text_tables(pool)
        shown.append(ratings)
        if not brief:
            shown += details
    parts = [_terminal_table(table, columns) for table in shown for columns in _column_groups(table, out.width)]
    return Group(*parts, plain(_LEGEND if rows else NO_GAMES, "dim"), *map(plain, notes(rows)))


def notes(rows: Sequence[Row]) -> list[str]:
    """Returns sentences on the games that were left out as repeats, and on why players forfeited."""
    found = [f"{row.name} forfeited: {row.forfeit[:300]}" for row in rows if row.forfeit]
    if repeats := sum(row.repeats for row in rows) // 2:
        found.append(
            f"Identical games count once, so {repeats:,} left out repeat another move for move."
            " To get new ones, give the match another --seed, or more --games."
        )
    return found


def _terminal_table(table: _TextTable, indices: list[int]) -> Table:
    columns = [Column(table.headings[index], justify="right", no_wrap=True) for index in indices]
    columns[1] = Column("player", overflow="fold")
    drawn = Table(*columns, title=table.title, box=box.SIMPLE_HEAD, collapse_padding=True)
    for line in table.lines:
        drawn.add_row(*(plain(line[index]) for index in indices))
    return drawn


def pictures(rows: Sequence[Row]) -> Iterator[Picture]:
    """Yields a picture of the leaderboard for each board size and clock."""
    for pool in _pools(rows):
        low = min(row.mu - 2 * row.sigma for row in pool)
        high = max(row.mu + 2 * row.sigma for row in pool)
        ratings, records, _ = _text_tables(pool)
        details = {"records": records, "notes": notes(pool)}
        html = render("arena.rating", "leaderboard", rows=pool, low=low, span=high - low, **details)
        caption = f"{ratings.title}, with two sigmas to each side. {_LEGEND}"
        yield Picture("Leaderboard", html, caption, asset("arena.rating", "leaderboard.css"), wide=True)


def _html(rows: Sequence[Row]) -> str:
    games = f"{sum(row.games for row in rows) // 2:,} games" if rows else NO_GAMES
    return page(
        " and ".join(dict.fromkeys(load_game(row.game).title for row in rows)) or "Leaderboard", games, pictures(rows)
    )


def _markdown(rows: Sequence[Row]) -> str:
    parts = []
    for pool in _pools(rows):
        for title, headings, lines in _text_tables(pool):
            rule = "|--:|:--|" + "--:|" * (len(headings) - 2)
            parts += [f"### {title}", "\n".join([markdown_line(headings), rule, *map(markdown_line, lines)])]
    remarks = map(markdown_text, notes(rows))
    return "\n\n".join([*parts, _LEGEND if rows else NO_GAMES, *remarks]) + "\n"


def _csv(rows: Sequence[Row]) -> str:
    """Returns one flat table with a column for each count, since a spreadsheet would take 3-1-20 for a date."""
    lines = []
    for pool in _pools(rows):
        for row in pool:
            line = {key: value for key, value in vars(row).items() if not isinstance(value, dict | list)}
            parts = row.colours | {reason: row.reasons.get(reason, _NO_RESULTS) for reason in _endings(row)}
            line |= {f"{part}_{key}": count for part, results in parts.items() for key, count in vars(results).items()}
            for opponent_rank, results in enumerate(row.against, 1):
                line[f"share_against_{opponent_rank}"] = results.share if results else ""
            lines.append({"rank": row.rank, **line})
    return csv_table(lines)


def _json(rows: Sequence[Row]) -> str:
    return json.dumps(list(map(dataclasses.asdict, rows)), indent=2) + "\n"


FORMATS: dict[str, Callable[[Sequence[Row]], str]] = {"html": _html, "markdown": _markdown, "csv": _csv, "json": _json}
SUFFIXES = {".html": "html", ".md": "markdown", ".csv": "csv", ".json": "json"}


def _pools(rows: Sequence[Row]) -> list[list[Row]]:
    """Splits the rows into pools, one for each game, board size and clock."""
    return [
        list(pool) for _, pool in groupby(rows, key=lambda row: (row.game, row.size, row.clock_ms, row.increment_ms))
    ]


def _endings(row: Row) -> list[str]:
    return [*load_game(row.game).endings, *FORFEITS]


def _column_groups(table: _TextTable, width: int) -> Iterator[list[int]]:
    """Yields the columns' indices in groups that fit in `width`. Each group starts with the rank and the player."""
    widths = [2 + max(map(len, column)) for column in zip(table.headings, *table.lines, strict=True)]
    widths[1] = min(widths[1], width // 3)
    group = [0, 1, 2]
    for index in range(3, len(widths)):
        if 2 + sum(widths[each] for each in [*group, index]) > width:
            yield group
            group = [0, 1]
        group.append(index)
    yield group


def _text_tables(pool: list[Row]) -> list[_TextTable]:
    """Returns a pool's three tables: the ratings, the results by colour and by ending, and the cross table."""
    reasons = [reason for reason in _endings(pool[0]) if any(reason in row.reasons for row in pool)]

    def table(title: str, headings: list[str], values: Callable[[Row], list[object]]) -> _TextTable:
        lines = []
        for row in pool:
            name = f"{row.name} *" if row.yardstick else row.name
            lines.append([str(row.rank), name, *map(str, values(row))])
        return _TextTable(title, ["#", "player", *headings], lines)

    def rating(row: Row) -> list[object]:
        return [row.version, f"{row.mu:.1f}", f"{row.sigma:.2f}", row.games, Results(row.wins, row.draws, row.losses)]

    def record(row: Row) -> list[object]:
        return [*row.colours.values(), *(row.reasons.get(reason, "") for reason in reasons), f"{row.ms_per_game:,.1f}"]

    def head_to_head(row: Row) -> list[object]:
        return [results or "" for results in row.against]

    first, game = pool[0], load_game(pool[0].game)
    board = f"on {first.size}x{first.size}" if len(game.sizes) > 1 else f"at {game.title}"
    title = f"TrueSkill {board}, {first.clock_ms} ms a game"
    title += f" and {first.increment_ms} ms a move" if first.increment_ms else ""
    endings = [_SHORT_NAMES.get(reason, reason.replace("_", " ")) for reason in reasons]
    return [
        table(title, ["version", "mu", "sigma", "games", "results"], rating),
        table("By colour and by ending", ["black", "white", *endings, "ms a game"], record),
        table("Cross table", [str(row.rank) for row in pool], head_to_head),
    ]
