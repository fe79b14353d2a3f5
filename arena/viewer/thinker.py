"""An AI in its chair: the window's end, and the jobs that its worker runs."""

import random
from concurrent.futures import Future
from functools import cache

from arena.play.players import ENGINE_KINDS, Entrant, make_contestant
from arena.play.sandboxed import SandboxedProgram
from arena.play.series import Conditions
from arena.viewer.background import Lane, die_when_stopped
from evolve.api import Fault
from evolve.sandbox import Sandbox
from othello.openings import Opening
from othello.position import Position
from othello.referee import Answer, Contestant, ContestantFault


class Thinker:
    def __init__(self, entrant: Entrant, conditions: Conditions, sandbox: str) -> None:
        self.entrant, self._conditions = entrant, conditions
        self.timed = entrant.kind == "program"
        self.lane = Lane(sandbox if self.timed else "none")
        self.ready: Future[str] = self._prepare()
        """Gives the reason why it could not be loaded, or an empty string."""

    def reset(self) -> None:
        """Get ready again, after a loss on time or a cancelled move has cost it its process."""
        if self.ready.done():
            self.ready = self._prepare()

    def ask(self, position: Position, micros_left: tuple[int, int]) -> Future[Answer]:
        return self.lane.submit(_choose, self.entrant, self._conditions, position.moves, micros_left)

    def _prepare(self) -> Future[str]:
        return self.lane.submit(_start, self.entrant, self._conditions)


@cache
def _seated(sandbox: Sandbox, entrant: Entrant, conditions: Conditions) -> Contestant:
    if entrant.kind not in ("program", "gtp", *ENGINE_KINDS):
        die_when_stopped()
    contestant = make_contestant(entrant, sandbox, conditions.clock_ms)
    _begin(contestant, conditions)
    return contestant


def _begin(contestant: Contestant, conditions: Conditions) -> None:
    try:
        contestant.start(Position.after(size=conditions.size), random.SystemRandom().getrandbits(32))
    except ContestantFault as fault:
        raise Fault(str(fault)) from None


def _start(sandbox: Sandbox, entrant: Entrant, conditions: Conditions) -> str:
    _begin(contestant := _seated(sandbox, entrant, conditions), conditions)
    failure = contestant.load_failure if isinstance(contestant, SandboxedProgram) else None
    return failure.message if failure else ""


def _choose(
    sandbox: Sandbox, entrant: Entrant, conditions: Conditions, moves: Opening, micros_left: tuple[int, int]
) -> Answer:
    try:
        return _seated(sandbox, entrant, conditions).choose(Position.after(moves, conditions.size), micros_left)
    except ContestantFault as fault:
        raise Fault(str(fault)) from None
