"""A study's table, for the terminal and as files."""

import math
from pathlib import Path

from rich import box
from rich.console import Group
from rich.table import Column, Table

from evolve.study.summary import Estimate, Row, Summary
from evolve.system.files import write_atomically
from evolve.ui.tables import csv_table, markdown_line, markdown_text
from evolve.ui.terminal import plain

_KEY = "Means over seeds, with 95% t intervals. Differences are from the first arm, paired by seed."


def for_terminal(summary: Summary) -> Group:
    """The ratings, and below them the costs: side by side they would not fit."""
    headings, *lines = _cells(summary)
    found, costs = [], headings.index("seconds")
    for part in (slice(1, costs), slice(costs, None)):
        figures = (Column(heading, justify="right", no_wrap=True) for heading in headings[part])
        found.append(table := Table(Column("arm", overflow="fold"), *figures, box=box.SIMPLE_HEAD))
        for line in lines:
            table.add_row(*map(plain, [line[0], *line[part]]))
    return Group(*found, *(plain(note, "dim") for note in _notes(summary)))


def write(summary: Summary, folder: Path) -> None:
    headings, *lines = _cells(summary)
    table = "\n".join([markdown_line(headings), "|:--|" + "--:|" * (len(headings) - 1), *map(markdown_line, lines)])
    write_atomically(folder / "table.md", "\n\n".join([table, *map(markdown_text, _notes(summary))]) + "\n")
    write_atomically(folder / "table.csv", csv_table([_flat(row) for row in summary.arms]))


def _notes(summary: Summary) -> list[str]:
    return [f"The rating is the {summary.label}. {_KEY}", *summary.notes]


def _flat(row: Row) -> dict[str, object]:
    line: dict[str, object] = {}
    for key, value in vars(row).items():
        if key in ("rating", "difference"):
            line |= {f"{key}_{part}": getattr(value, part, None) for part in ("mean", "low", "high")}
        elif not isinstance(value, dict | list):
            line[key] = value
    return line


def _cells(summary: Summary) -> list[list[str]]:
    """The headings, and then a line for each arm."""
    places = _places(summary)
    costs = ["seconds", "candidates", *["tokens"] * any(row.tokens for row in summary.arms)]
    lines = [["arm", "runs", "rating", "difference", "separates", *costs]]
    for row in summary.arms:
        verdict = "" if not row.difference or row.difference.low is None else "yes" if row.separates else "no"
        figures = [_interval(row.rating, f".{places}f"), _interval(row.difference, f"+z.{places}f"), verdict]
        spent = [f"{getattr(row, cost):,.0f}" if row.runs else "" for cost in costs]
        lines.append([row.marked, str(row.runs), *figures, *spent])
    return lines


def _interval(figure: Estimate | None, form: str) -> str:
    if not figure:
        return ""
    spread = "" if figure.high is None else f" ± {figure.high - figure.mean:{form.lstrip('+')}}"
    return f"{figure.mean:{form}}{spread}"


def _places(summary: Summary) -> int:
    """Enough decimals for three digits of the range of the ratings, unless that is only rounding."""
    ratings = [rating for row in summary.arms for rating in row.ratings.values()] or [0]
    low, high = min(ratings), max(ratings)
    span = (abs(low) or 1) if math.isclose(low, high) else high - low
    return min(max(2 - math.floor(math.log10(span)), 0), 12)
