"""The subcommands of `arena`."""

import math
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click
from rich.progress import MofNCompleteColumn, Progress

from arena import api
from arena.games.othello.gtp_server import GtpServer
from arena.play.matches import Record
from arena.play.openings import PLIES
from arena.play.referee import CLOCK_MS
from arena.play.registry import load_game
from arena.play.review import review_game, summary
from arena.play.sources import one_line, stored_games
from arena.rating import standings
from arena.rating.leaderboard import Row
from arena.rules.values import COLOURS
from arena.stats.sprt import BOUND
from arena.viewer.commands import PLAYERS, game_option, play, replay, watch
from evolve.api import UserError
from evolve.sandbox import Sandbox
from evolve.ui import err, json_option, out, ray_option, sandbox_option, say, show, show_json, workers_option


def _playing_options(games: int | None) -> Callable[[Callable[..., None]], Callable[..., None]]:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for option in (
            json_option,
            click.option("--out", metavar="FILE", help="Append the games to this JSON Lines file."),
            ray_option,
            sandbox_option,
            workers_option,
            click.option("--seed", default=0, help="Fixes the openings and the players' random numbers."),
            click.option("--size", default=8, help="The board's side, from 4 to 16."),
            click.option("--increment", "increment_ms", default=0, metavar="MS", help="Added after each move."),
            click.option("--clock", "clock_ms", default=CLOCK_MS, metavar="MS", help="Each side's time for a game."),
            click.option(
                "--openings",
                default="random",
                metavar="random|balanced|FILE",
                help="Where the games start. A file has one move string on each line.",
            ),
            click.option("--games", default=games, type=int, help="Games for each pairing, two for each opening."),
            game_option,
        ):
            command = option(command)
        return command

    return decorate


@click.group(
    name="arena", epilog=PLAYERS, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.version_option(package_name="othello-arena")
def cli() -> None:
    """Match and rate players of Othello and chess."""


cli.add_command(play)
cli.add_command(watch)
cli.add_command(replay)


@cli.command(epilog=PLAYERS)
@click.argument("a")
@click.argument("b")
@click.option(
    "--sprt", nargs=2, type=float, metavar="ELO0 ELO1", help="Stop once it is clear which of the two is A's Elo lead."
)
@click.option("--opening-plies", default=PLIES, help="Random moves that begin each game. Give few to test a book.")
@_playing_options(games=None)
def match(a: str, b: str, as_json: bool, **options: Any) -> None:
    """Play A against B, and give the Elo difference. There are 100 games, or with --sprt at most 4000."""
    with _progress(options["games"] or api.default_games(options["sprt"])) as advance:
        result = api.match(a, b, on_games=advance, **options)
    if as_json:
        show_json(result)
        return
    show(f"{a} against {b}: {result.wins} won, {result.draws} drawn, {result.losses} lost", "bold")
    show(f"Elo {result.elo:+.0f} (95% interval {result.elo_low:+.0f} to {result.elo_high:+.0f})")
    if result.sprt:
        low, high = options["sprt"]
        verdict = {"H1": f"accepts {high:g} over {low:g}", "H0": f"accepts {low:g} over {high:g}"}.get(result.sprt)
        show(f"SPRT {verdict or 'is still open'}: LLR {result.llr:.2f}, with bounds at ±{BOUND:.2f}")
    reasons = ", ".join(f"{count} {reason}" for reason, count in result.reasons.items())
    show(f"{result.distinct_games} distinct games in {result.seconds:.1f} s: {reasons}")
    show(f"CPU time: {result.cpu_seconds[0]:.1f} s for {a}, and {result.cpu_seconds[1]:.1f} s for {b}")
    for name, detail in result.details.items():
        show(f"{name} forfeited: {detail}", "red")


@cli.command(epilog=PLAYERS)
@click.argument("players", nargs=-1, required=True, metavar="PLAYER...")
@_playing_options(games=40)
def tournament(players: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Play a round robin, and rate it by TrueSkill."""
    with _progress(options["games"] * math.comb(len(players), 2)) as advance:
        rows = api.tournament(players, on_games=advance, **options)
    _show_rows(rows, as_json)


@cli.command()
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@click.option("--format", "form", type=click.Choice(list(standings.FORMATS), False), help="Print in this format.")
@click.option(
    "--out", "file", metavar="FILE", help=f"Write the leaderboard to a file: {', '.join(standings.SUFFIXES)}."
)
@json_option
def leaderboard(sources: tuple[str, ...], form: str | None, file: str | None, as_json: bool) -> None:
    """Rate the games stored in runs and game files."""
    if form and (as_json or file):
        raise click.UsageError("--format is for standard output, so it goes with neither --json nor --out.")
    rows = api.leaderboard(sources, file)
    if form:
        sys.stdout.write(standings.FORMATS[form](rows))
        _say_notes(rows)
    else:
        _show_rows(rows, as_json)


@cli.command()
@click.argument("source", nargs=-1, required=True, metavar="SOURCE")
@click.option("--to", required=True, metavar="moves|pgn|ggf", help="`moves` is one line for each game.")
@click.option("--size", default=8, help="The board's side, for move strings that do not give it.")
def convert(source: tuple[str, ...], to: str, size: int) -> None:
    """Print the games of SOURCE, which is anything that `arena replay` opens."""
    damaged: list[UserError] = []
    for text in api.convert(" ".join(source), to.lower(), size=size, on_error=damaged.append):
        print(text, end="\n\n" if "\n" in text else "\n")
    for error in damaged[:-1]:
        say(f"error: {error}")
    if damaged:
        raise damaged[-1]


@cli.command()
@click.argument("source", nargs=-1, required=True, metavar="SOURCE")
@click.option("--game", default=1, help="The number of the game in SOURCE.")
@json_option
def review(source: tuple[str, ...], game: int, as_json: bool) -> None:
    """Show what each move of a game gave away. SOURCE is anything that `arena replay` opens."""
    _die_on_interrupt()
    record = stored_games(" ".join(source), 8).numbered(game)
    rows = review_game(record)
    if as_json:
        show_json(rows)
        return
    show("     side   move       lead   lost  better", "dim")
    for row in rows:
        lead = row.figure(row.value - row.lost, "+")
        loss = f"{row.figure(row.lost):>6}  {row.best:8}" if row.lost else " " * 16
        notes = ", ".join(filter(None, [row.mark, "forced" * row.forced, "exact" * row.exact]))
        style = {"mistake": "yellow", "blunder": "red"}.get(row.mark, "")
        show(f"{row.number:3}  {row.side:6} {row.move:8} {lead:>6} {loss}{notes}".rstrip(), style)
    for colour, name in zip(COLOURS, record.names, strict=True):
        player = f"{colour.title()} ({one_line(name)})" if name else colour.title()
        show(f"{player} {summary(rows, colour, record.game.unit)}.")


@cli.command()
@click.argument("depth", type=int)
@click.option("--size", default=8, help="The board's side, from 4 to 16.")
@game_option
@click.option("--fen", metavar="FEN", help="The position to begin from: FEN, EPD or, in Othello, an .obf line.")
@json_option
def perft(depth: int, size: int, game: str, fen: str | None, as_json: bool) -> None:
    """Count the leaves of the game tree at DEPTH."""
    _die_on_interrupt()
    result = api.perft(depth, size, game=game, fen=fen)
    if as_json:
        show_json(result)
    else:
        show(f"{result.leaves:,} leaves in {result.seconds:.3f} s: {result.leaves / result.seconds:,.0f} a second")


@cli.command()
@click.argument("problems", metavar="FILE.obf")
@json_option
def solve(problems: str, as_json: bool) -> None:
    """Solve endgame positions exactly."""
    _die_on_interrupt()
    print_line = say if as_json else show  # with --json, standard output holds only the JSON
    rows = []
    for number, row in enumerate(api.solve(problems), 1):
        rows.append(row)
        print_line(
            f"{number:3}  {row.empties:2} empties  {row.move or 'over':4} {row.score:+3}"
            f"  {row.nodes:14,} nodes  {row.seconds:7.2f} s"
        )
    if as_json:
        show_json(rows)


def _clock_option(meaning: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option("--clock", "clock_ms", default=CLOCK_MS, type=click.IntRange(1), metavar="MS", help=meaning)


@cli.command(epilog=PLAYERS)
@click.argument("player")
@_clock_option("The player's time for a game, unless the client sets it.")
@sandbox_option
def gtp(player: str, clock_ms: int, sandbox: str | None) -> None:
    """Serve PLAYER over the Go Text Protocol. It uses standard input and output."""
    with Sandbox(sandbox or "auto") as opened:
        for response in GtpServer(player, opened, clock_ms).serve(_input_lines()):
            print(response, end="", flush=True)


@cli.command(epilog=PLAYERS)
@click.argument("player")
@_clock_option("The player's time for a game, unless the game gives it less.")
@sandbox_option
def nboard(player: str, clock_ms: int, sandbox: str | None) -> None:
    """Serve PLAYER over the NBoard protocol. It uses standard input and output."""
    from arena.games.othello.nboard_server import NBoardServer  # it loads the compiled search

    with Sandbox(sandbox or "auto") as opened:
        for line in NBoardServer(player, opened, clock_ms).serve(_input_lines()):
            print(line, flush=True)


@cli.command(epilog=PLAYERS)
@click.argument("player")
@_clock_option("The player's time for a game, unless the client sets it.")
@sandbox_option
def uci(player: str, clock_ms: int, sandbox: str | None) -> None:
    """Serve PLAYER, at chess, over the Universal Chess Interface. It uses standard input and output."""
    load_game("chess")  # which says so if python-chess is missing
    from arena.games.chess.uci_server import UciServer

    with Sandbox(sandbox or "auto") as opened:
        for line in UciServer(player, opened, clock_ms).serve(_input_lines()):
            print(line, flush=True)


@cli.command()
@click.argument("player", required=False)
@click.option("--minutes", type=float, help="CPU minutes that PLAYER learns for, on one core. More extends a folder.")
@click.option("--out", default="runs/training", metavar="FOLDER", help="Run it again on the same folder to resume.")
@click.option("--seed", type=int, help="[default: 0]")
@click.option("--generations", type=int, help="Rounds of self-play and fitting.  [default: 32]")
@click.option("--games", type=int, help="Games in each generation.  [default: 20000]")
@click.option("--depth", type=int, help="Plies searched in the later half.  [default: 3]")
@click.option("--book-positions", type=int, help="Positions in the opening book.  [default: 600]")
@click.option("--book-depth", type=int, help="Plies searched for each book position.  [default: 12]")
@workers_option
@json_option
def train(player: str | None, out: str, minutes: float | None, as_json: bool, **options: Any) -> None:
    """Learn by self-play, from nothing. PLAYER is master or any program that learns, and takes --minutes.

    With no PLAYER it makes the pattern weights of master:DEPTH and the opening book; the defaults give the shipped
    files.
    """
    given = {name: value for name, value in options.items() if value is not None}
    if player and (minutes is None or given.keys() - {"seed"}):
        raise UserError(f"training {player} needs --minutes, and takes only --seed and --out besides")
    if minutes is not None and not player:
        raise UserError("--minutes needs a player, as in: arena train master --minutes 60")

    def report(phase: str, done: int, total: int) -> None:
        say(f"{done}/{total}  {phase}")

    result: dict[str, Any]
    try:
        if player and minutes is not None:
            program = api.train_program(player, out, minutes=minutes, on_progress=report, **given)
            result, summary = {"program": str(program), "state": f"{out}/state.npz"}, f"The player is {program}"
        else:
            errors = api.train(out, on_progress=report, **given)
            result = {"weights": f"{out}/weights.npz", "book": f"{out}/book.npz", "errors": errors}
            summary = f"The last generation's error was {errors[-1]:.2f} discs. weights.npz and book.npz are in {out}"
    except KeyboardInterrupt:
        say("\nStopped. The same command goes on from the last finished generation.")
        raise
    if as_json:
        show_json(result)
    else:
        show(summary)


def _input_lines() -> Iterator[str]:
    return (line.decode("utf-8-sig", errors="replace") for line in sys.stdin.buffer)


def _die_on_interrupt() -> None:
    """Lets SIGINT and SIGTERM end the process at once, since a Python handler cannot interrupt compiled code."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)


@contextmanager
def _progress(games: int) -> Iterator[Record]:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as progress:
        bar = progress.add_task("games", total=games)
        yield lambda played: progress.advance(bar, len(played))


def _show_rows(rows: list[Row], as_json: bool) -> None:
    if as_json:
        show_json(rows)
        _say_notes(rows)
    else:
        out.print(standings.tables(rows))


def _say_notes(rows: list[Row]) -> None:
    for note in standings.notes(rows):
        say(note)
