"""Populations that evolve apart and trade their best: FunSearch's islands, and MAP-Elites."""

import random
from abc import abstractmethod
from collections import Counter
from collections.abc import Hashable
from itertools import groupby

from evolve.config.settings import SearchSettings
from evolve.errors import UserError
from evolve.records import Program
from evolve.search.selection.base import ProgramDatabase, Sample, by_rank, distance, softmax_choice

_MIGRANT_INSPIRATION = 0.25
"""How often the last inspiration is another island's best."""
_HOT, _COLD = 3.0, 0.5
"""The temperature of the choice of a cluster, at the start and the end of each reseeding interval."""


class Archipelago(ProgramDatabase):
    """The base of selectors with islands, each of which is a list of programs sorted best first.

    A child joins its parent's island, and a program with no island joins them all.
    """

    per_niche = 1

    def __init__(self, settings: SearchSettings) -> None:
        super().__init__(settings)
        self.islands: list[list[Program]] = [[] for _ in range(settings.islands)]
        self.focus: int | None = None
        """The island to sample from, which a controller may set. If it is None, an island is chosen at random."""
        self.added = 0

    @abstractmethod
    def niche(self, program: Program) -> Hashable:
        """Returns the program's niche. An island keeps only the best `per_niche` programs of each niche."""

    @abstractmethod
    def choose_parent(self, island: list[Program], rng: random.Random) -> Program: ...

    def add(self, program: Program) -> None:
        home = program.draws.get("island") if self.added else None
        destinations = [self.islands[int(home) % len(self.islands)]] if home else self.islands
        for island in destinations:
            self._insert(island, program)
        self.added += 1
        if self.added % self.settings.migration_interval == 0:
            for index, best in enumerate([island[0] for island in self.islands]):
                self._insert(self.islands[(index + 1) % len(self.islands)], best)

    def possible_parents(self) -> list[Program]:
        return [program for island in self.islands for program in island]

    def sample(self, rng: random.Random) -> Sample:
        index = rng.randrange(len(self.islands)) if self.focus is None else self.focus
        parent = self.choose_parent(self.islands[index], rng)
        count = self.settings.inspirations
        others = [program for program in self.islands[index] if program is not parent]
        best_other, rest = others[:1], others[1:]
        chosen = (best_other + rng.sample(rest, len(rest)))[:count]
        visitor = rng.choice(self.islands)[0]
        if count and visitor not in (parent, *chosen) and rng.random() < _MIGRANT_INSPIRATION:
            chosen = [*chosen[: count - 1], visitor]
        return Sample(parent, chosen, index)

    def _insert(self, island: list[Program], newcomer: Program) -> None:
        members = {member.id: member for member in [*island, newcomer]}
        niche_sizes = Counter[Hashable]()
        kept = []
        for program in sorted(members.values(), key=lambda member: member.rank):
            niche = self.niche(program)
            niche_sizes[niche] += 1
            if niche_sizes[niche] <= self.per_niche:
                kept.append(program)
        island[:] = kept[: self.settings.island_size]


class Islands(Archipelago):
    """FunSearch's selector, in which programs of equal score form a cluster.

    A cluster is drawn by rank under a cooling temperature, and then a short program in it. Each time the temperature
    reaches its lowest, the weaker half of the islands restart from the others' best.
    """

    per_niche = 3

    def niche(self, program: Program) -> Hashable:
        return program.score

    def add(self, program: Program) -> None:
        super().add(program)
        if self.added % self.settings.reseed_interval == 0:
            ranked = sorted(self.islands, key=lambda island: island[0].rank)
            for strong, weak in zip(ranked[: len(ranked) // 2], reversed(ranked), strict=False):
                weak[:] = strong[:1]

    def choose_parent(self, island: list[Program], rng: random.Random) -> Program:
        clusters = [list(cluster) for _, cluster in groupby(island, key=self.niche)]
        cooled = self.added % self.settings.reseed_interval / self.settings.reseed_interval
        temperature = _HOT + cooled * (_COLD - _HOT)
        cluster = softmax_choice(clusters, range(0, -len(clusters), -1), temperature, rng)
        return by_rank(cluster, rng)


class MapElites(Archipelago):
    """MAP-Elites: each island is a grid over `features`, with one elite per cell. It spans the values seen so far."""

    def __init__(self, settings: SearchSettings) -> None:
        super().__init__(settings)
        self._first: Program | None = None
        self._features: dict[int, list[float | None]] = {}
        self._spans: dict[int, tuple[float, float]] = {}

    def add(self, program: Program) -> None:
        self._first = self._first or program
        values = [self._measure(program, name) for name in self.settings.features]
        self._features[program.id] = values
        for axis, value in enumerate(values):
            if value is not None:
                low, high = self._spans.get(axis, (value, value))
                self._spans[axis] = min(low, value), max(high, value)
        super().add(program)

    def niche(self, program: Program) -> Hashable:
        return tuple(self._bin(axis, value) for axis, value in enumerate(self._features[program.id]))

    def choose_parent(self, island: list[Program], rng: random.Random) -> Program:
        return by_rank(island, rng) if rng.random() < 0.7 else rng.choice(island)

    def _bin(self, axis: int, value: float | None) -> int | None:
        if value is None:
            return None
        low, high = self._spans[axis]
        width = high / 2 - low / 2  # halved, so that the difference of two huge values cannot overflow
        if width <= 0:
            return 0
        position = (value / 2 - low / 2) / width
        bins = self.settings.feature_bins
        return min(int(bins * position), bins - 1)

    def _measure(self, program: Program, name: str) -> float | None:
        """Returns a feature's value: the metric of that name, or else the built-in measure, or else None."""
        assert program.result and self._first
        value = program.result.metrics.get(name)
        if isinstance(value, int | float):
            return value
        if name == "diversity":
            return distance(program, self._first)
        if name == "size":
            return len(program.source)
        if name == "score":
            return program.score
        if program is self._first:
            known = ", ".join(["size", "diversity", "score", *program.result.metrics])
            raise UserError(f"search.features names {name}, which is not a number of the result; choose from {known}")
        return None
