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

_LEGEND = "Means over seeds, with 95% t intervals. Differences are from the first arm, paired by seed."


def for_terminal(summary: Summary) -> Group:
    """Returns a table of the ratings above a table of the costs, which would not fit side by side."""
    headings, *lines = _cells(summary)
    tables = []
    first_cost = headings.index("seconds")
    for part in (slice(1, first_cost), slice(first_cost, None)):
        figures = (Column(heading, justify="right", no_wrap=True) for heading in headings[part])
        table = Table(Column("arm", overflow="fold"), *figures, box=box.SIMPLE_HEAD)
        for line in lines:
            table.add_row(*map(plain, [line[0], *line[part]]))
        tables.append(table)
    return Group(*tables, *(plain(note, "dim") for note in _notes(summary)))


def write(summary: Summary, folder: Path) -> None:
    headings, *lines = _cells(summary)
    table = "\n".join([markdown_line(headings), "|:--|" + "--:|" * (len(headings) - 1), *map(markdown_line, lines)])
    write_atomically(folder / "table.md", "\n\n".join([table, *map(markdown_text, _notes(summary))]) + "\n")
    write_atomically(folder / "table.csv", csv_table([_flat(row) for row in summary.arms]))


def _notes(summary: Summary) -> list[str]:
    return [f"The rating is the {summary.label}. {_LEGEND}", *summary.notes]


def _flat(row: Row) -> dict[str, object]:
    line: dict[str, object] = {}
    for key, value in vars(row).items():
        if key in ("rating", "difference"):
            line |= {f"{key}_{part}": getattr(value, part, None) for part in ("mean", "low", "high")}
        elif not isinstance(value, dict | list):
            line[key] = value
    return line


def _cells(summary: Summary) -> list[list[str]]:
    """Returns the headings, and then a line for each arm."""
    places = _places(summary)
    costs = ["seconds", "candidates"]
    if any(row.tokens for row in summary.arms):
        costs.append("tokens")
    lines = [["arm", "runs", "rating", "difference", "separates", *costs]]
    for row in summary.arms:
        verdict = ""
        if row.difference and row.difference.low is not None:
            verdict = "yes" if row.separates else "no"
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
    """Returns the decimals needed to show three digits of the ratings' range, or of the rating if all are equal."""
    ratings = [rating for row in summary.arms for rating in row.ratings.values()] or [0]
    low, high = min(ratings), max(ratings)
    span = (abs(low) or 1) if math.isclose(low, high) else high - low
    return min(max(2 - math.floor(math.log10(span)), 0), 12)
