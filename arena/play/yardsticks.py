"""The two kinds of trusted contestant: one of our own `ai()` functions, and an outside engine."""

import re
import shlex
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from arena.rules.contestants import Answer, Contestant, ContestantFault
from arena.rules.game import Ai, AnyGame
from arena.runner.seeding import seed_generators
from engines.outside import Engine, EngineKind
from engines.process import EngineFault
from evolve.api import Check, UserError, expand_home


class Builtin(Contestant):
    """A yardstick that calls an `ai()` directly. Use it only for our own code, since it has no sandbox or clock."""

    timed = False

    def __init__(self, game: AnyGame, ai: Ai) -> None:
        self._game, self._ai = game, ai

    def start(self, position: Any, seed: int) -> None:
        seed_generators(seed)

    def choose(self, position: Any, micros_left: tuple[int, int]) -> Answer:
        began = time.thread_time_ns()
        move = self._ai(*self._game.arguments(position), (micros_left[0] // 1000, micros_left[1] // 1000))
        return Answer(move, (time.thread_time_ns() - began) // 1000)


class Outside(Contestant):
    """An engine at one strength. Contestants may share an engine, so closing one leaves it running."""

    timed = False

    def __init__(self, engine: Engine, move: Callable[[Any, tuple[int, int]], Any]) -> None:
        """`move` asks the engine, given a position and the microseconds that each side has left."""
        self.engine, self._move = engine, move

    def start(self, position: Any, seed: int) -> None:
        with _as_a_contestants_fault():
            self.engine.begin_game()
        self.version = self.engine.version

    def choose(self, position: Any, micros_left: tuple[int, int]) -> Answer:
        began = time.perf_counter_ns()
        with _as_a_contestants_fault():
            return Answer(self._move(position, micros_left), (time.perf_counter_ns() - began) // 1000)


@contextmanager
def _as_a_contestants_fault() -> Iterator[None]:
    try:
        yield
    except EngineFault as fault:
        raise ContestantFault(str(fault)) from None


def find(kind: EngineKind) -> Path | None:
    """Returns the path of an outside engine's executable, or None if it is not installed."""
    try:
        return kind.find()
    except FileNotFoundError as error:
        raise UserError(str(error)) from None


def require(kind: EngineKind, player: str) -> Path:
    binary = find(kind)
    if not binary:
        raise UserError(f"{player} needs {kind.name}: {kind.remedy}")
    return binary


def check_engine(name: str, kind: EngineKind, game: AnyGame, open_one: Callable[[], Outside]) -> Check:
    """Returns the doctor's check of an outside engine: whether it is installed, and whether it answers with a move."""
    try:
        binary = find(kind)
        if binary is None:
            return Check(name, None, f"not found; {kind.remedy}")
        contestant, start = open_one(), game.after(())
        with closing(contestant.engine) as engine:
            engine.timeout = 60
            contestant.start(start, 0)
            move = game.move_name(start, contestant.choose(start, (10**6, 10**6)).move)
    except (UserError, ContestantFault) as error:
        return Check(name, False, str(error))
    return Check(name, True, f"{binary}, version {engine.version or 'unknown'}, opened with {move}")


def read_level(text: str, allowed: range, example: int) -> int:
    """Returns the number in a player's name such as `edax:4`."""
    kind, _, level = text.strip().partition(":")
    if not re.fullmatch(r"[0-9]{1,4}", level) or int(level) not in allowed:
        raise UserError(f"{text} needs a level from {allowed[0]} to {allowed[-1]}, as in {kind.lower()}:{example}")
    return int(level)


def split_command(kind: str, command: str, example: str) -> list[str]:
    """Returns the words of the command in a player's name such as `gtp:COMMAND`."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise UserError(f"{kind}:{command} is not a command: {error}") from None
    first = words[0] if words else ""
    program = shutil.which(expand_home(first).absolute() if "/" in first else first)
    if not program:
        raise UserError(f"{kind}:{command} needs a program that can be run, as in '{kind}:{example}'")
    return [str(program), *words[1:]]
