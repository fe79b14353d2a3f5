"""Adaptive search, after AdaEvolve (arXiv 2602.20133): recent gains decide where to work, and how boldly."""

import bisect
import math
import random
from collections import deque
from dataclasses import dataclass

from evolve.config.settings import SearchSettings
from evolve.records import Program
from evolve.search.selection.base import ProgramDatabase, Sample, by_rank, distance

_LEAST_EXPLORING, _MOST_EXPLORING = 0.15, 0.5
_TEMPERATURE = 0.8
"""A child that explores has another parent than the island's best about three times in ten."""
_MEMORY = 0.9
_NOTABLE = 0.003
"""A gain is notable if it is this share of all that the run has gained."""
_CURIOSITY = 0.2
"""The weight of an island's uncertainty, against its recent gains as a share of the most productive island's."""


@dataclass
class Island:
    programs: list[Program]
    """Sorted best first."""
    squared_gain: float = 0
    """The moving average that the paper calls G."""
    gain: float = 0
    """The sum of its children's gains, which fades with each of them."""
    children: float = 0
    """Their number, which fades likewise."""
    visits: float = 0
    """Their number, which fades with every child of the run, so that a neglected island gets another turn."""

    @property
    def exploring(self) -> float:
        """The probability that its next child explores."""
        return _LEAST_EXPLORING + (_MOST_EXPLORING - _LEAST_EXPLORING) / (1 + math.sqrt(self.squared_gain) / _NOTABLE)


class Adaptive(ProgramDatabase):
    """It begins with one island, and opens another whenever all have stalled. Gains are shares of the run's own.

    Programs never migrate, so a young island is not overrun before it has shown what it can do. `sample` changes no
    state that a later one reads, so a run resumes exactly.
    """

    def __init__(self, settings: SearchSettings) -> None:
        super().__init__(settings)
        self.islands: list[Island] = []
        self.explores = False
        """Whether the latest sample is meant for a bold change."""
        self.without_gain = 0
        """The children since the last notable gain on any island, or since the last island opened."""
        self._recent: deque[Program] = deque(maxlen=settings.island_size)
        self._first_score = 0.0

    @property
    def has_stalled(self) -> bool:
        return self.without_gain >= self.settings.stall

    def add(self, program: Program) -> None:
        if not self.islands:
            self.islands.append(Island([program]))
            self._first_score = program.score
            return
        island = self._island_of(program)
        before = island.programs[0].score
        bisect.insort(island.programs, program, key=lambda other: other.rank)
        del island.programs[self.settings.island_size :]
        self._recent.append(program)
        if "island" in program.draws:
            self._record(island, self._share_of_the_runs_gain(before, program.score))

    def add_failure(self, program: Program) -> None:
        """Counts a child that has no score, or that a controller did not accept, as one with no gain."""
        if self.islands and "island" in program.draws:
            self._record(self._island_of(program), 0)

    def sample(self, rng: random.Random) -> Sample:
        bounds = self._upper_bounds()
        index = rng.choice([index for index, bound in enumerate(bounds) if bound == max(bounds)])
        island = self.islands[index]
        self.explores = rng.random() < island.exploring
        parent = by_rank(island.programs, rng, _TEMPERATURE) if self.explores else island.programs[0]
        others = island.programs
        if self.explores:
            leaders = [other.programs[0] for other in self.islands if other is not island]
            others = rng.sample(leaders, len(leaders)) + rng.sample(others, len(others))
        distinct = {other.id: other for other in others if other is not parent}  # a founder is on two islands
        return Sample(parent, list(distinct.values())[: self.settings.inspirations], index)

    def possible_parents(self) -> list[Program]:
        return [*self._recent, *(program for island in self.islands for program in island.programs)]

    def _island_of(self, program: Program) -> Island:
        """A child joins its parent's island. Any other program, such as one that the user added, joins the best."""
        if (index := program.draws.get("island", "")).isdecimal():
            return self.islands[int(index) % len(self.islands)]
        return min(self.islands, key=lambda island: island.programs[0].rank)

    def _share_of_the_runs_gain(self, before: float, after: float) -> float:
        if after <= before:
            return 0
        best = max(island.programs[0].score for island in self.islands)
        gain = after / 2 - before / 2  # halved, so that the difference of two huge scores cannot overflow
        return gain and gain / max(best / 2 - self._first_score / 2, gain)

    def _record(self, island: Island, gain: float) -> None:
        island.squared_gain = _MEMORY * island.squared_gain + (1 - _MEMORY) * gain**2
        island.gain, island.children = _MEMORY * island.gain + gain, _MEMORY * island.children + 1
        for each in self.islands:
            each.visits = _MEMORY * each.visits + (each is island)
        self.without_gain = 0 if gain >= _NOTABLE else self.without_gain + 1
        if self.without_gain >= 1.5 * self.settings.stall:  # the new approaches have had their turn
            self._open_an_island()

    def _upper_bounds(self) -> list[float]:
        """Returns UCB1's index for each island."""
        means = [island.gain / max(island.children, 1) for island in self.islands]
        all_visits = sum(island.visits for island in self.islands)
        return [
            mean / (max(means) or 1) + _CURIOSITY * math.sqrt(math.log1p(all_visits) / max(island.visits, 1e-9))
            for mean, island in zip(means, self.islands, strict=True)
        ]

    def _open_an_island(self) -> None:
        """Its founder is the recent child that is least like any island's best. It may replace the weakest island."""
        self.without_gain = 0
        leaders = [island.programs[0] for island in self.islands]
        candidates = [program for program in self._recent if program not in leaders]
        if not candidates or self.settings.islands == 1:
            return
        founder = max(candidates, key=lambda program: min(distance(program, leader) for leader in leaders))
        if len(self.islands) < self.settings.islands:
            self.islands.append(Island([founder]))
        else:
            self.islands[max(range(len(leaders)), key=lambda index: leaders[index].rank)] = Island([founder])
