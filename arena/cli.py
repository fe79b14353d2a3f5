"""The `arena` command."""

import math
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click
from rich.progress import MofNCompleteColumn, Progress

from arena import api
from arena.leaderboard import Row, tables
from arena.matches import Record
from evolve.terminal import err, json_option, out, run_command, sandbox_option, show, show_json, workers_option
from othello.referee import CLOCK_MS


def _playing_options(games: int) -> Callable[[Callable[..., None]], Callable[..., None]]:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for option in (
            json_option,
            click.option("--out", metavar="FILE", help="Append the games to this JSON Lines file."),
            sandbox_option,
            workers_option,
            click.option("--seed", default=0, help="Fixes the openings and the players' random numbers."),
            click.option("--size", default=8, help="The board's side, from 4 to 16."),
            click.option("--clock", "clock_ms", default=CLOCK_MS, metavar="MS", help="Each side's time for a game."),
            click.option("--games", default=games, help="For each pairing; half as many openings."),
        ):
            command = option(command)
        return command

    return decorate


@click.group(name="arena", context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="othello-arena")
def cli() -> None:
    """Match and rate Othello players.

    A PLAYER is random, greedy, heuristic, search:DEPTH, egaroucid:LEVEL, a .py file that defines ai(), a RUN (its
    best program) or RUN@ID.
    """


@cli.command()
@click.argument("a")
@click.argument("b")
@_playing_options(games=100)
def match(a: str, b: str, as_json: bool, **options: Any) -> None:
    """Play A against B, and give the Elo difference."""
    with _progress(options["games"]) as advance:
        result = api.match(a, b, on_games=advance, **options)
    if as_json:
        show_json(result)
        return
    show(f"{a} against {b}: {result.wins} won, {result.draws} drawn, {result.losses} lost", "bold")
    show(f"Elo {result.elo:+.0f} (95% interval {result.elo_low:+.0f} to {result.elo_high:+.0f})")
    reasons = ", ".join(f"{count} {reason}" for reason, count in result.reasons.items())
    show(f"{result.distinct_games} distinct games in {result.seconds:.1f} s: {reasons}")
    for name, detail in result.details.items():
        show(f"{name} forfeited: {detail}", "red")


@cli.command()
@click.argument("players", nargs=-1, required=True, metavar="PLAYER...")
@_playing_options(games=40)
def tournament(players: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Play a round robin, and rate it by TrueSkill."""
    with _progress(options["games"] * math.comb(len(players), 2)) as advance:
        rows = api.tournament(players, on_games=advance, **options)
    _show_rows(rows, as_json)


@cli.command()
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@json_option
def leaderboard(sources: tuple[str, ...], as_json: bool) -> None:
    """Rate the games stored in runs and game files."""
    _show_rows(api.leaderboard(sources), as_json)


@cli.command()
@click.argument("depth", type=int)
@click.option("--size", default=8, help="The board's side, from 4 to 16.")
@json_option
def perft(depth: int, size: int, as_json: bool) -> None:
    """Count the leaves of the game tree at DEPTH."""
    for number in (signal.SIGINT, signal.SIGTERM):  # compiled code never returns to a Python handler
        signal.signal(number, signal.SIG_DFL)
    result = api.perft(depth, size)
    if as_json:
        show_json(result)
    else:
        show(f"{result.leaves:,} leaves in {result.seconds:.3f} s: {result.leaves / result.seconds:,.0f} a second")


@contextmanager
def _progress(games: int) -> Iterator[Record]:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as progress:
        bar = progress.add_task("games", total=games)
        yield lambda played: progress.advance(bar, len(played))


def _show_rows(rows: list[Row], as_json: bool) -> None:
    if as_json:
        show_json(rows)
    else:
        out.print(tables(rows) if rows else "There are no games to rate.")


def main() -> None:
    run_command(cli)
