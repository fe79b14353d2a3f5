"""Populations that evolve apart and trade their best: FunSearch's islands, and MAP-Elites."""

import random
from abc import abstractmethod
from collections import Counter
from collections.abc import Hashable
from itertools import groupby

from evolve.config.settings import SearchSettings
from evolve.errors import UserError
from evolve.records import Program
from evolve.search.selection.base import ProgramDatabase, Sample, distance, softmax_choice

_VISITOR = 0.25
"""How often the last inspiration is another island's best."""
_HOT, _COLD = 3.0, 0.5


class Archipelago(ProgramDatabase):
    """A child joins its parent's island, and a program with none joins all. Each island is kept best first."""

    per_niche = 1

    def __init__(self, settings: SearchSettings) -> None:
        super().__init__(settings)
        self.islands: list[list[Program]] = [[] for _ in range(settings.islands)]
        self.focus: int | None = None
        """The island to sample, for a controller to set. None: any."""
        self.added = 0

    @abstractmethod
    def niche(self, program: Program) -> Hashable:
        """An island keeps only the best `per_niche` programs of each."""

    @abstractmethod
    def choose_parent(self, island: list[Program], rng: random.Random) -> Program: ...

    def add(self, program: Program) -> None:
        home = program.draws.get("island") if self.added else None
        for island in [self.islands[int(home) % len(self.islands)]] if home else self.islands:
            self._settle(island, program)
        self.added += 1
        if self.added % self.settings.migration_interval == 0:
            for index, best in enumerate([island[0] for island in self.islands]):
                self._settle(self.islands[(index + 1) % len(self.islands)], best)

    def sample(self, rng: random.Random) -> Sample:
        index = rng.randrange(len(self.islands)) if self.focus is None else self.focus
        parent, count = self.choose_parent(self.islands[index], rng), self.settings.inspirations
        others = [program for program in self.islands[index] if program is not parent]
        chosen = (others[:1] + rng.sample(others[1:], len(others[1:])))[:count]
        visitor = rng.choice(self.islands)[0]
        if count and visitor not in (parent, *chosen) and rng.random() < _VISITOR:
            chosen = [*chosen[: count - 1], visitor]
        return Sample(parent, chosen, index)

    def _settle(self, island: list[Program], newcomer: Program) -> None:
        crowd, kept = Counter[Hashable](), []
        for program in sorted({member.id: member for member in [*island, newcomer]}.values(), key=lambda p: p.rank):
            crowd[niche := self.niche(program)] += 1
            if crowd[niche] <= self.per_niche:
                kept.append(program)
        island[:] = kept[: self.settings.island_size]


class Islands(Archipelago):
    """Programs of equal score form a cluster. A cluster is drawn by rank under a cooling temperature, then a short
    program in it. Each time the temperature bottoms out, the weaker half of the islands restart from the others' best.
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
        return _by_rank(
            softmax_choice(clusters, range(0, -len(clusters), -1), _HOT + cooled * (_COLD - _HOT), rng), rng
        )


class MapElites(Archipelago):
    """Each island is a grid over `features`, with one elite to a cell. The grid spans the values seen so far."""

    def __init__(self, settings: SearchSettings) -> None:
        super().__init__(settings)
        self._first: Program | None = None
        self._features: dict[int, list[float | None]] = {}
        self._spans: dict[int, tuple[float, float]] = {}

    def add(self, program: Program) -> None:
        self._first = self._first or program
        self._features[program.id] = values = [self._measure(program, name) for name in self.settings.features]
        for axis, value in enumerate(values):
            if value is not None:
                low, high = self._spans.get(axis, (value, value))
                self._spans[axis] = min(low, value), max(high, value)
        super().add(program)

    def niche(self, program: Program) -> Hashable:
        return tuple(self._bin(axis, value) for axis, value in enumerate(self._features[program.id]))

    def choose_parent(self, island: list[Program], rng: random.Random) -> Program:
        return _by_rank(island, rng) if rng.random() < 0.7 else rng.choice(island)

    def _bin(self, axis: int, value: float | None) -> int | None:
        if value is None:
            return None
        (low, high), bins = self._spans[axis], self.settings.feature_bins
        return min(int(bins * ((value / 2 - low / 2) / (high / 2 - low / 2))), bins - 1) if high / 2 > low / 2 else 0

    def _measure(self, program: Program, name: str) -> float | None:
        assert program.result and self._first
        if isinstance(value := program.result.metrics.get(name), int | float):
            return value
        if name == "diversity":
            return distance(program, self._first)
        if name in ("size", "score"):
            return len(program.source) if name == "size" else program.score
        if program is self._first:
            known = ", ".join(["size", "diversity", "score", *program.result.metrics])
            raise UserError(f"search.features names {name}, which is not a number of the result; choose from {known}")
        return None


def _by_rank(programs: list[Program], rng: random.Random) -> Program:
    return softmax_choice(programs, range(0, -len(programs), -1), 1.5, rng)
