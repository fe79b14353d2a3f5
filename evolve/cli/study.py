"""The `evolve study` command."""

from typing import Any

import click

from evolve import api
from evolve.errors import Fault
from evolve.study import tables
from evolve.ui.progress import TerminalObserver
from evolve.ui.terminal import (
    json_option,
    out,
    ray_option,
    sandbox_option,
    say,
    set_option,
    settings_from,
    show,
    show_json,
)


@click.command()
@click.argument("file")
@click.option("--out", "folder", metavar="FOLDER", help="The study's folder.  [default: runs/studies/FILE-STEM]")
@click.option("--model", multiple=True, metavar="NAME", help="A model for the arms that name none. Repeatable.")
@click.option("--base-url", metavar="URL", help="Its OpenAI-compatible server.")
@sandbox_option
@ray_option
@set_option
@json_option
def study(file: str, folder: str | None, ray: str | None, as_json: bool, **flags: Any) -> None:
    """Compare the arms of settings in FILE over several seeds. Run again, it does only what is missing."""
    observer = TerminalObserver()
    try:
        summary = api.study(file, folder, settings=settings_from(**flags), ray=ray, observer=observer)
    except (KeyboardInterrupt, Fault):
        if observer.run:
            say(f"\nStopped, with the tables so far in {observer.run.path.parent}. The same command goes on.")
        raise
    if as_json:
        show_json(summary)
    else:
        out.print(tables.for_terminal(summary))
        show(f"The tables and plots are in {summary.folder}")
