"""An AI player in the viewer: the object that the window holds, and the jobs that its background worker runs."""

import random
import time
from concurrent.futures import Future
from functools import cache

from arena.play.players import make_contestant
from arena.play.registry import load_game
from arena.play.sandboxed import SandboxedProgram
from arena.play.series import Conditions
from arena.play.yardsticks import Builtin
from arena.rules.contestants import Answer, Contestant, ContestantFault, Entrant
from arena.rules.values import Moves
from arena.viewer.background import BackgroundWorker, die_when_stopped
from evolve.api import Fault
from evolve.sandbox import Sandbox


class AiPlayer:
    """An entrant that loads and chooses its moves in a background worker of its own."""

    def __init__(self, entrant: Entrant, conditions: Conditions, origin: str, sandbox: str) -> None:
        self.entrant = entrant
        self._conditions, self._origin = conditions, origin
        self.timed = entrant.kind == "program"
        self.worker = BackgroundWorker(sandbox if self.timed else "none")
        self.ready: Future[str] = self._prepare()
        """Resolves to the reason why the player could not be loaded, or to an empty string if it is ready."""

    def reset(self) -> None:
        """Prepares the player again, since a loss on time or a cancelled move ends its process."""
        if self.ready.done():
            self.ready = self._prepare()

    def ask(self, moves: Moves, micros_left: tuple[int, int]) -> Future[Answer]:
        return self.worker.submit(_choose, self.entrant, self._conditions, self._origin, moves, micros_left)

    def _prepare(self) -> Future[str]:
        self.loading_since = time.monotonic()
        return self.worker.submit(_start, self.entrant, self._conditions, self._origin)


@cache
def _contestant(sandbox: Sandbox, entrant: Entrant, conditions: Conditions) -> Contestant:
    """Returns this worker's contestant, which is made and started on first use."""
    contestant = make_contestant(load_game(conditions.game), entrant, sandbox, conditions.clock_ms, conditions.size)
    if isinstance(contestant, Builtin):
        die_when_stopped()
    _begin(contestant, conditions, "")
    return contestant


def _begin(contestant: Contestant, conditions: Conditions, origin: str) -> None:
    start = load_game(conditions.game).after((), conditions.size, origin)
    try:
        contestant.start(start, random.SystemRandom().getrandbits(32))
    except ContestantFault as fault:
        raise Fault(str(fault)) from None


def _start(sandbox: Sandbox, entrant: Entrant, conditions: Conditions, origin: str) -> str:
    contestant = _contestant(sandbox, entrant, conditions)
    _begin(contestant, conditions, origin)
    failure = contestant.load_failure if isinstance(contestant, SandboxedProgram) else None
    return failure.message if failure else ""


def _choose(
    sandbox: Sandbox, entrant: Entrant, conditions: Conditions, origin: str, moves: Moves, micros_left: tuple[int, int]
) -> Answer:
    try:
        position = load_game(conditions.game).after(moves, conditions.size, origin)
        return _contestant(sandbox, entrant, conditions).choose(position, micros_left)
    except ContestantFault as fault:
        raise Fault(str(fault)) from None
