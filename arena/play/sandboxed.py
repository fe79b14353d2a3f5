"""Seats an untrusted `ai()` program at the referee's table, from behind the sandbox."""

import hashlib
import random
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from arena.play.records import Game
from arena.runner import program as runner
from evolve.api import Result, Status
from evolve.sandbox import Caps, Died, Overtime, Profile, Sandbox, SandboxedProcess
from othello.openings import random_position
from othello.position import Position
from othello.referee import CLOCK_MS, Answer, Contestant

LOAD_SECONDS = 15.0

_LONGEST_DETAIL = 2000
_BARE = Profile(
    "arena.runner.program:serve",
    "arena.runner.numba_warmup:warm_up",
    packages=("othello",),
    hidden=("arena", "engines"),
)
_SCAFFOLDED = replace(
    _BARE, warm_up="arena.runner.program:warm_scaffolding", packages=("othello", "engines"), hidden=("arena",)
)


def version_of(source: str) -> str:
    return hashlib.sha256(source.encode(errors="replace")).hexdigest()[:8]


class SandboxedProgram(Contestant):
    """The process lives from game to game. If it is killed or dies, the next game loads a new one."""

    def __init__(
        self,
        source: str,
        sandbox: Sandbox,
        clock_ms: int,
        *,
        load_seconds: float = LOAD_SECONDS,
        caps: Caps | None = None,
        scaffolding: bool = False,
    ) -> None:
        """Without `scaffolding`, the program cannot reach the package `engines`, with its weights and its solver."""
        self._source = source.encode(errors="replace")
        self._sandbox, self._clock_ms, self._load_limit = sandbox, clock_ms, load_seconds
        self._profile = replace(_SCAFFOLDED if scaffolding else _BARE, caps=caps or Caps())
        self._cell: SandboxedProcess | None = None
        self._seed = runner.KEEP_SEED
        self.version = version_of(source)
        self.load_failure: Result | None = None
        """Why it could not be loaded. It is not tried again, and forfeits every game."""
        self.last_failure: Status = "invalid"
        """What kind of failure its last answer was, should the referee refuse it."""
        self.load_seconds = 0.0
        self._death = ""

    def load(self, size: int = 8) -> None:
        """Load and warm up, unless that is done or has failed."""
        if self._cell or self.load_failure:
            return
        cell = self._sandbox.spawn(self._profile)
        limit, clock = int(self._load_limit * 1e6), (min(self._clock_ms, CLOCK_MS) * 1000,) * 2
        try:
            if refusal := cell.ask(self._source, limit):
                self.load_failure = Result.failure(*_read_failure(refusal))
            else:
                for position in _warm_up_positions(size):
                    cell.ask(_request(position, clock, runner.KEEP_SEED), limit)
        except Overtime:
            self.load_failure = Result.failure("timeout", f"loading and warming up took over {self._load_limit:g} s")
        except Died as death:
            self.load_failure = Result.failure("error", cell.describe_death(death))
        if self.load_failure:
            cell.close()
        else:
            self._cell, self.load_seconds = cell, cell.used / 1e6

    def start(self, position: Position, seed: int) -> None:
        self.load(position.rules.size)
        self._seed = seed
        if self._cell:
            self._cell.reset_clock()

    def choose(self, position: Position, micros_left: tuple[int, int]) -> Answer:
        cell, left = self._cell, micros_left[position.player._value_]
        if self.load_failure:
            return Answer(None, left if self.load_failure.status == "timeout" else 0, self.load_failure.message)
        if cell is None:
            return Answer(None, 0, self._death)
        before, seed, self._seed = cell.used, self._seed, runner.KEEP_SEED
        try:
            reply = cell.ask(_request(position, micros_left, seed), before + left)
        except Overtime:
            self._cell = None
            return Answer(None, cell.used - before)
        except Died as death:
            self._cell, self._death, self.last_failure = None, cell.describe_death(death), "error"
            return Answer(None, 0, self._death)
        if len(reply) == 2:
            self.last_failure = "invalid"
            return Answer((reply[0], reply[1]), cell.used - before)
        self.last_failure, detail = _read_failure(reply)
        return Answer(None, cell.used - before, detail)

    def forfeit(self, games: Sequence[Game]) -> Result:
        """The failure of a candidate that forfeited these, its first games."""
        reason, detail = games[-1].reason, games[-1].side((len(games) - 1) % 2).detail
        status = "timeout" if reason == "time_limit" else self.last_failure
        return Result.failure(status, f"forfeited its first {len(games)} games ({reason}): {detail}")

    def close(self) -> None:
        cell, self._cell = self._cell, None
        if cell:
            cell.close()


def _request(position: Position, micros_left: tuple[int, int], seed: int) -> bytes:
    black, white = micros_left
    header = runner.REQUEST.pack(position.rules.size, position.player._value_, black // 1000, white // 1000, seed)
    return header + position.board().tobytes()


def _read_failure(reply: bytes) -> tuple[Status, str]:
    status, _, detail = reply[:_LONGEST_DETAIL].decode(errors="replace").partition(" ")
    return "invalid" if status == "invalid" else "error", detail or "it sent nonsense to the referee"


@cache
def _warm_up_positions(size: int) -> list[Position]:
    """Opening, middle game and two endgames, so that code which only runs late is compiled too."""
    rng, squares, positions = random.Random(size), size * size - 4, []
    for plies in (2, squares // 2 - 1, max(squares - 12, 0), squares - 5):
        while not (position := random_position(rng, plies, size)).legal:
            pass
        positions.append(position)
    return positions
