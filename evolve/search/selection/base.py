"""The interface of a selector, and the helpers that the built-in selectors share."""

import math
import random
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeVar

from evolve.config.settings import SearchSettings
from evolve.records import Program

T = TypeVar("T")


class Sample(NamedTuple):
    """The programs that a child is made from."""

    parent: Program
    inspirations: Sequence[Program] = ()
    island: int | None = None
    """The parent's island. The child carries it as `draws["island"]`."""


class ProgramDatabase(ABC):
    """A selector: it keeps a population of scored programs, and chooses each child's parent and inspirations."""

    def __init__(self, settings: SearchSettings) -> None:
        self.settings = settings

    @abstractmethod
    def add(self, program: Program) -> None:
        """Adds a program that has a score. Failed programs are never added."""

    @abstractmethod
    def sample(self, rng: random.Random) -> Sample:
        """Returns the parent and inspirations for the next child. It is called only after an `add`."""

    def possible_parents(self) -> Iterable[Program] | None:
        """Returns the programs that `sample` may still choose as parents, or None for all. Others lose their state."""
        return None


def softmax_choice(items: Sequence[T], values: Sequence[float], temperature: float, rng: random.Random) -> T:
    top = max(values)
    return rng.choices(items, [math.exp((value - top) / temperature) for value in values])[0]


def by_rank(programs: list[Program], rng: random.Random, temperature: float = 1.5) -> Program:
    """Draws one of the programs, which are sorted best first, favouring the better ones."""
    return softmax_choice(programs, range(0, -len(programs), -1), temperature, rng)


def distance(a: Program, b: Program) -> float:
    """Returns the Jaccard distance of character trigrams: 0 for the same text, and 1 for nothing in common."""
    first, second = _trigrams(a.source), _trigrams(b.source)
    shared = len(first & second)
    return 1 - shared / max(len(first) + len(second) - shared, 1)


@lru_cache(maxsize=128)
def _trigrams(source: str) -> frozenset[str]:
    return frozenset(source[at : at + 3] for at in range(len(source) - 2))
