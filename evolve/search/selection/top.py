"""Selectors that breed from the best."""

import bisect
import random

from evolve.config.settings import SearchSettings
from evolve.records import Program
from evolve.search.selection.base import ProgramDatabase, Sample


class TopK(ProgramDatabase):
    """The best program is the parent, and the next best are the inspirations."""

    def __init__(self, settings: SearchSettings) -> None:
        super().__init__(settings)
        self.top: list[Program] = []

    def add(self, program: Program) -> None:
        bisect.insort(self.top, program, key=lambda other: other.rank)
        del self.top[self.settings.inspirations + 1 :]

    def sample(self, rng: random.Random) -> Sample:
        parent = self.choose_parent(rng)
        return Sample(parent, [other for other in self.top if other is not parent][: self.settings.inspirations])

    def possible_parents(self) -> list[Program]:
        return self.top

    def choose_parent(self, rng: random.Random) -> Program:
        return self.top[0]


class BestOfN(TopK):
    """One parent is kept for `best_of_n` children. Then the best so far takes its place."""

    _children = 0

    def possible_parents(self) -> list[Program]:
        return [*self.top, self._parent] if self._children else self.top

    def choose_parent(self, rng: random.Random) -> Program:
        if self._children % self.settings.best_of_n == 0:
            self._parent = self.top[0]
        self._children += 1
        return self._parent
