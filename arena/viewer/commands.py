"""`arena play`, `arena watch` and `arena replay`."""

from typing import Any

import click

from arena.play.players import choices
from arena.play.referee import CLOCK_MS
from arena.play.registry import DEFAULT_GAME, load_game
from arena.play.sources import typed_game
from arena.rules.values import COLOURS
from arena.viewer import launch
from arena.viewer.levels import FULL_STRENGTH
from evolve.ui import sandbox_option

PLAYERS = (
    f"A player is {choices(load_game())}. A file defines ai(), and a RUN stands for its best program."
    " With --game chess, it is random, greedy, heuristic, search:DEPTH, stockfish:ELO, uci:COMMAND, a file or a run."
)

game_option = click.option("--game", default=DEFAULT_GAME, metavar="NAME", help="othello, chess, or one of your own.")
_size = click.option("--size", default=8, help="The board's side, from 4 to 16.")
_clock = click.option("--clock", "clock_ms", default=CLOCK_MS, metavar="MS", help="A program's time for a game.")
_moves = click.option(
    "--moves", default="", show_default=False, metavar="MOVES", help="Start after these moves, as in f5d6c3."
)
_position = click.option(
    "--position", default="", show_default=False, metavar="LINE", help="Start from an .obf line, or in chess a FEN."
)


@click.command(epilog=PLAYERS)
@click.argument("player", required=False)
@click.option(
    "--colour",
    "--color",
    default="black",
    type=click.Choice(["black", "white"], case_sensitive=False),
    show_default="the side that moves first",
    help="Your colour.",
)
@_size
@_clock
@click.option("--my-clock", "my_clock_ms", type=int, metavar="MS", help="Your time for a game.  [default: no clock]")
@click.option(
    "--level", default=FULL_STRENGTH, help="From 1, at which PLAYER mostly moves at random, to full strength."
)
@_moves
@_position
@sandbox_option
@game_option
def play(player: str | None, **options: Any) -> None:
    """Play against PLAYER in a window. By default it is the latest run's best program, or else a built-in one."""
    if click.get_current_context().get_parameter_source("colour") is click.core.ParameterSource.DEFAULT:
        game = load_game(options["game"])
        start = typed_game(game, "", options["size"], options["position"])
        options["colour"] = COLOURS[game.turn(start.positions[0])]
    launch.play(player, **options)


@click.command(epilog=PLAYERS)
@click.argument("a")
@click.argument("b")
@_size
@_clock
@_moves
@_position
@sandbox_option
@game_option
def watch(a: str, b: str, **options: Any) -> None:
    """Watch A, which moves first, play B in a window."""
    launch.watch(a, b, **options)


@click.command()
@click.argument("source", nargs=-1, required=True, metavar="SOURCE")
@click.option("--game", default=1, help="The number of the game to open first.")
@click.option("--size", default=8, help="The board's side, for move strings that do not give it.")
@click.option("--out", metavar="FILE", help="Save the game as a .png or an animated .gif, and open no window.")
def replay(source: tuple[str, ...], out: str | None, **options: Any) -> None:
    """Step through stored games. SOURCE is a game file, RUN, RUN@ID, a text, PGN, GGF or WTHOR file, or moves."""
    if out:
        launch.picture(" ".join(source), out, **options)
    else:
        launch.replay(" ".join(source), **options)
