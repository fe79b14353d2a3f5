"""Decides which state a child starts from, whose learning it is shown, and which states can be dropped."""

import hashlib
from collections.abc import Iterable
from itertools import islice

from evolve.records import Learning, Program
from evolve.search.history import History
from evolve.search.selection import INDEPENDENT
from evolve.storage.run import Run
from evolve.tasks.learning import inherits_state, learns

_TOP_KEPT = 10
"""So many of the best programs keep their state in any case, for a task's closing work and for a fork."""


class Inheritance:
    def __init__(self, run: Run, history: History) -> None:
        self._store, self._history, self._seed = run.store, history, run.settings.seed
        self._settings = run.settings.learning
        is_control = run.settings.search.name.lower() == INDEPENDENT
        self._window = 0 if is_control else self._settings.others

    def starting_state(self, source: str, parent_id: int | None) -> bytes:
        """Returns the parent's state or, if it has none, that of its nearest ancestor with one.

        The ancestors are read from the database, since in a fork they may still be waiting for their results.
        """
        while parent_id and inherits_state(source) and (ancestor := self._store.program(parent_id)):
            if packed := self._store.state(ancestor.state):
                return packed
            parent_id = ancestor.parent_id
        return b""

    def learning_step(self, child: Program) -> tuple[Learning, tuple[int, ...]] | None:
        """Returns a child's learning step, if it has one, and the ids of the programs whose states that is given."""
        if not (self._settings.seconds and learns(child.source)):
            return None
        recent = self._recent_learners()
        inherited = self._inherited_ids(self._history.parent_of(child))
        others = {program.id: self._store.state(program.state) for program in recent if program.id not in inherited}
        given = {program_id: packed for program_id, packed in others.items() if packed}
        seed = int.from_bytes(hashlib.sha256(f"{self._seed} {child.id}".encode()).digest()[:4])
        return Learning(self._settings.seconds, self._settings.state_mb, seed, tuple(given.values())), tuple(given)

    def drop_unneeded(self, possible_parents: Iterable[Program]) -> None:
        """Drops every state but those of these programs, the starts, the best ones past and present, and the latest."""
        ever_best = [self._history.programs[program_id] for program_id in self._history.ever_best_ids]
        starts = [program for program in self._history.programs.values() if program.origin == "start"]
        kept = [*possible_parents, *ever_best, *starts, *self._store.top(_TOP_KEPT), *self._recent_learners()]
        finished = {program.state for program in self._history.programs.values()}
        if unneeded := (self._store.state_digests() & finished) - {program.state for program in kept}:
            self._store.drop_states(unneeded)

    def _recent_learners(self) -> list[Program]:
        """Returns the children among the latest results that have learned, oldest first."""
        latest = list(islice(reversed(self._history.programs.values()), self._window))
        return [each for each in reversed(latest) if each.state and each.origin != "start" and learns(each.source)]

    def _inherited_ids(self, parent: Program | None) -> set[int]:
        """Returns the programs whose learning a parent's state holds, as far back as the recent ones go."""
        inherited: set[int] = set()
        for ancestor in self._history.ancestry(parent, self._window):
            inherited |= {ancestor.id, *ancestor.learned_from}
        return inherited
