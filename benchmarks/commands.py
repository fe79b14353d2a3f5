"""The subcommands of `evolve-bench`."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click
from rich import box
from rich.table import Table

from benchmarks import suite
from benchmarks.ale import private
from evolve.api import TerminalObserver
from evolve.ui import base_url_option, json_option, out, plain, sandbox_option, set_option, settings_from, show_json


@click.group(name="evolve-bench", context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="othello-arena")
def cli() -> None:
    """Circle packing, ALE-Bench and GPU kernels. For one task at full length, use `evolve run`."""


@cli.command()
@click.argument("tasks", nargs=-1)
@click.option("--out", "folder", type=Path, help="The folder for its runs.  [default: runs/bench-DATE-TIME]")
@click.option(
    "--minutes",
    type=click.FloatRange(0, 1e9, min_open=True),
    default=suite.MINUTES,
    show_default=True,
    help="The time for searching, divided among the tasks.",
)
@click.option("--model", multiple=True, metavar="NAME", help="As for `evolve run`.")
@base_url_option
@sandbox_option
@set_option
@json_option
def run(
    tasks: tuple[str, ...],
    folder: Path | None,
    minutes: float,
    model: tuple[str, ...],
    base_url: str | None,
    sandbox: str | None,
    assignments: tuple[str, ...],
    as_json: bool,
) -> None:
    """Evolve each of TASKS briefly, and close with one table. Exits with 1 if none could run.

    By default they are packing, ale:ahc039 and trimul.
    """
    names = " ".join(tasks).replace(",", " ").split() or suite.TASKS
    settings = settings_from(assignments, sandbox=sandbox, model=model, base_url=base_url)
    rows = suite.run(names, folder, minutes=minutes, settings=settings, observer=TerminalObserver())
    cells = [(f"{r.task}\n({r.unit})", r.start, r.evolved, _describe_gain(r), r.best_known, r.judged) for r in rows]
    if as_json:
        show_json(rows)
    else:
        _show_table(("Task", "Start", "Evolved", "Gain (95%)", "Best known", "How it was judged"), cells)
    sys.exit(not any(row.run for row in rows))


@cli.command(name="private")
@click.argument("task")
@click.argument("program")
@click.argument("references", nargs=-1)
@sandbox_option
@set_option
@json_option
def evaluate_privately(
    task: str,
    program: str,
    references: tuple[str, ...],
    sandbox: str | None,
    assignments: tuple[str, ...],
    as_json: bool,
) -> None:
    """Judge PROGRAM on the private cases of an ALE problem.

    PROGRAM and any REFERENCES are each a file, RUN, RUN@ID, or `default` for the start. Rank and performance need
    the official judge.
    """
    settings = settings_from(assignments, sandbox=sandbox)
    entries = private.evaluate(task, [program, *references], settings=settings, observer=TerminalObserver())
    headings = ("Program", "Score", "Rank", "Performance", "The first's lead (95%)", "Verdict")
    cells = [(e.program, e.score, e.rank, e.performance, e.lead, e.message) for e in entries]
    if as_json:
        show_json(entries)
    else:
        _show_table(headings, cells)


def _describe_gain(row: suite.Row) -> str:
    if row.gain:
        return row.gain.describe("%", 2)
    return "none was confirmed" if row.start is not None and row.start == row.evolved else ""


def _show_table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Text wraps to fit the terminal, and a number stays on one line."""
    table = Table(*headings, box=box.SIMPLE_HEAD, pad_edge=False, leading=1)
    for index, column in enumerate(table.columns):
        column.overflow = "fold"
        column.no_wrap = any(isinstance(row[index], int | float) for row in rows)
    for row in rows:
        table.add_row(*(plain(_format_cell(cell)) for cell in row))
    out.print(table)


def _format_cell(cell: object) -> str:
    if isinstance(cell, float):
        if abs(cell) < 10:
            return f"{cell:.6f}"
        return f"{cell:,.1f}" if abs(cell) < 100_000 else f"{cell:,.0f}"
    return "-" if cell in (None, "") else str(cell)
