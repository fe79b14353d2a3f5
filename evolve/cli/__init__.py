"""The entry point of the `evolve` command."""

import gc


def main() -> None:
    gc.set_threshold(20_000)  # a run makes many objects and few cycles
    from evolve.cli.commands import cli
    from evolve.ui import run_command

    run_command(cli)
