"""The subcommands that begin a task of one's own, look into a run, and steer it."""

import shlex
import sys
from typing import Any

import click
from rich.table import Column, Table

from evolve import api
from evolve.ui.progress import TerminalObserver, format_score
from evolve.ui.tables import csv_table
from evolve.ui.terminal import json_option, out, plain, ray_option, sandbox_option, show, show_json


@click.command()
@click.argument("folder")
@json_option
def new(folder: str, as_json: bool) -> None:
    """Write a small task into FOLDER, to run as it stands and then make your own."""
    path = api.new_task(folder)
    if as_json:
        show_json({"task": str(path)})
    else:
        show(f"The task is in {path}. To run it: evolve run {shlex.quote(str(path))}")


@click.command(name="list")
@click.argument("folder", metavar="RUN")
@click.option("--top", type=click.IntRange(1), metavar="N", help="Only the N best.")
@click.option("--format", "form", type=click.Choice(["table", "csv"]), default="table", show_default=True)
@json_option
def list_programs(folder: str, top: int | None, form: str, as_json: bool) -> None:
    """List a run's programs, best first."""
    rows = api.list_programs(folder, top=top)
    if as_json:
        show_json(rows)
    elif form == "csv":
        sys.stdout.write(csv_table([_flat(row) for row in rows]))
    else:
        wide = (Column(name, no_wrap=True, ratio=1) for name in ("change", "result"))
        table = Table("id", "parent", "score", "origin", *wide, box=None, pad_edge=False, expand=True)
        for row in rows:
            score = row["status"] if row["score"] is None else format_score(row["score"]) + " front" * row["on_front"]
            texts = (" ".join(row[key].split())[:200] for key in ("reasoning", "message"))
            table.add_row(*map(plain, (str(row["id"]), str(row["parent"] or ""), score, row["origin"], *texts)))
        out.print(table)


@click.command()
@click.argument("folder", metavar="RUN")
@click.argument("text")
@json_option
def hint(folder: str, text: str, as_json: bool) -> None:
    """Tell a run's models something, live or stopped. The last five hints count, and an empty TEXT ends them all."""
    api.hint(folder, text, observer=TerminalObserver())
    if as_json:
        show_json({"hint": text.strip()})
    else:
        show("The next prompts will have the hint." if text.strip() else "The next prompts will have no hint.")


@click.command()
@click.argument("folder", metavar="RUN")
@click.argument("program")
@click.option("--parent", type=int, metavar="ID", help="The program that it was made from.  [default: the best]")
@sandbox_option
@ray_option
@json_option
def add(folder: str, program: str, as_json: bool, **options: Any) -> None:
    """Add your own PROGRAM to a run, live or stopped. It is a file, a folder, RUN or RUN@ID."""
    added = api.add(folder, program, observer=TerminalObserver(), **options)
    result = added and added.result
    if as_json:
        status = result.status if result else "waiting"
        show_json({"id": added and added.id, "status": status, "score": result and result.score})
    elif added and result:
        show(f"#{added.id} {result.status if result.score is None else format_score(result.score)}: {result.message}")
    else:
        show("The run will judge it next. `evolve list` shows the result.")


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    """Gives each metric a column, named as `pandas.json_normalize` names it."""
    flat = {key: value for key, value in row.items() if key != "metrics"} | {"hints": " | ".join(row["hints"])}
    return flat | {f"metrics.{name}": value for name, value in row["metrics"].items()}
