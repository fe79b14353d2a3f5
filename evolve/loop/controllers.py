"""Logic across iterations, written with the same three hooks that a user's controller has."""

import heapq
import random
from collections.abc import Iterable, Sequence
from dataclasses import replace

from evolve.config.plugins import load_class
from evolve.errors import UserError
from evolve.loop.discovery import DiscoveryController
from evolve.propose.plan import Plan
from evolve.records import Program
from evolve.search.selection import Archipelago, ProgramDatabase

_RUNNERS_UP = 20


class Stagnation(DiscoveryController):
    """After `patience` children with no new best, half of the next have a runner-up as parent, and explore."""

    _stalled = 0
    _runners_up: Sequence[Program] = ()

    def observe(self, program: Program, improved: bool) -> None:
        super().observe(program, improved)
        self._stalled = 0 if improved else self._stalled + 1
        if program.id in self.accepted_ids:
            # Keep one program of each score, or a plateau would fill the list.
            distinct = {other.score: other for other in [program, *self._runners_up]}
            self._runners_up = heapq.nsmallest(_RUNNERS_UP, distinct.values(), key=lambda other: other.rank)

    def possible_parents(self) -> Iterable[Program] | None:
        others = super().possible_parents()
        return None if others is None else [*others, *self._runners_up]

    def plan(self, rng: random.Random) -> Plan:
        plan = super().plan(rng)
        if self._stalled < self.settings.search.patience or not plan.parent or rng.random() < 0.5:
            return plan
        parent = rng.choice(self._runners_up)
        draws = {**plan.draws, "controller": "stagnation"}
        if "imperative" in draws and "explore" in self.settings.prompt.imperatives:
            draws["imperative"] = "explore"
        if draws.get("edit") == "crossover":
            draws["edit"] = "rewrite"
        return replace(
            plan,
            parent=parent,
            inspirations=[other for other in plan.inspirations if other.id != parent.id],
            draws=draws,
            note=f"The last {self._stalled} attempts found nothing better, so small changes are unlikely to help.",
        )


class Rotation(DiscoveryController):
    """Works on one island until `rotation_patience` children in a row fail to beat their parents, then moves on."""

    _turns = _misses = 0

    def observe(self, program: Program, improved: bool) -> None:
        super().observe(program, improved)
        if program.draws.get("island") == str(self._turns % self.settings.search.islands):
            self._misses = 0 if self.history.beats_parent(program) else self._misses + 1
            if self._misses == self.settings.search.rotation_patience:
                self._turns, self._misses = self._turns + 1, 0

    def plan(self, rng: random.Random) -> Plan:
        assert isinstance(self.database, Archipelago)
        self.database.focus = self._turns % self.settings.search.islands
        return super().plan(rng)


class Gating(DiscoveryController):
    """Only a child that beats its parent becomes a parent. The others are quoted in their parent's next prompts."""

    def accept(self, program: Program) -> bool:
        return super().accept(program) and self.history.beats_parent(program)


CONTROLLERS: dict[str, type[DiscoveryController]] = {"stagnation": Stagnation, "rotation": Rotation, "gating": Gating}


def combine(names: Sequence[str], database: ProgramDatabase) -> type[DiscoveryController]:
    """Returns a class that inherits from all the named controllers. The first one's hooks are called first."""
    named = list(dict.fromkeys(load_class(name, DiscoveryController, CONTROLLERS) for name in names))
    bases = [base for base in named if not any(other is not base and issubclass(other, base) for other in named)]
    combined = type("Controller", tuple(bases or [DiscoveryController]), {})
    if issubclass(combined, Rotation) and not isinstance(database, Archipelago):
        raise UserError("the controller rotation needs islands; add --search islands or --search map_elites")
    return combined
