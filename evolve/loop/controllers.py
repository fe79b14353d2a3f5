"""Logic across iterations, written with the same hooks that a user's controller has."""

import heapq
import random
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from evolve.config.plugins import load_class
from evolve.config.settings import Settings
from evolve.errors import UserError
from evolve.loop.discovery import DiscoveryController
from evolve.project import is_project
from evolve.propose.llm.advice import NO_ADVICE
from evolve.propose.llm.prompts import context_builder
from evolve.propose.plan import Plan
from evolve.records import Program, Prompt
from evolve.search.selection import Adaptive, Archipelago, ProgramDatabase

_RUNNERS_UP = 20
_APPROACHES, _LONGEST_APPROACH, _MOST_APPROACHES_LISTED = 3, 800, 9
_NUMBERED_ITEM = re.compile(r"^[#* ]*\d[.)]\**\s", re.MULTILINE)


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
        draws = _exploring({**plan.draws, "controller": "stagnation"}, self.settings)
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


class NewApproaches(DiscoveryController):
    """The controller of `adaptive`. When all islands have stalled, it asks the model for wholly different approaches.

    Each of the next prompts then carries one of them.
    """

    database: Adaptive
    _waiting: Sequence[str] = ()
    _suggested: Sequence[str] = ()
    _is_asking = _has_asked = False

    def observe(self, program: Program, improved: bool) -> None:
        super().observe(program, improved)
        if program.id not in self.accepted_ids:
            self.database.add_failure(program)
        self._has_asked &= self.database.has_stalled

    async def reflect(self) -> None:
        await super().reflect()
        if self._is_asking or self._has_asked or not self.database.has_stalled:
            return
        self._is_asking = True
        try:
            answer = await self.ask(*self._questions())
        finally:
            self._is_asking = False
        self.store_note({"approaches": _list_in(answer)})

    def recall(self, note: Any) -> None:
        super().recall(note)
        if isinstance(note, dict) and "approaches" in note:
            self._waiting, self._has_asked = note["approaches"], True
            self._suggested = [*self._suggested, *self._waiting][-_MOST_APPROACHES_LISTED:]

    def plan(self, rng: random.Random) -> Plan:
        plan = super().plan(rng)
        if not plan.parent:
            return plan
        if self._waiting and plan.draws["model"] in self._model_names:
            return self._with_an_approach(plan)
        if self.database.explores:
            return replace(plan, draws=_exploring({**plan.draws, "aim": "explore"}, self.settings))
        return replace(plan, draws={**plan.draws, "aim": "refine"})

    def _with_an_approach(self, plan: Plan) -> Plan:
        """Other programs and the advice are left out, since they would pull the model back."""
        assert plan.parent
        approach, *self._waiting = self._waiting
        draws = _exploring({**plan.draws, "aim": "new approach"}, self.settings)
        if "edit" in draws:
            may_rewrite = "rewrite" in self.settings.prompt.edits and not is_project(plan.parent.source)
            draws |= {"edit": "rewrite" if may_rewrite else "diff", "advice": NO_ADVICE}
        note = f"The search has stalled, so build this approach instead: {approach}"
        return replace(plan, inspirations=(), draws=draws, note=note)

    def _questions(self) -> list[Prompt]:
        builder = context_builder(self.task, self.settings)
        values = {
            "best": self.history.best,
            "tried": self._suggested,
            "count": _APPROACHES,
            "recent": self.history.latest,
        }
        system = builder.render("system.jinja")
        return [
            Prompt(system, builder.render("approaches.jinja", show_source=show, **values)) for show in (True, False)
        ]


def _list_in(answer: str) -> list[str]:
    """Returns the items of a numbered list, or else the paragraphs."""
    items = _NUMBERED_ITEM.split(answer)[1:] or answer.split("\n\n")
    return [" ".join(item.split())[:_LONGEST_APPROACH] for item in items if item.strip()][:_APPROACHES]


def _exploring(draws: dict[str, str], settings: Settings) -> dict[str, str]:
    """Returns a plan's draws, changed so that a model is asked for something new."""
    if "imperative" in draws and "explore" in settings.prompt.imperatives:
        draws = draws | {"imperative": "explore"}
    return draws | {"edit": "rewrite"} if draws.get("edit") == "crossover" else draws


CONTROLLERS: dict[str, type[DiscoveryController]] = {"stagnation": Stagnation, "rotation": Rotation, "gating": Gating}


def combine(names: Sequence[str], database: ProgramDatabase) -> type[DiscoveryController]:
    """Returns a class that inherits from all the named controllers. The first one's hooks are called first."""
    named = list(dict.fromkeys(load_class(name, DiscoveryController, CONTROLLERS) for name in names))
    if isinstance(database, Adaptive):
        named.append(NewApproaches)
    bases = [base for base in named if not any(other is not base and issubclass(other, base) for other in named)]
    combined = type("Controller", tuple(bases or [DiscoveryController]), {})
    if issubclass(combined, Rotation) and not isinstance(database, Archipelago):
        raise UserError("the controller rotation needs islands; add --search islands or --search map_elites")
    return combined
