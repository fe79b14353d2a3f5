"""A set of learned tables: its layout, its state, and the steps of learning."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from engines.memory import GRAIN
from engines.native import Array, aligned_zeros
from engines.searcher import TreeSearch
from engines.self_play import play_games
from engines.tables import kernels
from engines.tables.groups import carry_over, closest_image, index_digits, parse_group
from engines.tables.kernels import BLOCK, COUNT_ENTRIES, COUNTS, KNOTS, LOOKUPS, MOST_GROUPS, PHASES

State = Mapping[str, Array]
"""For each table NAME, the arrays `weights/NAME`, `usage/NAME` and `change/NAME`, each with a row for each entry."""

_DAMPING = 2000.0
"""Adagrad's starting sum of squared errors. It keeps a rarely used weight from absorbing one position's whole error."""
_TRUST_IN_CHANGES = 100
"""How strongly a share is drawn towards 1. It allows for the positions of one game having much the same error."""
_USAGE_STEPS = 4
"""A state keeps those sums in one byte, as logarithms with so many steps to each doubling."""


class Tables:
    """An evaluation that adds up one learned weight from each table, for each of the board's eight symmetries.

    A table's name is a group of squares, as in `"c1 d1 d2"`, or one of `COUNTS`. The tables start from what `state`
    holds, also where that was learned for other groups.
    """

    def __init__(self, names: Sequence[str], state: State) -> None:
        self.names = list(dict.fromkeys(names))
        self._groups = {name: parse_group(name) for name in self.names if name not in COUNTS}
        if len(self._groups) > MOST_GROUPS:
            raise ValueError(f"there are {len(self._groups)} groups of squares, and the limit is {MOST_GROUPS}")
        self._rows: dict[str, slice] = {}
        size = 0
        for name in self.names:
            self._rows[name] = slice(size, size + _entries(name))
            size += -(-_entries(name) // BLOCK) * BLOCK
        self._model = np.zeros((size, KNOTS, 2), np.float32)
        self._model[..., 1] = _DAMPING
        self._before_fitting: Array | None = None
        self._inherit(state)
        self.weights = self._layout()
        """What `evaluate` and `score` read. `fit` keeps it up to date."""
        self._mix_phases()

    @property
    def has_learned(self) -> bool:
        return bool(self._model[..., 0].any())

    def add_changes(self, others: Sequence[State], positions: Array) -> None:
        """Adds what other programs' last learning steps changed, so that steps made side by side add up.

        Two steps may have corrected the same error, and their plain sum would then overshoot. So each change is added
        in full unless the labelled `positions` show that a smaller share of it fits better.
        """
        if not others:
            return
        changes = np.zeros((len(others), *self._model.shape), np.float32)
        for change, other in zip(changes, others, strict=True):
            for name, table in self._carried_over(other, "change"):
                change[self._rows[name], :, 0] += table / GRAIN
            for name in self.names:
                if _has_table(other, name):
                    sums = self._model[self._rows[name], :, 1]
                    np.maximum(sums, _sums(other, name), out=sums)
        effects = np.array([positions["margin"] - self._errors(change, positions) for change in changes], float)
        errors = self.errors(positions)
        ridge = _TRUST_IN_CHANGES * errors.var() + 1e-9
        shares = np.linalg.solve(effects @ effects.T + ridge * np.eye(len(others)), effects @ errors + ridge)
        for share, change in zip(shares.clip(0, 1), changes, strict=True):
            self._model[..., 0] += np.float32(share) * change[..., 0]
        self._mix_phases()

    def self_play(self, games: int, depth: float, solved: int) -> Array:
        """Returns labelled positions, with the fields `me`, `opp` and `margin`, from games against itself.

        They search `depth` plies on average, and to the end from `solved` empty squares. `np.random` seeds them.
        """
        search = TreeSearch(kernels.score, self.weights, megabytes=0.25)
        return play_games(search, games, max(depth, 1), solved, np.random.randint(1 << 31))

    def fit(self, positions: Array, rate: float, slowest: float) -> float:
        """Makes one pass of Adagrad over the positions, and returns the root mean square error before it, in discs.

        A weight's step shrinks as it is used, but to no less than `slowest` of its first, since the labels improve.
        """
        if self._before_fitting is None:
            self._before_fitting = self._model[..., 0].copy()
        np.minimum(self._model[..., 1], np.float32(_DAMPING / slowest**2), out=self._model[..., 1])
        shuffled = positions[np.random.permutation(len(positions))]
        errors = kernels.descend(self._model, self.weights.ctypes.data, shuffled, rate)
        self._mix_phases()
        return float(np.sqrt(np.mean(errors**2)))

    def errors(self, positions: Array) -> Array:
        """Returns each position's label less its evaluation, in discs."""
        return self._errors(self._model, positions)

    def importance(self, name: str) -> list[float]:
        """Returns, for each square of a group, the mean squared change in its table if that square were not read."""
        shape = (*[3] * len(self._groups[name]), KNOTS)
        weights = self._model[self._rows[name], :, 0].reshape(shape)
        usage = self._model[self._rows[name], :, 1].reshape(shape) - _DAMPING + 1
        changes = [weights - np.average(weights, axis, usage, keepdims=True) for axis in range(len(shape) - 1)]
        return [float(np.average(change**2, weights=usage)) for change in changes]

    def state(self) -> dict[str, Array]:
        weights = self._model[..., 0]
        change = weights - (weights if self._before_fitting is None else self._before_fitting)
        usage = np.rint(_USAGE_STEPS * np.log2(self._model[..., 1] / _DAMPING)).clip(0, 255).astype(np.uint8)
        arrays = {"weights": _rounded(weights), "usage": usage, "change": _rounded(change)}
        return {f"{kind}/{name}": array[rows] for kind, array in arrays.items() for name, rows in self._rows.items()}

    def _errors(self, model: Array, positions: Array) -> Array:
        return kernels.descend(model, self.weights.ctypes.data, positions, 0)

    def _inherit(self, state: State) -> None:
        for name, weights in self._carried_over(state, "weights"):
            self._model[self._rows[name], :, 0] += weights / GRAIN
        for name in self.names:
            if _has_table(state, name):
                self._model[self._rows[name], :, 1] = _sums(state, name)
        for old, heir in self._heirs(state).items():
            if not _has_table(state, heir):
                used = _sums(state, old) - _DAMPING
                shares = carry_over(used, np.ones_like(used), parse_group(old), self._groups[heir])
                self._model[self._rows[heir], :, 1] += shares * (len(used) / len(shares))

    def _carried_over(self, state: State, kind: str) -> Iterator[tuple[str, Array]]:
        """Yields a state's arrays of one kind, each under the name and in the shape of the table here that takes it."""
        for name in self.names:
            if _has_table(state, name):
                yield name, state[f"{kind}/{name}"]
        for old, heir in self._heirs(state).items():
            usage = _sums(state, old) - _DAMPING + 1
            yield heir, carry_over(state[f"{kind}/{old}"], usage, parse_group(old), self._groups[heir])

    def _heirs(self, state: State) -> dict[str, str]:
        """Returns, for each of a state's groups that is gone, the group here that shares most squares with it.

        A group that shares no more than half of its squares with any has no heir.
        """
        heirs = {}
        for name in (key.removeprefix("weights/") for key in state):
            if name in self._rows or name in COUNTS or not self._groups or not _has_table(state, name):
                continue
            old = parse_group(name)
            shared = {heir: len(set(closest_image(old, new)) & set(new)) for heir, new in self._groups.items()}
            heir = max(shared, key=lambda heir: (shared[heir], not _has_table(state, heir)))
            if 2 * shared[heir] > len(old):
                heirs[name] = heir
        return heirs

    def _layout(self) -> Array:
        layout = aligned_zeros((kernels.WEIGHTS + PHASES * len(self._model),), np.int16)
        layout[kernels.GROUP_STARTS : kernels.DIGITS] = -1
        layout[kernels.SIZE] = len(self._model) // BLOCK
        for kind, name in enumerate(COUNTS):
            layout[kernels.COUNT_STARTS + kind] = self._rows[name].start // BLOCK if name in self._rows else -1
        for number, name in enumerate(self._groups):
            layout[kernels.GROUP_STARTS + number] = self._rows[name].start // BLOCK
        layout[kernels.DIGITS : kernels.WEIGHTS] = index_digits(list(self._groups.values()), 3, LOOKUPS).ravel()
        return layout

    def _mix_phases(self) -> None:
        kernels.mix_phases(self._model, self.weights[kernels.WEIGHTS :].reshape(PHASES, len(self._model)))


def _entries(name: str) -> int:
    return COUNT_ENTRIES if name in COUNTS else int(3 ** len(parse_group(name)))


def _has_table(state: State, name: str) -> bool:
    """Whether the state holds a whole table of that name. A program may keep anything else there too."""
    try:
        shape = (_entries(name), KNOTS)
    except ValueError:
        return False
    arrays = [state.get(f"{kind}/{name}") for kind in ("weights", "usage", "change")]
    return all(array is not None and array.shape == shape for array in arrays)


def _sums(state: State, name: str) -> Array:
    return np.asarray(_DAMPING * np.exp2(state[f"usage/{name}"] / np.float32(_USAGE_STEPS)))


def _rounded(weights: Array) -> Array:
    return np.asarray(np.rint(weights * GRAIN).clip(-32000, 32000), np.int16)
