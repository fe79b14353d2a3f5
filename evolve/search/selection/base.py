"""The interface of a selector, and the measures that ours share."""

import math
import random
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, TypeVar

from evolve.config.settings import SearchSettings
from evolve.records import Program

T = TypeVar("T")


class Sample(NamedTuple):
    parent: Program
    inspirations: Sequence[Program] = ()
    island: int | None = None
    """Comes back with the child, as `draws["island"]`."""


class ProgramDatabase(ABC):
    def __init__(self, settings: SearchSettings) -> None:
        self.settings = settings

    @abstractmethod
    def add(self, program: Program) -> None:
        """Take in a program that has a score. Failed ones never arrive."""

    @abstractmethod
    def sample(self, rng: random.Random) -> Sample:
        """Called only after an `add`."""


def softmax_choice(items: Sequence[T], values: Sequence[float], temperature: float, rng: random.Random) -> T:
    top = max(values)
    return rng.choices(items, [math.exp((value - top) / temperature) for value in values])[0]


def distance(a: Program, b: Program) -> float:
    """Jaccard's, on character trigrams: 0 for the same text, and 1 for nothing in common."""
    first, second = _trigrams(a.source), _trigrams(b.source)
    shared = len(first & second)
    return 1 - shared / max(len(first) + len(second) - shared, 1)


@lru_cache(maxsize=128)
def _trigrams(source: str) -> frozenset[str]:
    return frozenset(source[at : at + 3] for at in range(len(source) - 2))
