"""The `arena` command."""

import gc

from arena.precompile import compile_once
from evolve.ui import exiting_on_errors, run_command


def main() -> None:
    gc.set_threshold(50_000)  # importing makes many objects and little garbage
    with exiting_on_errors():
        compile_once()
        from arena.commands import cli  # importing it would compile, and say nothing
    run_command(cli)
