"""The `evolve study` command."""

from typing import Any

import click

from evolve import api
from evolve.errors import Fault
from evolve.progress import TerminalObserver
from evolve.settings import parse_assignments
from evolve.study import tables
from evolve.terminal import json_option, out, ray_option, sandbox_option, say, set_option, show, show_json

_SETTING_OF_FLAG = {"model": "model.names", "base_url": "model.base_url"}


@click.command()
@click.argument("file")
@click.option("--out", "folder", metavar="FOLDER", help="The study's folder.  [default: runs/studies/FILE-STEM]")
@click.option("--model", multiple=True, metavar="NAME", help="A model for the arms that name none. Repeatable.")
@click.option("--base-url", metavar="URL", help="Its OpenAI-compatible server.")
@sandbox_option
@ray_option
@set_option
@json_option
def study(
    file: str, folder: str | None, assignments: tuple[str, ...], ray: str | None, as_json: bool, **flags: Any
) -> None:
    """Compare the arms of settings in FILE over several seeds. Run again, it does only what is missing."""
    given = {_SETTING_OF_FLAG.get(flag, flag): value for flag, value in flags.items() if value not in (None, ())}
    observer = TerminalObserver()
    try:
        summary = api.study(file, folder, settings=parse_assignments(assignments) | given, ray=ray, observer=observer)
    except (KeyboardInterrupt, Fault):
        if observer.run:
            say(f"\nStopped, with the tables so far in {observer.run.path.parent}. The same command goes on.")
        raise
    if as_json:
        show_json(summary)
    else:
        out.print(tables.for_terminal(summary))
        show(f"The tables and plots are in {summary.folder}")
