"""A contestant that runs an untrusted `ai()` program in the sandbox."""

import hashlib
import random
import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.play.records import Game
from arena.play.referee import CLOCK_MS
from arena.rules.contestants import LOAD_SECONDS, Answer, Contestant
from arena.rules.game import USUAL_SIZE, AnyGame
from arena.runner import program as runner
from arena.runner.compile_notices import COMPILING, THINKING
from evolve.api import Result, Status
from evolve.sandbox import Caps, Died, NeedsRestart, Overtime, Sandbox, SandboxedProcess
from evolve.ui import harmless

_WARM_UP_GRACE_MS = 1000
"""How much longer than a whole game's clock one warm-up call may think."""
_LONGEST_DETAIL = 2000
_OUTPUT_SHOWN = 800
_CRASH_REPORT = "Fatal Python error: "
"""The start of what `faulthandler` prints when a signal such as SIGSEGV ends the process."""
_CRASH_FRAME = re.compile(r'/program\.py", line (\d{1,7}) in (\S{1,80})')


def version_of(source: str) -> str:
    return hashlib.sha256(source.encode(errors="replace")).hexdigest()[:8]


class Estimate(NamedTuple):
    margins: NDArray[np.float32]
    micros: int


class SandboxedProgram(Contestant):
    """A program whose process lives from game to game, with the caps applied to each game.

    The program is loaded again if its process has died, or if earlier games have left too much behind in it.
    """

    def __init__(
        self,
        game: AnyGame,
        source: str,
        sandbox: Sandbox,
        clock_ms: int,
        *,
        load_seconds: float = LOAD_SECONDS,
        caps: Caps | None = None,
        scaffolding: bool = False,
        patient_warm_up: bool = False,
        size: int = USUAL_SIZE,
    ) -> None:
        """Without `scaffolding`, the program cannot reach the package `engines`, with its weights and its solver.

        With `patient_warm_up`, a warm-up call may think for all of `load_seconds`.
        """
        self.game = game
        self._patient_warm_up = patient_warm_up
        self._source = source.encode(errors="replace")
        self._sandbox = sandbox
        self._clock_ms, self._size = clock_ms, size
        self._load_limit = load_seconds
        self._profile = replace(game.profile(source, scaffolding), caps=caps or Caps())
        self._process: SandboxedProcess | None = None
        self._seed = runner.KEEP_SEED
        self.version = version_of(source)
        self.load_failure: Result | None = None
        """Why it could not be loaded. It is not tried again, and forfeits every game."""
        self.last_failure: Status = "invalid"
        """The status that its last answer earns if the referee refuses it."""
        self.load_seconds = 0.0
        self.micros_by_ply = Counter[int]()
        """The time that its moves took in all its games, by the number of moves played before each."""
        self._death = ""
        self._last_process: SandboxedProcess | None = None

    def load(self) -> None:
        """Load and warm up, unless that is done or has failed."""
        if self._process or self.load_failure:
            return
        process = self._sandbox.spawn(self._profile)
        self._last_process = process
        try:
            self.load_failure = self._load_into(process)
        except Overtime:
            self.load_failure = Result.failure("timeout", self._too_slow_to_load)
        except Died as death:
            self.load_failure = Result.failure("error", self._describe_death(process, death))
        if self.load_failure:
            process.close()
            self.load_failure = self._with_output(self.load_failure)
        else:
            self._process = process
            self.load_seconds = process.used / 1e6

    def start(self, position: Any, seed: int) -> None:
        self.load()
        self._seed = seed
        if self._process:
            self._process.start_round()

    def choose(self, position: Any, micros_left: tuple[int, int]) -> Answer:
        left = micros_left[self.game.turn(position)]
        if self.load_failure:
            return Answer(None, left if self.load_failure.status == "timeout" else 0, self.load_failure.message)
        process = self._process
        if process is None:
            return Answer(None, 0, self._death)
        before = process.used
        seed = self._seed
        self._seed = runner.KEEP_SEED
        try:
            reply = process.ask(self._request(position, micros_left, seed), before + left)
        except NeedsRestart:  # only at a game's first move, and never in a new process
            self._process = None
            self.start(position, seed)
            return self.choose(position, micros_left)
        except Overtime:
            self._process = None
            self.micros_by_ply[len(position.moves)] += process.used - before
            return Answer(None, process.used - before)
        except Died as death:
            self._process = None
            self._death = self._describe_death(process, death)
            self.last_failure = "error"
            return Answer(None, 0, self._death)
        self.micros_by_ply[len(position.moves)] += process.used - before
        if reply.startswith(runner.ANSWER):
            self.last_failure = "invalid"
            try:
                return Answer(self.game.unpack_answer(reply[1:_LONGEST_DETAIL], position), process.used - before)
            except ValueError as error:
                return Answer(None, process.used - before, str(error))
        self.last_failure, detail = _read_failure(reply)
        return Answer(None, process.used - before, detail)

    def estimate(self, boards: NDArray[np.uint64]) -> Estimate | None:
        """Returns what the program's `estimate` says of some positions, or None if that gives no number for each.

        `boards` has a row of the movers' discs, and one of their opponents'.
        """
        self.load()
        if not (process := self._process):
            return None
        process.start_round()
        try:
            reply = process.ask(runner.ESTIMATE + boards.tobytes(), int(self._load_limit * 1e6))
        except (Overtime, Died):
            self._process = None
            return None
        if len(reply) != 4 * boards.shape[1]:
            return None
        margins = np.frombuffer(reply, np.float32)
        return Estimate(margins, process.used) if np.isfinite(margins).all() else None

    def forfeit(self, games: Sequence[Game]) -> Result:
        """Returns the result of a candidate that forfeited all of `games`, which were its first, and closes it."""
        last = games[-1]
        detail = last.side((len(games) - 1) % 2).detail
        status = "timeout" if last.reason == "time_limit" else self.last_failure
        self.close()
        message = f"forfeited its first {len(games)} games ({last.reason}): {detail}"
        return self._with_output(Result.failure(status, message))

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.close()

    def describe_output(self) -> str:
        """Returns the end of what it printed since its last game began, under a heading, or else an empty string.

        That is known only once it is closed.
        """
        output = self._last_process.output if self._last_process else ""
        printed = harmless(output.partition(_CRASH_REPORT)[0].strip())
        if not printed:
            return ""
        if len(printed) > _OUTPUT_SHOWN:
            printed = f"…{printed[-_OUTPUT_SHOWN:]}"
        return f"The end of what it printed:\n{textwrap.indent(printed, '    ')}"

    def _with_output(self, failure: Result) -> Result:
        return replace(failure, feedback=self.describe_output())

    def _describe_death(self, process: SandboxedProcess, death: Died) -> str:
        """Returns the cause of death and, after a crash, the line of the program that was running."""
        _, crashed, report = process.output.partition(_CRASH_REPORT)
        if not crashed:
            return process.describe_death(death)
        frame = _CRASH_FRAME.search(report)
        lines = self._source.splitlines()
        if not frame or not 1 <= int(frame[1]) <= len(lines):
            return str(death)
        code = lines[int(frame[1]) - 1].decode().strip()[:200]
        return f"{death}\n  line {frame[1]}, in {frame[2]}: {code}"

    @property
    def _too_slow_to_load(self) -> str:
        return f"loading and warming up took over {self._load_limit:g} s"

    def _load_into(self, process: SandboxedProcess) -> Result | None:
        """Send the source and make the warm-up calls. Returns the failure, if there is one."""
        limit = int(self._load_limit * 1e6)
        game_class = f"{type(self.game).__module__}:{type(self.game).__qualname__}\n"
        if refusal := process.ask(game_class.encode() + self._source, limit):
            return Result.failure(*_read_failure(refusal))
        for position in _warm_up_positions(self.game, self._size):
            if failure := self._warm_up(process, position, limit):
                return failure
        return None

    def _warm_up(self, process: SandboxedProcess, position: Any, limit: int) -> Result | None:
        """Call `ai()` once and ignore its answer. Returns a failure if it thinks for longer than any game allows.

        Compiling and filling tables do not count as thinking. A program that fakes either is still held to `limit`.
        """
        shown = min(self._clock_ms, CLOCK_MS) * 1000
        patience = limit if self._patient_warm_up else (self._clock_ms + _WARM_UP_GRACE_MS) * 1000
        request = self._request(position, (shown, shown), runner.WARM_UP)
        while True:
            try:
                reply = process.ask_unless_stalled(request, limit, patience)
            except Overtime:
                return self._out_of_time(position, past_load_limit=process.used >= limit)
            while reply == COMPILING and process.used < limit:
                reply = process.ask(b"", limit)
            if reply not in (COMPILING, THINKING):
                return None
            if process.used >= limit:  # `ask` does not refuse a late reply, and notices could come for ever
                raise Overtime
            request = b""

    def _out_of_time(self, position: Any, past_load_limit: bool) -> Result:
        if past_load_limit:
            cause = self._too_slow_to_load
        else:
            cause = f"one move took longer than its {self._clock_ms} ms for a whole game"
        where = f"a warm-up position after {len(position.moves)} moves"
        return Result.failure("timeout", f"ai() ran out of time on {where}: {cause}")

    def _request(self, position: Any, micros_left: tuple[int, int], seed: int) -> bytes:
        black, white = micros_left
        return runner.REQUEST.pack(seed, black // 1000, white // 1000) + self.game.pack_position(position)


def _read_failure(reply: bytes) -> tuple[Status, str]:
    status, _, detail = reply[:_LONGEST_DETAIL].decode(errors="replace").partition(" ")
    return "invalid" if status == "invalid" else "error", detail or "its process sent a malformed reply"


@cache
def _warm_up_positions(game: AnyGame, size: int) -> list[Any]:
    """Returns positions from early and late in a game, so that code which only runs late is compiled too."""
    rng, positions = random.Random(size), []
    for plies in game.warm_up_plies(size):
        position = game.random_position(rng, plies, size)
        while game.ending(position):
            position = game.random_position(rng, plies, size)
        positions.append(position)
    return positions
