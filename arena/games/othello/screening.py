"""Estimates, in milliseconds, how much of an evaluation's error a new table would explain.

Games cannot tell which of a dozen squares a group should gain, since each is worth a few Elo. This estimate picks among
such choices, from the program's own self-play. Games still decide whether the child is kept.
"""

import numpy as np

from engines.native import Array
from engines.tables import Tables
from engines.tables.groups import SYMMETRIES, Group, squares_of
from engines.tables.kernels import COUNT_ENTRIES, COUNTS, count_entries

_GAMES, _DEPTH, _SOLVED = 2000, 2, 6
_SHRINKAGE = 30
"""An entry's mean error is taken as if it had so many more positions with no error."""


class Screen:
    """A table is fitted to the errors of each half of the games, and tried on the other half."""

    def __init__(self, tables: Tables) -> None:
        self._positions = positions = tables.self_play(_GAMES, _DEPTH, _SOLVED)
        errors = tables.errors(positions)
        self._errors = errors - errors.mean()
        self._half = (np.arange(len(positions)) >= len(positions) // 2).astype(np.int32)
        mine, theirs = (squares_of(positions[side]) for side in ("me", "opp"))
        self._digits = (mine + 2 * theirs)[np.array(SYMMETRIES).T]
        """What stands on each square, in each of the board's eight images, in each position."""

    def best_group(self, groups: list[Group]) -> Group:
        """Returns the group whose table explains the most. Later calls see only the error that it leaves."""
        return groups[self._choose([(self._entries(group), 3 ** len(group)) for group in groups])]

    def best_extension(self, group: Group, squares: list[int]) -> int:
        """Returns the square that adds the most to a group, likewise."""
        base = 3 * self._entries(group)
        return squares[self._choose([(base + self._digits[square], 3 ** (len(group) + 1)) for square in squares])]

    def best_count(self, names: list[str]) -> str:
        options = [(count_entries(COUNTS.index(name), self._positions)[None], COUNT_ENTRIES) for name in names]
        return names[self._choose(options)]

    def _entries(self, group: Group) -> Array:
        entries = np.zeros(self._digits.shape[1:], np.int32)
        for square in group:
            entries = 3 * entries + self._digits[square]
        return entries

    def _choose(self, options: list[tuple[Array, int]]) -> int:
        predictions = [self._predict(entries, size) for entries, size in options]
        best = int(np.argmax([prediction @ self._errors for prediction in predictions]))
        self._errors = self._errors - predictions[best]
        return best

    def _predict(self, entries: Array, size: int) -> Array:
        """Returns each position's error as a table from the other half predicts it, at the scale that fits best."""
        own_half = (2 * entries + self._half).astype(np.intp)
        sums = np.bincount(own_half.ravel(), np.tile(self._errors, len(entries)), 2 * size)
        means = sums / (np.bincount(own_half.ravel(), minlength=2 * size) + _SHRINKAGE)
        prediction = means.reshape(size, 2)[:, ::-1].ravel()[own_half].sum(axis=0)
        scale = max(prediction @ self._errors, 0) / max(prediction @ prediction, 1e-9)
        return np.asarray(scale * prediction)
