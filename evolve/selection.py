"""Which programs get children. Selection lives in memory, and is rebuilt by replaying stored results."""

import bisect
import random
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from evolve.records import Program
from evolve.settings import SearchSettings


class Sample(NamedTuple):
    parent: Program
    inspirations: Sequence[Program] = ()


class ProgramDatabase(ABC):
    def __init__(self, settings: SearchSettings) -> None:
        self.settings = settings

    @abstractmethod
    def add(self, program: Program) -> None:
        """Take in a program that has a score. Failed ones never arrive."""

    @abstractmethod
    def sample(self, rng: random.Random) -> Sample:
        """Called only after an `add`."""


class TopK(ProgramDatabase):
    """The best program is the parent and the next ones inspire."""

    def __init__(self, settings: SearchSettings) -> None:
        super().__init__(settings)
        self._top: list[Program] = []

    def add(self, program: Program) -> None:
        bisect.insort(self._top, program, key=lambda other: other.rank)
        del self._top[self.settings.inspirations + 1 :]

    def sample(self, rng: random.Random) -> Sample:
        return Sample(self._top[0], self._top[1:])
