"""Turns a player's name, as the user typed it, into an `Entrant`, and an `Entrant` into a contestant that can play."""

import atexit
import re
import shlex
import shutil
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from importlib.resources import files
from pathlib import Path

from arena.play.sandboxed import LOAD_SECONDS, SandboxedProgram
from engines import egaroucid, gtp, nboard
from engines.builtin import Builtin
from engines.outside import Engine, EngineKind, Level
from evolve.api import Run, UserError, expand_home, read_program
from evolve.sandbox import Caps, Sandbox
from othello.referee import Contestant

BASELINES = ("random", "greedy", "heuristic")
ENGINE_KINDS = {
    "egaroucid": egaroucid.CONSOLE,
    "egaroucid4": egaroucid.EGAROUCID4,
    "edax": gtp.EDAX,
    "grhino": gtp.GRHINO,
    "ntest": nboard.NTEST,
}
PROTOCOLS = {"gtp": "/usr/games/gtp-rhino -l 2", "nboard": "edax -nboard"}
"""The kinds of player that are given by a command, each with an example."""
MASTER_TASK = "othello-master"

_DEEPEST = {"search": 12, "master": 14, "egaroucid": 60, "egaroucid4": 16, "edax": 60, "grhino": 5, "ntest": 60}
_NBOARD_DEPTH = 12
CHOICES = (
    f"{', '.join(BASELINES)}, search:DEPTH, master, master:DEPTH, egaroucid:LEVEL, egaroucid4:DEPTH, edax:LEVEL,"
    " grhino:LEVEL, ntest:DEPTH, gtp:COMMAND, nboard:[DEPTH:]COMMAND, a .py file, RUN or RUN@ID"
)
_USES_ENGINES = re.compile(r"^[^\S\n]*(?:from|import) engines\b(?!\.tables\b| import tables$)", re.MULTILINE)


@dataclass(frozen=True)
class Entrant:
    """A player as plain data that can be sent to a worker.

    The kind `program` runs in the sandbox. Every other kind is a yardstick: a trusted player of fixed strength.
    """

    name: str
    kind: str = "program"
    level: int = 0
    source: str = ""
    """A program's text, or the command of an engine that speaks one of `PROTOCOLS`."""
    scaffolding: bool = False
    """Whether a program may use `engines`, with its weights and its solver."""
    load_seconds: float = LOAD_SECONDS
    memory_mb: int = Caps.memory_mb
    patient_warm_up: bool = False


def resolve(text: str, size: int = 8) -> Entrant:
    """Returns the player that `text` names. Raises `UserError` if there is none, or it cannot play on this size."""
    kind, colon, level = text.strip().partition(":")
    kind = kind.lower()
    if kind in BASELINES and not colon:
        return Entrant(kind, kind)
    if kind in PROTOCOLS and colon:
        entrant = _command_entrant(kind, level)
    elif kind == "master" and not colon:
        entrant = Entrant(kind, source=master_source(), scaffolding=True)
    elif kind in _DEEPEST:
        if not re.fullmatch(r"[0-9]{1,3}", level) or not 1 <= int(level) <= _DEEPEST[kind]:
            raise UserError(f"{text} needs a level from 1 to {_DEEPEST[kind]}, as in {kind}:4")
        entrant = Entrant(f"{kind}:{int(level)}", kind, int(level))
    else:
        entrant = _read_entrant(text)
    if size != 8 and (entrant.level or entrant.scaffolding):
        raise UserError(f"{text} plays on 8x8 only, not on {size}x{size}")
    engine = ENGINE_KINDS.get(entrant.kind)
    if engine and not find(engine):
        raise UserError(f"{text} needs {engine.name}: {engine.remedy}")
    return entrant


def is_yardstick(name: str) -> bool:
    """Returns whether a player is a yardstick, going by its name, since a stored game records nothing else."""
    kind, colon, _ = name.partition("#")[0].partition(":")
    return kind in (*PROTOCOLS, *_DEEPEST) if colon else kind in BASELINES


def make_contestant(entrant: Entrant, sandbox: Sandbox, clock_ms: int) -> Contestant:
    """Returns the contestant that plays for an entrant in this process. The caller must close it."""
    if entrant.kind == "program":
        return SandboxedProgram(
            entrant.source,
            sandbox,
            clock_ms,
            load_seconds=entrant.load_seconds,
            caps=Caps(memory_mb=entrant.memory_mb),
            scaffolding=entrant.scaffolding,
            patient_warm_up=entrant.patient_warm_up,
        )
    if entrant.kind in PROTOCOLS or entrant.kind in ENGINE_KINDS:
        # Only Egaroucid can change its level at no cost. For the others, each level has a process of its own.
        process_level = 0 if entrant.kind in ("egaroucid", "egaroucid4") else entrant.level
        return Level(_shared_engine(entrant.kind, process_level, entrant.source), entrant.level)
    ai = import_module(f"engines.programs.{entrant.kind}").ai
    return Builtin(partial(ai, depth=entrant.level) if entrant.level else ai)


def master_source() -> str:
    return (files("arena.games.othello") / "master.py").read_text()


def find(kind: EngineKind) -> Path | None:
    """Returns the path of an outside engine's executable, or None if it is not installed."""
    try:
        return kind.find()
    except FileNotFoundError as error:
        raise UserError(str(error)) from None


def open_engine(kind: str, level: int, command: str = "") -> Engine:
    if kind == "gtp":
        return gtp.Gtp(f"gtp:{command}", _split_command(kind, command), Path())
    if kind == "nboard":
        return nboard.NBoard(f"nboard:{command}", _split_command(kind, command), Path())
    binary = find(ENGINE_KINDS[kind])
    assert binary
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
def _shared_engine(kind: str, level: int, command: str) -> Engine:
    """Returns an engine that all the games in this process share, and that is closed when the process exits."""
    engine = open_engine(kind, level, command)
    atexit.register(engine.close)
    return engine


def _command_entrant(kind: str, text: str) -> Entrant:
    """Returns the engine that a command starts. NBoard has to send it a depth, which may come before the command."""
    command, depth = text, 0
    if kind == "nboard":
        given = re.fullmatch(r"([1-9][0-9]?):(.*)", text, re.DOTALL)
        command, depth = (given[2], int(given[1])) if given else (text, _NBOARD_DEPTH)
    _split_command(kind, command)
    return Entrant(f"{kind}:{text}", kind, depth, command)


def _split_command(kind: str, command: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise UserError(f"{kind}:{command} is not a command: {error}") from None
    first = words[0] if words else ""
    program = shutil.which(expand_home(first).absolute() if "/" in first else first)
    if not program:
        raise UserError(f"{kind}:{command} needs a program that can be run, as in '{kind}:{PROTOCOLS[kind]}'")
    return [str(program), *words[1:]]


def as_judged(name: str, source: str, run: Run) -> Entrant:
    """Returns a run's program as an entrant with the same limits and scaffolding that it had in that run."""
    limits = {key: value for key, value in run.settings.task.items() if key in ("load_seconds", "memory_mb")}
    limits["patient_warm_up"] = run.settings.task.get("patient_warm_up", True)  # release 1 stored no such setting
    return Entrant(name, source=source, scaffolding=run.settings.task_name == MASTER_TASK, **limits)


def _read_entrant(text: str) -> Entrant:
    """Returns the program in a file or a run. A file gets the scaffolding if it imports `engines` beyond `tables`."""
    folder = Path(text if Path(text).exists() else text.rpartition("@")[0] or text)
    if not (text.lower().endswith(".py") or folder.exists()):
        raise UserError(f"there is no player {text!r}; give {CHOICES}")
    name, source = read_program(text)
    if not folder.is_dir():
        return Entrant(name, source=source, scaffolding=bool(_USES_ENGINES.search(source)))
    with Run(folder) as run:
        return as_judged(name, source, run)
