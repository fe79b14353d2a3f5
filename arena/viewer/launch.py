"""The viewer's commands as functions. Each checks its input, opens a window, and returns when that is closed."""

import os
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Literal

from arena.play.players import resolve
from arena.play.referee import CLOCK_MS, LONGEST_CLOCK_MS
from arena.play.registry import DEFAULT_GAME, load_game
from arena.play.sources import stored_games, typed_game
from arena.rules.record import Record
from arena.rules.values import BLACK
from arena.viewer.levels import FULL_STRENGTH, RANDOM_SHARES
from arena.viewer.playing import GameOptions, Playing
from arena.viewer.replaying import Replaying
from arena.viewer.roster import default_player
from arena.viewer.view import GameView
from evolve.api import Fault, UserError, save
from evolve.sandbox import Sandbox

_DRIVERS = {"DISPLAY": "x11", "WAYLAND_DISPLAY": "wayland"}


def play(
    player: str | PathLike[str] | None = None,
    *,
    colour: Literal["black", "white"] = "black",
    size: int = 8,
    clock_ms: int = CLOCK_MS,
    my_clock_ms: int | None = None,
    moves: str = "",
    sandbox: str | None = None,
    game: str = DEFAULT_GAME,
    position: str = "",
    level: int = FULL_STRENGTH,
) -> None:
    """Play against `player`: by default the best program of the game's latest run, or else a built-in one."""
    if colour not in ("black", "white"):
        raise UserError(f"the colour must be black or white, not {colour!r}")
    if level not in RANDOM_SHARES:
        raise UserError(f"the level must be from 1 to {FULL_STRENGTH}, not {level}")
    rules = load_game(game)
    options = replace(_options(typed_game(rules, moves, size, position), clock_ms, my_clock_ms, sandbox), level=level)
    size = options.start.size
    opponent = resolve(rules, default_player(rules, size) if player is None else str(player), size)
    entrants = [None, opponent] if colour == "black" else [opponent, None]
    _show(lambda: Playing(entrants, options))


def watch(
    a: str | PathLike[str],
    b: str | PathLike[str],
    *,
    size: int = 8,
    clock_ms: int = CLOCK_MS,
    moves: str = "",
    sandbox: str | None = None,
    game: str = DEFAULT_GAME,
    position: str = "",
) -> None:
    """Watch `a`, which has the side that moves first, play `b`."""
    rules = load_game(game)
    options = _options(typed_game(rules, moves, size, position), clock_ms, None, sandbox)
    players = (a, b) if rules.turn(options.start.positions[0]) == BLACK else (b, a)
    entrants = [resolve(rules, str(player), options.start.size) for player in players]
    _show(lambda: Playing(entrants, options))


def replay(source: str | PathLike[str], *, game: int = 1, size: int = 8) -> None:
    """Step through a file of games, a run or a move string, from its game number `game`."""
    games = stored_games(str(source), size)
    games.numbered(game)
    _show(lambda: Replaying(games, game - 1))


def picture(source: str | PathLike[str], out: str | PathLike[str], *, game: int = 1, size: int = 8) -> None:
    """Save a stored game as a `.png` of its last position, or as an animated `.gif`. It needs no display."""
    suffix = Path(out).suffix.lower()
    if suffix not in (".png", ".gif"):
        raise UserError(f"cannot write to {out}: name a .png or a .gif file")
    record = stored_games(str(source), size).numbered(game)
    os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
    from arena.viewer.pictures import draw

    save(Path(out), draw(record, suffix))


def _options(start: Record, clock_ms: int, my_clock_ms: int | None, sandbox: str | None) -> GameOptions:
    for clock in (clock_ms, my_clock_ms):
        if clock is not None and not 1 <= clock <= LONGEST_CLOCK_MS:
            raise UserError(f"a clock must be from 1 to {LONGEST_CLOCK_MS:,} milliseconds, not {clock}")
    return GameOptions(start, clock_ms, my_clock_ms, Sandbox(sandbox or "auto").name)


def _show(make_view: Callable[[], GameView]) -> None:
    """Opens a window on the view that `make_view` returns, and runs it until it is closed."""
    # The drivers are named, since otherwise SDL falls back on a window that nobody can see.
    available = [driver for variable, driver in _DRIVERS.items() if os.environ.get(variable)]
    drivers = os.environ.get("SDL_VIDEODRIVER") or ",".join(available)
    if not drivers:
        raise Fault("there is no display to open a window on; run this on a desktop, or connect with `ssh -X`")
    os.environ |= {"SDL_VIDEODRIVER": drivers, "PYGAME_HIDE_SUPPORT_PROMPT": "1"}
    from arena.viewer.window import Window  # imports pygame, which reads those variables

    with closing(make_view()) as view, closing(Window(view)) as window:
        window.run()
