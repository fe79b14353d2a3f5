"""From a player's name, as typed, to a contestant."""

import atexit
import re
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from pathlib import Path

from arena.sandboxed import SandboxedProgram
from engines import egaroucid
from engines.builtin import Builtin
from evolve.errors import UserError
from evolve.sandbox import Sandbox
from othello.referee import Contestant

BASELINES = ("random", "greedy", "heuristic")

_LEVELS = {"search": range(1, 13), "egaroucid": egaroucid.LEVELS}
_CHOICES = f"{', '.join(BASELINES)}, search:DEPTH, egaroucid:LEVEL, a .py file, RUN or RUN@ID"


@dataclass(frozen=True)
class Entrant:
    """A player as plain data, fit to send to a worker. One with a source is sandboxed; the rest are yardsticks."""

    name: str
    kind: str = "program"
    level: int = 0
    source: str = ""


def resolve(text: str, size: int = 8) -> Entrant:
    """The player that `text` names, or a `UserError` if there is none, or it cannot play on this size."""
    kind, colon, level = text.strip().lower().partition(":")
    if kind in BASELINES and not colon:
        return Entrant(kind, kind)
    if kind in _LEVELS:
        levels = _LEVELS[kind]
        if not re.fullmatch(r"[0-9]{1,3}", level) or int(level) not in levels:
            raise UserError(f"{text} needs a level from {levels[0]} to {levels[-1]}, as in {kind}:4")
        if size != 8:
            raise UserError(f"{text} plays on 8x8 only, not on {size}x{size}")
        if kind == "egaroucid" and not find_egaroucid():
            raise UserError(f"{text} needs Egaroucid for Console: get it from {egaroucid.HOME} and set EGAROUCID")
        return Entrant(f"{kind}:{int(level)}", kind, int(level))
    if not (text.endswith(".py") or Path(text).exists() or Path(text.rpartition("@")[0] or text).is_dir()):
        raise UserError(f"there is no player {text!r}; give {_CHOICES}")
    from evolve.run import read_program  # brings SQLAlchemy, which a worker seldom needs

    name, source = read_program(text)
    return Entrant(name, source=source)


def seat(entrant: Entrant, sandbox: Sandbox, clock_ms: int) -> Contestant:
    if entrant.kind == "program":
        return SandboxedProgram(entrant.source, sandbox, clock_ms)
    if entrant.kind == "egaroucid":
        return egaroucid.Egaroucid(_console(find_egaroucid()), entrant.level)
    ai = import_module(f"engines.programs.{entrant.kind}").ai
    return Builtin(partial(ai, depth=entrant.level) if entrant.level else ai)


def find_egaroucid() -> Path | None:
    try:
        return egaroucid.find()
    except FileNotFoundError as error:
        raise UserError(str(error)) from None


@cache
def _console(binary: Path) -> egaroucid.Console:
    console = egaroucid.Console(binary)
    atexit.register(console.close)
    return console
