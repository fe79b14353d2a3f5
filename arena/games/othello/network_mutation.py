"""Mutation of a program's network: its tables and their views, its width, and its number of phases.

Like the mutation of plain tables, it knows only which squares touch, and leaves its choices to `Prospects`.
"""

import random
import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from arena.games.othello.table_list import read_names, write_tables
from arena.games.othello.table_mutation import random_group
from engines.network import Network
from engines.network.inference import MOST_TABLES
from engines.network.model import MOST_PHASES, MOST_WIDTH
from engines.network.prospects import Prospects
from engines.network.vectors import LANES
from engines.network.views import MOST_ENTRIES, VIEWS, Table
from engines.tables.groups import name_group, neighbours
from evolve import state
from evolve.sandbox import Sandbox

MOST_WEIGHTS = 24_000_000
"""A weight is one byte, and they compress to about half, so this keeps a champion's data under 20 MB."""

_NUMBER = re.compile(r"^(WIDTH|PHASES) = (\d{1,3})\b", re.MULTILINE)
_PLACES_TRIED, _FIRST_SIZE = 12, 3
_NEW_ENTRIES = 3**8
"""A new table is small, so that one learning step shows what it is worth."""
_TABLES_GROWN = 2
_ADD = "add a table of "
_HOW_OFTEN = {"drop": 8, "grow": 25, "move": 12, "change the width": 5, "change the phases": 5}
_HOW_OFTEN |= {_ADD + view: 9 for view in VIEWS}
"""Each view has an operator of its own, so that the run's bandit learns which views pay."""


@dataclass(frozen=True)
class Shape:
    tables: tuple[Table, ...]
    width: int
    phases: int

    @classmethod
    def read(cls, source: str) -> "Shape | None":
        """Returns None unless the program sets `WIDTH` and `PHASES`, and has valid tables between its markers."""
        numbers, names = dict(_NUMBER.findall(source)), read_names(source)
        try:
            shape = cls(
                tuple(dict.fromkeys(map(Table.parse, names or []))), int(numbers["WIDTH"]), int(numbers["PHASES"])
            )
        except (KeyError, ValueError):
            return None
        return shape if shape.fits else None

    def write(self, source: str) -> str:
        numbers = {"WIDTH": self.width, "PHASES": self.phases}
        source = _NUMBER.sub(lambda match: f"{match[1]} = {numbers[match[1]]}", source)
        return write_tables(source, [table.name for table in self.tables])

    def network(self, packed: bytes) -> Network:
        return Network([table.name for table in self.tables], self.width, self.phases, state.decode(packed))

    @property
    def fits(self) -> bool:
        entries = [table.entries for table in self.tables]
        return (
            0 < len(set(self.tables)) == len(entries) <= MOST_TABLES
            and max(entries) <= MOST_ENTRIES
            and self.width in range(LANES, MOST_WIDTH + 1, LANES)
            and 1 <= self.phases <= MOST_PHASES
            and sum(entries) * self.width * self.phases <= MOST_WEIGHTS
        )

    def swap(self, old: Table, new: Table) -> "Shape":
        return replace(self, tables=tuple(new if table == old else table for table in self.tables))


def operators(source: str) -> dict[str, float]:
    return dict(_HOW_OFTEN) if Shape.read(source) else {}


def mutate(sandbox: Sandbox, operator: str, text: str, seed: int) -> tuple[str, str] | None:
    """Runs on a worker. Only the program's shape and its arrays are read, and none of its code runs."""
    source, packed = state.detach(text)
    shape = Shape.read(source)
    assert shape
    np.random.seed(seed)
    mutator = _Mutator(shape, shape.network(packed), random.Random(seed))
    if operator.startswith(_ADD):
        mutated, change = mutator.add(operator.removeprefix(_ADD))
    else:
        mutated, change = getattr(mutator, operator.replace(" ", "_"))()
    return (mutated.write(source), change) if mutated.fits and mutated != shape else None


class _Mutator:
    """Each operator returns a new shape, which may be past a limit, and says in words what it did."""

    def __init__(self, shape: Shape, network: Network, rng: random.Random) -> None:
        self._shape, self._network, self._rng = shape, network, rng

    @cached_property
    def _prospects(self) -> Prospects:
        return Prospects(self._network)

    def add(self, view: str) -> tuple[Shape, str]:
        places = [Table(view, random_group(_FIRST_SIZE, self._rng)) for _ in range(_PLACES_TRIED)]
        table = max(places, key=self._prospects.gain)
        while table.entries * table.base <= _NEW_ENTRIES:
            table = self._extended(table)
        return replace(self._shape, tables=(*self._shape.tables, table)), f"added a table over {table.name}"

    def drop(self) -> tuple[Shape, str]:
        """Drops the table that matters least of three."""
        table = min(self._some(self._shape.tables, 3), key=lambda table: sum(self._network.importance(table)))
        kept = tuple(other for other in self._shape.tables if other != table)
        return replace(self._shape, tables=kept), f"dropped the table over {table.name}"

    def grow(self) -> tuple[Shape, str]:
        shape, changes = self._shape, []
        with_room = tuple(table for table in shape.tables if table.entries * table.base <= MOST_ENTRIES)
        for table in self._some(with_room, _TABLES_GROWN):
            grown = self._extended(table)
            if shape.swap(table, grown).fits:
                shape = shape.swap(table, grown)
                changes.append(f"{table.name} by {name_group(tuple({*grown.squares} - {*table.squares}))}")
        return shape, f"grew {', and '.join(changes)}"

    def move(self) -> tuple[Shape, str]:
        """Trades the square that matters least to two tables for the best one beside the rest."""
        tables = self._some(tuple(table for table in self._shape.tables if len(table.squares) > 1), 2)
        if not tables:
            return self._shape, ""
        _, lost, table = min(
            (importance, square, table)
            for table in tables
            for square, importance in zip(table.squares, self._network.importance(table), strict=True)
        )
        rest = Table(table.view, tuple(square for square in table.squares if square != lost))
        moved = self._extended(rest, without=lost)
        gained = name_group(tuple({*moved.squares} - {*rest.squares}))
        return self._shape.swap(table, moved), f"in {table.name}, moved {name_group((lost,))} to {gained}"

    def change_the_width(self) -> tuple[Shape, str]:
        width = self._shape.width + self._rng.choice((-LANES, LANES))
        return replace(self._shape, width=width), f"changed the width from {self._shape.width} to {width}"

    def change_the_phases(self) -> tuple[Shape, str]:
        phases = self._shape.phases + self._rng.choice((-1, 1))
        return replace(self._shape, phases=phases), f"changed the phases from {self._shape.phases} to {phases}"

    def _some(self, tables: tuple[Table, ...], count: int) -> list[Table]:
        return self._rng.sample(tables, min(count, len(tables)))

    def _extended(self, table: Table, without: int | None = None) -> Table:
        squares = [square for square in neighbours(table.squares) if square != without]
        return max(
            (Table(table.view, tuple(sorted((*table.squares, new)))) for new in squares), key=self._prospects.gain
        )
