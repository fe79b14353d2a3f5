"""The selector for several objectives."""

import random

from evolve.config.settings import SearchSettings
from evolve.errors import UserError
from evolve.pareto import SCORE, Front
from evolve.records import Program
from evolve.search.selection.base import ProgramDatabase, Sample


class Pareto(ProgramDatabase):
    """Parents come from the Pareto front, and more often from its sparse parts. So do the inspirations."""

    def __init__(self, settings: SearchSettings) -> None:
        super().__init__(settings)
        self.front = Front(settings.objectives or [SCORE])

    def add(self, program: Program) -> None:
        if not self.front.add(program) and not self.front.programs:
            metrics = ", ".join(program.result.metrics if program.result else ())
            raise UserError(
                f"search.objectives names {self.front.missing(program)[0]}, for which #{program.id} has no number;"
                f" choose from score, {metrics}"
            )

    def sample(self, rng: random.Random) -> Sample:
        [parent] = rng.choices(self.front.programs, self.front.room_around())
        others = [program for program in self.front.programs if program is not parent]
        return Sample(parent, rng.sample(others, min(self.settings.inspirations, len(others))))

    def possible_parents(self) -> list[Program]:
        return self.front.programs
