"""The entry point of the `arena` command."""

import gc

from evolve.cli import exit_quietly_on_interrupt


def main() -> None:
    exit_quietly_on_interrupt()
    gc.set_threshold(50_000)  # importing makes many objects and little garbage
    from arena.precompile import compile_once
    from evolve.ui import exiting_on_errors, run_command

    with exiting_on_errors():
        compile_once()  # first, since importing the commands would compile without saying so
        exit_quietly_on_interrupt()
        from arena.commands import cli

    run_command(cli)
