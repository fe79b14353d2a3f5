"""The control that evolution must beat: a selector that selects nothing."""

import random

from evolve.config.settings import SearchSettings
from evolve.errors import UserError
from evolve.records import Program
from evolve.search.selection.base import ProgramDatabase, Sample

INDEPENDENT = "independent"


class Independent(ProgramDatabase):
    """Every child comes from a starting program, with no inspirations."""

    def __init__(self, settings: SearchSettings) -> None:
        super().__init__(settings)
        self._starts: list[Program] = []

    def add(self, program: Program) -> None:
        if program.origin == "start":
            self._starts.append(program)

    def possible_parents(self) -> list[Program]:
        return self._starts

    def sample(self, rng: random.Random) -> Sample:
        if not self._starts:
            raise UserError(f"the search {INDEPENDENT} needs a starting program with a score; give a --start")
        return Sample(rng.choice(self._starts))
