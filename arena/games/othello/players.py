"""The Othello players besides the baselines: our searches, and outside engines."""

import atexit
import re
from functools import cache, partial
from importlib import import_module
from importlib.resources import files
from pathlib import Path

from arena.play.registry import load_game
from arena.play.yardsticks import Builtin, Outside, check_engine, read_level, require, split_command
from arena.rules.contestants import Contestant, ContestantFault, Entrant
from arena.rules.game import USUAL_SIZE, AnyGame
from engines import egaroucid, gtp, nboard
from engines.outside import OthelloEngine
from evolve.api import Check, UserError
from othello.position import Position

ENGINE_KINDS = {
    "egaroucid": egaroucid.CONSOLE,
    "egaroucid4": egaroucid.EGAROUCID4,
    "edax": gtp.EDAX,
    "grhino": gtp.GRHINO,
    "ntest": nboard.NTEST,
}
_PROTOCOLS = {"gtp": "/usr/games/gtp-rhino -l 2", "nboard": "edax -nboard"}
"""The kinds of player that are given by a command, each with an example."""
_DEEPEST = {"search": 12, "master": 14, "egaroucid": 60, "egaroucid4": 16, "edax": 60, "grhino": 5, "ntest": 60}
_NBOARD_DEPTH = 12
LEVELLED_KINDS = (*_PROTOCOLS, *_DEEPEST)


def named(text: str, size: int) -> Entrant | None:
    kind, colon, rest = text.strip().partition(":")
    kind = kind.lower()
    if kind in _PROTOCOLS and colon:
        entrant = _command_entrant(kind, rest)
    elif kind == "master" and not colon:
        return Entrant(kind, source=master_source(), scaffolding=True)
    elif kind in _DEEPEST:
        level = read_level(text, range(1, _DEEPEST[kind] + 1), example=4)
        entrant = Entrant(f"{kind}:{level}", kind, level)
    else:
        return None
    if size != USUAL_SIZE and entrant.level:
        raise UserError(f"{text} plays on 8x8 only, not on {size}x{size}")
    if kind in ENGINE_KINDS:
        require(ENGINE_KINDS[kind], text)
    return entrant


def contestant_for(game: AnyGame, entrant: Entrant) -> Contestant:
    if entrant.kind in _PROTOCOLS or entrant.kind in ENGINE_KINDS:
        # Only Egaroucid can change its level at no cost. For the others, each level has a process of its own.
        process_level = 0 if entrant.kind in ("egaroucid", "egaroucid4") else entrant.level
        return at_level(_shared_engine(entrant.kind, process_level, entrant.source), entrant.level)
    return Builtin(game, partial(import_module(f"engines.programs.{entrant.kind}").ai, depth=entrant.level))


class _FromTheStart(Outside):
    """Most engines are told a game by its moves, and so cannot take a position that was set up."""

    def start(self, position: Position, seed: int) -> None:
        if not position.moves and position != Position.after(size=position.rules.size):
            raise ContestantFault("an outside engine plays only games that begin from the usual position")
        super().start(position, seed)


def at_level(engine: OthelloEngine, level: int) -> Outside:
    return _FromTheStart(engine, lambda position, micros_left: engine.move(position, level))


def check(kind: str) -> Check:
    return check_engine(kind, ENGINE_KINDS[kind], load_game("othello"), lambda: at_level(_open_engine(kind, 1), 1))


def master_source() -> str:
    return (files("arena.games.othello") / "master.py").read_text()


def _open_engine(kind: str, level: int, command: str = "") -> OthelloEngine:
    if kind in _PROTOCOLS:
        adapter = gtp.Gtp if kind == "gtp" else nboard.NBoard
        return adapter(f"{kind}:{command}", split_command(kind, command, _PROTOCOLS[kind]), Path())
    binary = require(ENGINE_KINDS[kind], kind)
    if kind == "edax":
        return gtp.edax(binary, level)
    if kind == "grhino":
        return gtp.grhino(binary, level)
    if kind == "ntest":
        return nboard.NTest(binary)
    if kind == "egaroucid":
        return egaroucid.Console(binary)
    return egaroucid.Egaroucid4(binary)


@cache
def _shared_engine(kind: str, level: int, command: str) -> OthelloEngine:
    """Returns an engine that all the games in this process share, and that is closed when the process exits."""
    engine = _open_engine(kind, level, command)
    atexit.register(engine.close)
    return engine


def _command_entrant(kind: str, text: str) -> Entrant:
    """Returns the engine that a command starts. NBoard has to send it a depth, which may come before the command."""
    command, depth = text, 0
    if kind == "nboard":
        given = re.fullmatch(r"([1-9][0-9]?):(.*)", text, re.DOTALL)
        command, depth = (given[2], int(given[1])) if given else (text, _NBOARD_DEPTH)
    split_command(kind, command, _PROTOCOLS[kind])
    return Entrant(f"{kind}:{text}", kind, depth, command)
