"""The Pareto front: the programs that no other program beats in every objective."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from evolve.records import Program

SCORE = "score"


class Objective(NamedTuple):
    name: str
    """A metric, or `score`."""
    minimised: bool

    @classmethod
    def parse(cls, text: str) -> "Objective":
        return cls(text.lstrip("+-"), text.startswith("-"))

    def value(self, program: Program) -> float | None:
        if not (program.result and program.scored):
            return None
        value = program.result.metrics.get(self.name, program.score if self.name == SCORE else None)
        return float(value) if isinstance(value, int | float) and math.isfinite(value) else None


class Front:
    def __init__(self, objectives: Sequence[str]) -> None:
        self.objectives = [Objective.parse(text) for text in objectives]
        self._points: list[tuple[tuple[float, ...], Program]] = []
        """The programs of the front, each with its values, signed so that more is better. The best come first."""

    @property
    def programs(self) -> list[Program]:
        return [program for _, program in self._points]

    def missing(self, program: Program) -> list[str]:
        """Returns the objectives for which a program has no number."""
        return [objective.name for objective in self.objectives if objective.value(program) is None]

    def add(self, program: Program) -> bool:
        """Returns whether the program joins the front. Of programs with the same values, the first stays."""
        if self.missing(program):
            return False
        point = tuple((each.value(program) or 0) * (-1 if each.minimised else 1) for each in self.objectives)
        if any(_covers(other, point) for other, _ in self._points):
            return False
        kept = [(other, member) for other, member in self._points if not _covers(point, other)]
        self._points = sorted([*kept, (point, program)], key=lambda entry: entry[0], reverse=True)
        return True

    def room_around(self) -> list[float]:
        """Returns each program's crowding distance (Deb et al., 2002): how far apart its neighbours are.

        The two ends of each objective count as having the most room.
        """
        room = [0.0] * len(self._points)
        for axis in range(len(self.objectives)):
            order = sorted((point[axis], index) for index, (point, _) in enumerate(self._points))
            span = order[-1][0] - order[0][0]
            for place, (_, index) in enumerate(order):
                is_inside = span and 0 < place < len(order) - 1
                room[index] += (order[place + 1][0] - order[place - 1][0]) / span if is_inside else 1
        return room


def _covers(point: tuple[float, ...], other: tuple[float, ...]) -> bool:
    return all(ours >= theirs for ours, theirs in zip(point, other, strict=True))
