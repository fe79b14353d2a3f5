"""A steady beam of programs that are good and unlike one another."""

import math
import random
from collections import deque
from collections.abc import Iterable
from statistics import fmean

from evolve.config.settings import SearchSettings
from evolve.records import Program
from evolve.search.selection.base import distance, softmax_choice
from evolve.search.selection.top import TopK


class Beam(TopK):
    """Parents come from the beam, and inspirations from the top of all programs."""

    def __init__(self, settings: SearchSettings) -> None:
        super().__init__(settings)
        self.beam: list[Program] = []
        self._depths: dict[int | None, int] = {}
        self._recent: deque[Program] = deque(maxlen=settings.beam_width)
        self._turn = 0

    def add(self, program: Program) -> None:
        super().add(program)
        self._depths[program.id] = self._depths.get(program.parent_id, -1) + 1
        self.beam = sorted([*self.beam, program], key=lambda member: member.rank)
        if len(self.beam) > self.settings.beam_width:
            self._prune()

    def _prune(self) -> None:
        """Keeps the best member, then repeatedly the one that best blends fitness and distance from those kept."""
        fitness = self._fitness()
        kept, *rest = self.beam
        self.beam = [kept]
        nearest = {member.id: 1.0 for member in rest}
        while len(self.beam) < self.settings.beam_width:
            nearest = {member.id: min(nearest[member.id], distance(member, kept)) for member in rest}
            kept = max(rest, key=lambda member: self._blend(fitness[member.id], [nearest[member.id]]))
            rest.remove(kept)
            self.beam.append(kept)

    def possible_parents(self) -> list[Program]:
        return self.beam

    def choose_parent(self, rng: random.Random) -> Program:
        strategy = self.settings.beam_selection_strategy
        fitness = self._fitness()
        if strategy == "best":
            return max(self.beam, key=lambda member: fitness[member.id])
        if strategy == "round_robin":
            self._turn += 1
            return self.beam[(self._turn - 1) % len(self.beam)]
        values = [fitness[member.id] for member in self.beam]
        if strategy == "diversity_weighted" and self._recent:
            values = [self._blend(fitness[m.id], (distance(m, other) for other in self._recent)) for m in self.beam]
        self._recent.append(softmax_choice(self.beam, values, self.settings.beam_temperature, rng))
        return self._recent[-1]

    def _fitness(self) -> dict[int, float]:
        """Returns the share of the beam that each member equals or beats, discounted by its relative depth."""
        least = min(self._depths[member.id] for member in self.beam)
        return {
            member.id: fmean(member.score >= other.score for other in self.beam)
            * math.exp(-self.settings.beam_depth_penalty * (self._depths[member.id] - least))
            for member in self.beam
        }

    def _blend(self, fitness: float, distances: Iterable[float]) -> float:
        weight = self.settings.beam_diversity_weight
        return (1 - weight) * fitness + weight * fmean(distances)
