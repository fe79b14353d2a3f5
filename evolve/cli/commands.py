"""The subcommands of `evolve`."""

import inspect
import os
import shlex
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from evolve import api, doctor
from evolve.cli.steering import add, hint, list_programs, new
from evolve.cli.study import study
from evolve.cli.summaries import show_dry_run, show_status
from evolve.config.reading import parse_assignments, read_config
from evolve.config.settings import load_settings
from evolve.errors import Fault
from evolve.propose.llm.requests import NoPromptFits
from evolve.storage.run import RunStatus
from evolve.tasks.folders.scores import ELISION
from evolve.tasks.registry import registered, task_class
from evolve.ui.progress import TerminalObserver, format_score_with_interval, showing_time
from evolve.ui.terminal import (
    base_url_option,
    err,
    harmless,
    json_option,
    out,
    ray_option,
    sandbox_option,
    say,
    set_option,
    settings_from,
    show,
    show_json,
    workers_option,
)

_config_option = click.option("--config", metavar="FILE", help="Settings in YAML, such as a run's settings.yaml.")
_install_option = click.option(
    "--install", flag_value=True, default=None, help="Install the folder's requirements into a cached environment."
)
_seed_option = click.option("--seed", type=int, help="Fixes the evaluation cases and the random choices.  [default: 0]")


@click.group(name="evolve", context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="othello-arena")
def cli() -> None:
    """Evolve programs, by mutation or with a language model."""


@cli.command()
@click.argument("task")
@click.option("--out", "folder", metavar="RUN", help="The run's folder.  [default: runs/TASK-DATE-TIME]")
@click.option("--iterations", type=int, help="Stop after this many children.")
@click.option("--minutes", type=float, help="Stop searching after this long.  [default: the task's; 4.5 for othello]")
@_seed_option
@workers_option
@click.option(
    "--start", multiple=True, metavar="PROGRAM", help="A file, folder, RUN, RUN@ID, start or none. Repeatable."
)
@click.option(
    "--model",
    "--proposer",
    multiple=True,
    metavar="NAME",
    help="A model as NAME, PROVIDER/NAME or NAME@URL; agent:CMD, command:CMD, inbox:DIR, module:Class, tune, or"
    " mutation (the default). Repeatable.",
)
@base_url_option
@click.option("--concurrency", type=int, help="Requests in flight.  [default: 4]")
@click.option(
    "--search",
    metavar="NAME",
    help="adaptive, topk, best_of_n, beam, islands, map_elites, independent or module:Class.  [default: topk]",
)
@click.option("--dry-run", is_flag=True, help="Judge the start, and show the first prompt and the likely cost.")
@_install_option
@sandbox_option
@ray_option
@_config_option
@set_option
@json_option
def run(task: str, folder: str | None, dry_run: bool, ray: str | None, as_json: bool, **flags: Any) -> None:
    """Start a run of TASK.

    It is one of `evolve tasks`, such as othello, or a folder with an evaluator.py.
    """
    options = {"config": flags.pop("config"), "settings": settings_from(**flags)}
    if dry_run:
        show_dry_run(api.dry_run(task, ray=ray, observer=TerminalObserver(), **options), as_json)
    else:
        _watch(partial(api.run, task, folder, **options), ray, as_json)


@cli.command()
@click.argument("folder", metavar="RUN")
@click.option("--iterations", type=click.IntRange(0), help="This many more children.")
@click.option("--minutes", type=click.FloatRange(0, 1e9, min_open=True), help="This many more minutes.")
@workers_option
@sandbox_option
@ray_option
@set_option
@json_option
def resume(folder: str, assignments: tuple[str, ...], ray: str | None, as_json: bool, **flags: Any) -> None:
    """Continue a run: for what is left of its budget, unless given more."""
    _watch(partial(api.resume, folder, settings=parse_assignments(assignments), **flags), ray, as_json)


@cli.command()
@click.argument("folder", metavar="RUN")
@click.option("--out", "new", metavar="NEW", help="The new run's folder.  [default: runs/TASK-DATE-TIME]")
@click.option("--top", type=click.IntRange(1), metavar="N", help="Keep only the N best programs and their ancestors.")
@click.option("--seed", type=int, help="Other evaluation cases and random choices.  [default: the old run's]")
@workers_option
@sandbox_option
@ray_option
@set_option
@json_option
def fork(
    folder: str,
    new: str | None,
    seed: int | None,
    assignments: tuple[str, ...],
    ray: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Copy a run's programs into a new run, and judge them again if the judge has changed.

    It calls no model, and leaves RUN untouched. To search on, resume the new run.
    """
    _watch(partial(api.fork, folder, new, settings=settings_from(assignments, seed=seed), **flags), ray, as_json)


@cli.command()
@click.argument("folder", metavar="RUN")
@json_option
def status(folder: str, as_json: bool) -> None:
    """Show how a run stands, also while it goes."""
    show_status(api.status(folder), as_json)


@cli.command(name="eval")
@click.argument("task")
@click.argument("program")
@click.option("--holdout", is_flag=True, help="Use the cases that selection never sees.")
@_seed_option
@_install_option
@sandbox_option
@ray_option
@_config_option
@set_option
@json_option
def evaluate(task: str, program: str, holdout: bool, config: str | None, as_json: bool, **flags: Any) -> None:
    """Judge one PROGRAM: a file, folder, RUN, RUN@ID or named start."""
    options = {"holdout": holdout, "config": config, "ray": flags.pop("ray"), "observer": TerminalObserver()}
    with showing_time("Evaluating"):
        result = api.evaluate(task, program, settings=settings_from(**flags), **options)
    if as_json:
        show_json({key: getattr(result, key) for key in ("status", "score", "metrics", "message", "feedback")})
    else:
        if result.score is None:
            show(result.status, "bold")
        else:
            show(f"score {format_score_with_interval(result.score, result.metrics)}", "bold")
        # A failure's message is often an excerpt of its feedback, such as the two ends of a long traceback.
        repeated = all(part.strip() in result.feedback for part in result.message.split(ELISION))
        show(result.feedback if repeated else f"{result.message}\n{result.feedback}".strip())


@cli.command()
@click.argument("program", metavar="RUN[@ID]")
@click.option("--out", "target", metavar="PATH", help="Write it to this new file, or for a project this new folder.")
@json_option
def export(program: str, target: str | None, as_json: bool) -> None:
    """Print a program's source: the run's best, unless an ID is given."""
    source = api.export(program, target)
    if as_json:
        show_json({"source": source})
    elif target:
        show(f"The program is in {target}")
    else:
        sys.stdout.write(harmless(source) if sys.stdout.isatty() else source)


@cli.command()
@click.argument("folders", metavar="[RUN]...", nargs=-1)
@click.option(
    "--out", "file", metavar="FILE.html", help="[default: report.html in the run's folder, or comparison.html]"
)
@click.option("--watch", is_flag=True, help="Keep it current until the run ends.")
@json_option
def report(folders: tuple[str, ...], file: str | None, watch: bool, as_json: bool) -> None:
    """Draw a run, or several side by side, as one HTML file. By default it is the latest under runs/."""
    if len(folders) < 2:
        path = api.report(next(iter(folders), None), file, watch=watch, observer=TerminalObserver())
    elif watch:
        raise click.UsageError("--watch follows one run.")
    else:
        path = api.compare(folders, file)
    if as_json:
        show_json({"report": str(path)})
    else:
        show(f"The report is at {path.resolve().as_uri()}")


for command in (study, new, list_programs, hint, add):
    cli.add_command(command)


@cli.command()
@json_option
def tasks(as_json: bool) -> None:
    """List the installed tasks."""
    rows = [
        {"name": name, "description": (inspect.getdoc(task_class(name)) or "").split("\n")[0]} for name in registered()
    ]
    if as_json:
        show_json(rows)
        return
    for row in rows:
        show(f"{row['name']:18}{row['description']}")


@cli.command(name="doctor")
@click.option(
    "--model", multiple=True, metavar="NAME", help="Instead, make one tiny request to this model. Repeatable."
)
@base_url_option
@_config_option
@set_option
@json_option
def examine(config: str | None, as_json: bool, **flags: Any) -> None:
    """Try the sandbox, and look for what the tasks can use. Exits with 1 if one is broken."""
    settings = load_settings(read_config(Path(config)) if config else {}, settings_from(**flags))
    checks = []
    for check in doctor.examine_models(settings) if flags["model"] else doctor.examine():
        checks.append(check)
        if not as_json:
            mark, style = {True: ("ok", ""), None: ("absent", "dim"), False: ("FAILED", "red")}[check.ok]
            show(f"{mark:8}{check.name:12}{check.detail}", style)
    if as_json:
        show_json(checks)
    sys.exit(any(check.ok is False for check in checks))


def _watch(work: Callable[..., RunStatus], ray: str | None, as_json: bool) -> None:
    """Does the work on a run while showing its progress, and then shows how it ended or how to resume it."""
    observer = TerminalObserver()
    try:
        ended = work(ray=ray, observer=observer)
    except (KeyboardInterrupt, Fault, NoPromptFits):
        if observer.run and observer.run.path.is_dir():
            unprotected = ["--sandbox", "none"] if observer.run.settings.sandbox == "none" else []
            cluster = ["--ray", ray] if ray else []
            command = shlex.join([_own_name(), "resume", str(observer.run.path), *unprotected, *cluster])
            say(f"\nStopped, with every finished result saved. To go on: {command}")
        raise
    if observer.summary:
        console = err if as_json else out
        console.print(observer.summary)
    show_status(ended, as_json)


def _own_name() -> str:
    """Returns this command as the user can type it. `make` runs it from a folder that is not on the PATH."""
    return "evolve" if shutil.which("evolve") == sys.argv[0] else os.path.relpath(sys.argv[0])
