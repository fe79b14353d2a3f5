"""The entry point of the `evolve-bench` command."""

from evolve.cli import exit_quietly_on_interrupt


def main() -> None:
    exit_quietly_on_interrupt()
    from benchmarks.commands import cli
    from evolve.ui import run_command

    run_command(cli)
