"""What the commands share: common options, safe printing of untrusted text, JSON output, and one-line errors."""

import dataclasses
import gc
import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import click
from rich.console import Console
from rich.text import Text

from evolve.config.reading import parse_assignments
from evolve.errors import Fault, UserError
from evolve.system.signals import interrupt_on_signals

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value on standard output.")
workers_option = click.option(
    "--workers", type=click.IntRange(1, 1024), metavar="N", help="Processes to use.  [default: all cores]"
)
sandbox_option = click.option(
    "--sandbox", metavar="NAME", help="landlock, docker, or none for no protection.  [default: landlock, else docker]"
)
ray_option = click.option("--ray", metavar="ADDRESS", help="Use the workers of this Ray cluster: HOST:PORT.")
set_option = click.option(
    "--set", "assignments", multiple=True, metavar="KEY=VALUE", help="One setting, as in search.name=beam. Repeatable."
)


def _only_address(context: click.Context, option: click.Parameter, addresses: tuple[str, ...]) -> str | None:
    if len(set(addresses)) > 1:
        raise UserError("--base-url is the server of all models; to give each its own, write --model NAME@URL")
    return next(filter(None, addresses), None)


base_url_option = click.option(
    "--base-url",
    multiple=True,
    callback=_only_address,
    metavar="URL",
    help="An OpenAI-compatible server for all models, such as http://localhost:8000/v1.",
)

_SETTING_OF_FLAG = {
    "start": "starts",
    "model": "model.names",
    "base_url": "model.base_url",
    "concurrency": "model.concurrency",
    "search": "search.name",
    "install": "task.install",
}
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def settings_from(assignments: tuple[str, ...], **flags: Any) -> dict[str, Any]:
    """Returns the settings from the `--set` pairs and the flags that were given. A flag wins over a pair."""
    given = {_SETTING_OF_FLAG.get(flag, flag): value for flag, value in flags.items() if value not in (None, ())}
    return parse_assignments(assignments) | given


def harmless(text: str) -> str:
    """Returns the text with its control characters written as escapes, so that it cannot control a terminal."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def plain(text: str, style: str = "") -> Text:
    return Text(harmless(text), style)


def say(text: str, style: str = "") -> None:
    """Prints a line of progress or advice on standard error."""
    err.print(plain(text, style), soft_wrap=True)


def show(text: str, style: str = "") -> None:
    """Prints a line of the result on standard output."""
    out.print(plain(text, style), soft_wrap=True)


def show_json(value: Any) -> None:
    print(json.dumps(value, indent=2, default=dataclasses.asdict))


def run_command(command: click.Command) -> NoReturn:
    """Runs a command, and exits with 0 if it did its job, 2 for wrong usage or input, and 1 otherwise."""
    with exiting_on_errors():
        try:
            sys.exit(command.main(standalone_mode=False))
        finally:
            gc.freeze()  # exiting is faster if the garbage collector skips everything that was imported


@contextmanager
def exiting_on_errors() -> Iterator[None]:
    """Turns an expected error into one line and an exit status, and treats SIGTERM as Ctrl-C."""
    interrupt_on_signals()
    try:
        yield
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.UsageError as error:
        command = f"{error.ctx.command_path} " if error.ctx else ""
        _fail(2, f"{error.format_message()} See `{command}--help`.")
    except UserError as error:
        _fail(2, str(error))
    except (Fault, OSError) as error:
        _fail(1, str(error))
    except (click.Abort, KeyboardInterrupt):
        sys.exit(1)


def _fail(status: int, message: str) -> NoReturn:
    say(f"error: {' '.join(message.split())}", "red")
    sys.exit(status)
