"""Mutation of a program's tables: it adds, grows, moves, merges and drops groups of squares.

It knows which squares touch, and nothing else about the game. Where it has a choice, `Screen` makes it.
"""

import random
from functools import cached_property
from itertools import combinations

import numpy as np

from arena.games.othello.screening import Screen
from arena.games.othello.table_list import read_tables, write_tables
from engines.tables import Tables
from engines.tables.groups import Group, canonical, closest_image, name_group, neighbours, parse_group
from engines.tables.kernels import COUNTS, MOST_GROUPS
from evolve import state
from evolve.sandbox import Sandbox

_MOST_COUNTS = 3
_FIRST_SIZE, _NEW_SIZE, _FULL_SIZE = 3, 7, 9
_MOST_OVERSIZED = 4
"""So many groups may have one square more than `_FULL_SIZE`. The state then just fits the default cap of 8 MB."""
_GROUPS_ADDED = 4
_PLACES_TRIED = 20
_SQUARES_GAINED = 8


def operators(source: str) -> dict[str, float]:
    """Returns the operators that apply to a program, each with how often to draw it."""
    names = read_tables(source)
    if names is None:
        return {}
    groups = [parse_group(name) for name in names if name not in COUNTS]
    room_to_grow = sum(_room(groups)) + _can_oversize(groups)
    weights = {
        "add groups": 1.0 * (MOST_GROUPS - len(groups)),
        "add a count": 3.0 * (_MOST_COUNTS - (len(names) - len(groups))) if groups else 0,
        "grow": 4.0 + room_to_grow / 2 if room_to_grow else 0,
        "move": 1.5 if any(len(group) > 1 for group in groups) else 0,
        "merge": 0.5 if _merges(groups) else 0,
        "drop": 0.2 if len(names) > 1 else 0,
    }
    return {operator: weight for operator, weight in weights.items() if weight > 0}


def mutate(sandbox: Sandbox, operator: str, text: str, seed: int) -> tuple[str, str] | None:
    """Runs on a worker. Only the program's list of names and its arrays are read, and none of its code runs."""
    source, packed = state.detach(text)
    names = read_tables(source)
    assert names is not None
    np.random.seed(seed)
    mutator = _Mutator(names, Tables(names, state.decode(packed)), random.Random(seed))
    change = getattr(mutator, operator.replace(" ", "_"))()
    mutated = [*map(name_group, dict.fromkeys(mutator.groups)), *mutator.counts]
    return (write_tables(source, mutated), change) if change else None


class _Mutator:
    """Each operator changes `groups` or `counts`, and says in words what it did."""

    def __init__(self, names: list[str], tables: Tables, rng: random.Random) -> None:
        self._tables, self._rng = tables, rng
        self._names = {parse_group(name): name for name in names if name not in COUNTS}
        self.groups = list(self._names)
        self.counts = [name for name in names if name in COUNTS]

    @cached_property
    def _screen(self) -> Screen:
        return Screen(self._tables)

    def add_groups(self) -> str:
        added = [self._new_group() for _ in range(min(_GROUPS_ADDED, MOST_GROUPS - len(self.groups)))]
        self.groups += added
        return f"added a table over {', and one over '.join(map(name_group, added))}"

    def add_a_count(self) -> str:
        self.counts.append(self._screen.best_count([name for name in COUNTS if name not in self.counts]))
        return f"added a table over the number of {self.counts[-1]}"

    def grow(self) -> str:
        """Small groups grow first. Once all have the full size, those that matter most gain one square more."""
        before = list(self.groups)
        if any(_room(before)):
            for _ in range(min(_SQUARES_GAINED, sum(_room(before)))):
                [index] = self._rng.choices(range(len(before)), _room(self.groups))
                self.groups[index] = self._extended(self.groups[index])
        else:
            for group in sorted(before, key=self._importance, reverse=True):
                if len(group) == _FULL_SIZE and _can_oversize(self.groups):
                    self.groups[before.index(group)] = self._extended(group)
        changes = [
            f"{name_group(old)} by {name_group(new[len(old) :])}"
            for old, new in zip(before, self.groups, strict=True)
            if old != new
        ]
        self.groups = [group if group in before else canonical(group) for group in self.groups]
        return f"grew {', and '.join(changes)}"

    def move(self) -> str:
        """Trades the square that matters least to a group, or to one of two groups, for the best one beside it."""
        movable = [group for group in self.groups if len(group) > 1]
        tried = self._rng.sample(movable, min(2, len(movable)))
        options = [
            (importance, square, group)
            for group in tried
            for square, importance in zip(group, self._tables.importance(self._names[group]), strict=True)
        ]
        _, lost, group = min(options)
        moved = self._extended(tuple(square for square in group if square != lost), without=lost)
        self.groups[self.groups.index(group)] = canonical(moved)
        return f"in {name_group(group)}, moved {name_group((lost,))} to {name_group(moved[-1:])}"

    def merge(self) -> str:
        first, second, union = self._rng.choice(_merges(self.groups))
        self.groups = [group for group in self.groups if group not in (first, second)] + [union]
        return f"merged {name_group(first)} and {name_group(second)} into {name_group(union)}"

    def drop(self) -> str:
        """Drops a count, or the group whose squares matter least."""
        if self._rng.randrange(len(self.groups) + len(self.counts)) < len(self.counts):
            return f"dropped the table over the number of {self.counts.pop(self._rng.randrange(len(self.counts)))}"
        group = min(self.groups, key=self._importance)
        self.groups.remove(group)
        return f"dropped the table over {name_group(group)}"

    def _new_group(self) -> Group:
        group = self._screen.best_group([random_group(_FIRST_SIZE, self._rng) for _ in range(_PLACES_TRIED)])
        while len(group) < _NEW_SIZE:
            group = self._extended(group)
        return canonical(group)

    def _importance(self, group: Group) -> float:
        return sum(self._tables.importance(self._names[group]))

    def _extended(self, group: Group, without: int | None = None) -> Group:
        squares = [square for square in neighbours(group) if square != without]
        return (*group, self._screen.best_extension(group, squares))


def random_group(size: int, rng: random.Random) -> Group:
    """Returns a group that grows from a random square, by random squares that touch it."""
    group: Group = (rng.randrange(64),)
    while len(group) < size:
        group = (*group, rng.choice(neighbours(group)))
    return group


def _room(groups: list[Group]) -> list[int]:
    return [max(_FULL_SIZE - len(group), 0) for group in groups]


def _can_oversize(groups: list[Group]) -> bool:
    sizes = [len(group) for group in groups]
    return _FULL_SIZE in sizes and sum(size > _FULL_SIZE for size in sizes) < _MOST_OVERSIZED


def _merges(groups: list[Group]) -> list[tuple[Group, Group, Group]]:
    """Returns the pairs of groups that overlap and fit in one, each with their union."""
    merges = []
    for first, second in combinations(groups, 2):
        union = {*first, *closest_image(second, first)}
        if len(union) <= _FULL_SIZE and len(union) < len(first) + len(second):
            merges.append((first, second, canonical(union)))
    return merges
