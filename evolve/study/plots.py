"""Draws a study's plots: the final ratings, and ratings against what was spent."""

import math
import textwrap
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from evolve.study.summary import Row, Summary
from evolve.ui.terminal import harmless

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_COSTS = {"seconds": "seconds of wall time", "candidates": "candidates", "tokens": "tokens"}
_ARM = "#0072b2"
_BASELINE = "#555555"
_OTHERS = "#cccccc"
_SEPARATING = "#d55e00"
_STYLE = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.axisbelow": True,
    "grid.color": "#eeeeee",
}
_WIDTH = 8
_DPI = 110
_PANELS_ACROSS = {1: 1, 2: 2, 3: 3, 4: 2, 5: 3, 6: 3, 9: 3}
"""The number of columns for each number of panels. Any other number gets four."""


def write(summary: Summary, folder: Path) -> None:
    """Writes the plots into a folder, and deletes any that would now be empty."""
    import matplotlib

    rows = [row for row in summary.arms if row.runs]
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph")  # a name in a script that the font lacks
        _save(final_ratings(summary, rows) if rows else None, folder / "final.png")
        for cost in _COSTS:
            measured = [row for row in rows if getattr(row, cost)]
            _save(progress(summary, measured, cost) if measured else None, folder / f"{cost}.png")


def final_ratings(summary: Summary, rows: list[Row]) -> "Figure":
    key = "Bars: the mean and its 95% t interval. Dots: seeds. Orange: separates from the first arm, paired by seed."
    figure = _figure(summary, "final rating", key, 0.9 + 0.36 * len(rows))
    axes = figure.subplots()
    for place, row in enumerate(rows):
        assert row.rating
        baseline = row is summary.arms[0]
        colour = _SEPARATING if row.separates else _ARM
        if baseline:
            colour = _BASELINE
        axes.plot(list(row.ratings.values()), [place + 0.24] * row.runs, "o", color=colour, ms=3.5, alpha=0.45, mew=0)
        spread = None if row.rating.high is None else row.rating.high - row.rating.mean
        axes.errorbar(row.rating.mean, place, xerr=spread, fmt="D", color=colour, ms=5, lw=2)
        if baseline:
            axes.axvline(row.rating.mean, color=colour, lw=0.8, ls=":")
    axes.set_yticks(range(len(rows)), [_name(row, 40) for row in rows])
    axes.set(xlabel=summary.label, ylim=(len(rows) - 0.4, -0.6))
    axes.grid(axis="x")
    return figure


def progress(summary: Summary, rows: list[Row], cost: str) -> "Figure":
    """Plots the rating against a cost. Each arm gets a panel, since more than two bands would hide each other."""
    baseline = rows[0] if rows[0] is summary.arms[0] and len(rows) > 1 else None
    shown = rows[1:] if baseline else rows
    across = _PANELS_ACROSS.get(len(shown), 4)
    down = math.ceil(len(shown) / across)
    key = "The best program so far: the mean over seeds, and its 95% t interval. Faint: the other arms."
    if baseline:
        key += f" Dashed: {_name(baseline, 40)}."
    figure = _figure(summary, f"rating against {_COSTS[cost]}", key, 0.8 + 2.1 * down)
    panels = figure.subplots(down, across, sharex=True, sharey=True, squeeze=False).ravel()
    for axes, row in zip(panels, shown, strict=False):
        for other in shown:
            axes.plot(*_line(other, cost), color=_OTHERS, lw=0.7)
        if baseline:
            _band(axes, baseline, cost, _BASELINE, "--")
        _band(axes, row, cost, _ARM, ".-")
        axes.set_title(_name(row, 100 // across))
        axes.grid()
    for axes in panels[len(shown) :]:
        axes.remove()
    for axes in panels[max(len(shown) - across, 0) : len(shown)]:
        axes.set_xlabel(_COSTS[cost])
        axes.tick_params(labelbottom=True)
        axes.xaxis.set_major_formatter(lambda value, _: _count(value))
    figure.supylabel(summary.label, fontsize=9)
    return figure


def _figure(summary: Summary, title: str, key: str, height: float) -> "Figure":
    from matplotlib.figure import Figure

    lines = [line for note in (key, *summary.notes) for line in textwrap.wrap(note, 130)]
    figure = Figure((_WIDTH, height + 0.16 * len(lines)), layout="constrained")
    simulated = ", with a simulated model" if any(row.stand_in for row in summary.arms) else ""
    figure.suptitle(f"{harmless(summary.study)}: {title}{simulated}", fontweight="bold", fontsize=11)
    figure.supxlabel("\n".join(lines), fontsize=8, color=_BASELINE, x=0.01, ha="left")
    return figure


def _band(axes: "Axes", row: Row, cost: str, colour: str, style: str) -> None:
    spent, means = _line(row, cost)
    axes.plot(spent, means, style, color=colour, lw=1.5)
    if row.runs > 1:
        lows, highs = ([getattr(point.rating, edge) for point in row.curve] for edge in ("low", "high"))
        axes.fill_between(spent, lows, highs, color=colour, alpha=0.16, lw=0)


def _line(row: Row, cost: str) -> tuple[list[float], list[float]]:
    return [getattr(point, cost) for point in row.curve], [point.rating.mean for point in row.curve]


def _name(row: Row, width: int) -> str:
    return textwrap.fill(harmless(row.marked), width, max_lines=3, placeholder="… †" if row.stand_in else "…")


def _count(value: float) -> str:
    if value >= 1e6:
        return f"{value / 1e6:g}M"
    if value >= 1e4:
        return f"{value / 1e3:g}k"
    return f"{value:g}"


def _save(figure: "Figure | None", path: Path) -> None:
    if figure:
        draft = path.with_name(f".{path.name}")
        figure.savefig(draft, dpi=_DPI)
        draft.replace(path)
    else:
        path.unlink(missing_ok=True)
