"""Carries the weights in a state over to a network of another shape, so that it evaluates as nearly alike as it can."""

from collections.abc import Mapping

import numpy as np

from engines.native import Array
from engines.network.descent import DAMPING
from engines.network.inference import COUNT_ROWS, DIRECT, HEAD_ROWS, OUTPUT, STEPS
from engines.network.vectors import LANES
from engines.network.views import Table
from engines.tables.groups import project

State = Mapping[str, Array]
"""`heads`, `counts`, and `rows/NAME` and `usage/NAME` for each table. Their first two axes are phase and block."""

_USAGE_STEPS = 16
"""A state keeps a sum of squared gradients in one byte, as a logarithm with so many steps to each doubling."""


def pack_usage(sums: Array) -> Array:
    return np.asarray(np.rint(_USAGE_STEPS * np.log2(sums / np.float32(DAMPING))).clip(0, 255), np.uint8)


def unpack_usage(packed: Array) -> Array:
    return np.asarray(np.float32(DAMPING) * np.exp2(packed / np.float32(_USAGE_STEPS)))


def tables_in(state: State) -> list[Table]:
    return [Table.parse(key.removeprefix("rows/")) for key in state if key.startswith("rows/")]


class Inheritance:
    """A new phase copies the old one at its middle. A new block starts with no effect on the output."""

    def __init__(self, state: State, phases: int, blocks: int) -> None:
        self._state = state
        old_phases, old_blocks = state["heads"].shape[:2] if "heads" in state else (0, 0)
        self._phases = (2 * np.arange(phases) + 1) * old_phases // (2 * phases)
        self._blocks = min(blocks, old_blocks)

    def fill(self, rows: Array, usage: Array, heads: Array, places: Mapping[Table, slice]) -> None:
        """Writes the weights into a network's arrays, which hold zeros. `places` are its tables' rows."""
        kept = np.s_[:, : self._blocks]
        _initialise(rows[:, self._blocks :], heads[:, self._blocks :], scale=0.05 if self._blocks else 1)
        if not self._blocks:
            return
        rows, usage = rows[kept], usage[kept]
        heads[kept], rows[:, :, :COUNT_ROWS] = self._old("heads"), self._old("counts")
        old_tables = tables_in(self._state)
        for table in places.keys() & old_tables:
            rows[:, :, places[table]] = self._old(f"rows/{table.name}")
            usage[:, :, places[table]] = self._old(f"usage/{table.name}")
        for old in (table for table in old_tables if table not in places):
            heir = _heir(old, list(places), old_tables)
            added, sums = self._projected(old, heir or Table(old.view, ()))
            place = places[heir] if heir else np.s_[:64]  # with no heir, its mean goes to the rows for empty squares
            rows[:, :, place] = np.rint(rows[:, :, place] + added).clip(-127, 127)
            if heir:
                usage[:, :, place] = np.maximum(usage[:, :, place], pack_usage(sums))

    def _old(self, key: str) -> Array:
        return np.asarray(self._state[key][self._phases, : self._blocks])

    def _projected(self, old: Table, new: Table) -> tuple[Array, Array]:
        """Returns the rows and the sums of squared gradients that an old table gives to the entries of a new one."""
        rows = np.moveaxis(self._old(f"rows/{old.name}"), 2, 0).astype(np.float32)
        sums = np.moveaxis(unpack_usage(self._old(f"usage/{old.name}")), 2, 0)
        weights = np.broadcast_to(sums[..., None] - np.float32(0.99 * DAMPING), rows.shape)
        new_rows = project(rows, weights, old.squares, new.squares, old.base).reshape(-1, *rows.shape[1:])
        new_sums = project(sums, np.ones_like(sums), old.squares, new.squares, old.base).reshape(-1, *sums.shape[1:])
        return np.moveaxis(new_rows, 0, 2), np.moveaxis(new_sums, 0, 2) * (old.entries / new.entries)


def _heir(old: Table, tables: list[Table], old_tables: list[Table]) -> Table | None:
    """Returns the table of the same view that shares the most squares with `old`. A new table wins a tie."""
    shared = {table: len({*table.squares} & {*old.squares}) for table in tables if table.view == old.view}
    heir = max(shared, key=lambda table: (shared[table], table not in old_tables), default=None)
    return heir if heir and shared[heir] else None


def _initialise(rows: Array, heads: Array, scale: float) -> None:
    """Gives blocks their first weights: heads that are random, and rows of zeros but for a small positive bias."""
    rows[:, :, :64] = round(0.1 * STEPS)
    deviations = np.zeros((HEAD_ROWS, 1))
    deviations[:LANES], deviations[DIRECT], deviations[OUTPUT] = 0.08, 0.05, 0.1
    heads[:] = scale * deviations * np.random.default_rng(0).standard_normal(heads.shape[1:])
