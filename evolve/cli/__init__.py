"""The entry point of the `evolve` command. This module imports nothing slow, so that Ctrl-C is handled at once."""

import gc
import os
import signal


def exit_quietly_on_interrupt() -> None:
    """Makes Ctrl-C end the process with no traceback. A command calls this before its imports, which take a second."""
    signal.signal(signal.SIGINT, lambda *_: os._exit(1))


def main() -> None:
    exit_quietly_on_interrupt()
    gc.set_threshold(20_000)  # a run makes many objects and few cycles
    from evolve.cli.commands import cli
    from evolve.ui import run_command

    run_command(cli)
