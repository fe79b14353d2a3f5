"""A network: its layout, the weights that it inherits, and the steps of learning."""

import math
import time
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import accumulate, groupby
from pathlib import Path

import numpy as np

from engines.native import Array, aligned_zeros
from engines.network import descent, inference
from engines.network.inference import COUNT_ROWS, HEAD_ROWS, MOST_TABLES, STEPS, TABLES_IN_BATCH
from engines.network.inheritance import Inheritance, State, pack_usage, tables_in, unpack_usage
from engines.network.vectors import LANES
from engines.network.views import VIEWS, Table
from engines.searcher import Style, TreeSearch
from engines.self_play import HINDSIGHT, POSITION, play_games
from engines.tables.groups import index_digits

SHIPPED = Path(__file__).parents[1] / "data" / "network.npz"
MOST_PHASES, MOST_WIDTH = 6, 4 * LANES

_RATE = 0.35
_GAMES_IN_ROUND = 600
_STAGES = (
    (0, 1.5, 8, 0.7, 0),
    (30, 2.5, 8, 0.7, 1),
    (100, 3.5, 8, 0.4, 2),
    (500, 4.5, 10, 0.4, 2),
    (2000, 5.5, 10, 0.4, 3),
)
"""From so many seconds of practice: the depth, the empty squares solved, the hindsight, and the replays for each
new position. Each depth mixes odd and even searches, since either kind alone would bias the labels."""
_HASTY = Style(confidence=0.5, standing_plies=4, standing=0.3)
"""Self-play prunes hard. In the same time, that gives better labels than a full search that is shallower."""
_REMEMBERED = 8_000_000
"""The most positions that `practise` keeps for replay."""


class _Header(np.ndarray):
    """The words through which compiled code reads a network. It keeps alive the arrays whose addresses it holds."""

    arrays: tuple[Array, ...]


class Network:
    """An evaluation by a small neural network, whose first layer is tables over groups of squares.

    `names` are the tables, as `Table.parse` reads them. A row of a table has `width` numbers, and each of `phases`
    parts of the game has weights of its own. They start from `state`, also if that had another shape.
    """

    def __init__(self, names: Sequence[str], width: int, phases: int, state: State) -> None:
        self.tables = sorted(dict.fromkeys(map(Table.parse, names)), key=lambda table: list(VIEWS).index(table.view))
        if len(self.tables) > MOST_TABLES:
            raise ValueError(f"there are {len(self.tables)} tables, and the limit is {MOST_TABLES}")
        if width not in range(LANES, MOST_WIDTH + 1, LANES) or phases not in range(1, MOST_PHASES + 1):
            raise ValueError(
                f"the width must be a multiple of {LANES} up to {MOST_WIDTH}, and phases 1 to {MOST_PHASES}"
            )
        self.width, self.phases = width, phases
        self.practised = float(state.get("practised", 0))
        """The CPU seconds of practice behind the weights."""
        ends = list(accumulate((table.entries for table in self.tables), initial=COUNT_ROWS))
        self._places = dict(zip(self.tables, map(slice, ends, ends[1:]), strict=False))
        shape = phases, width // LANES
        self._rows = aligned_zeros((*shape, ends[-1], LANES), np.int8)
        self._usage = np.zeros((*shape, ends[-1]), np.uint8)
        self._heads = aligned_zeros((*shape, HEAD_ROWS, LANES), np.float32)
        Inheritance(state, *shape).fill(self._rows, self._usage, self._heads, self._places)
        self._cache = np.zeros(inference.CACHE_SIZE, np.int64)
        self.weights = self._header()
        """What `score` and `evaluate` read. `fit` keeps it up to date."""

    @classmethod
    def of(cls, state: State) -> "Network":
        """Returns the network of the shape that a state has."""
        phases, blocks = state["heads"].shape[:2]
        return cls([table.name for table in tables_in(state)], blocks * LANES, phases, state)

    def margins(self, me: Array, opp: Array) -> Array:
        """Returns the final margin, in discs, that the side to move can expect in each position."""
        return descent.margins(self.weights.ctypes.data, me, opp)

    def errors(self, positions: Array) -> Array:
        """Returns each position's label less its evaluation, in discs."""
        return np.asarray(positions["margin"] - self.margins(positions["me"], positions["opp"]))

    def self_play(self, games: int, depth: float, solved: int, hindsight: float = HINDSIGHT) -> Array:
        """Returns labelled positions, with the fields `me`, `opp` and `margin`, from games against itself.

        The arguments are those of `play_games`. `np.random` seeds the games.
        """
        search = TreeSearch(inference.score, self.weights, _HASTY, megabytes=0.25)
        return play_games(search, games, max(depth, 1), solved, np.random.randint(1 << 31), hindsight, selective=True)

    def fit(self, positions: Array, rate: float) -> float:
        """Makes one pass over the positions in their order, and returns the root mean square error, in discs."""
        error = self._descend(positions, rate, np.empty((0, 8, LANES), np.float32))
        descent.quantise(self._training[0].ravel(), self._rows.ravel())
        self._cache.fill(0)
        return error

    def gradients(self, positions: Array) -> Array:
        """Returns, for each position and image, the direction in which a table's row would move. No weight changes."""
        noted = np.empty((len(positions), 8, LANES), np.float32)
        self._descend(positions, 0, noted)
        return noted

    def practise(self, seconds: float) -> None:
        """Plays itself and learns from the games for so many CPU seconds, with steps that shrink to nothing.

        The first steps are the smaller, the less this call adds to the practice so far. Positions take longer to make
        than to learn from, so recent ones are learned from again.
        """
        stage = min(self.practised, 10 * seconds)  # a short call keeps to quick games
        _, depth, solved, hindsight, replays = max(row for row in _STAGES if row[0] <= stage)
        rate = _RATE * math.sqrt(seconds / (self.practised + seconds))
        began, seen = time.process_time(), 0
        remembered = np.empty(_REMEMBERED, POSITION)
        while (spent := time.process_time() - began) < seconds:
            fresh = self.self_play(_GAMES_IN_ROUND, depth, solved, hindsight)
            remembered[np.arange(seen, seen + len(fresh)) % _REMEMBERED] = fresh
            seen += len(fresh)
            replayed = np.random.randint(max(seen // 2, seen - _REMEMBERED), seen, min(replays * len(fresh), seen // 2))
            lesson = np.concatenate([fresh, remembered[replayed % _REMEMBERED]])
            self.fit(lesson[np.random.permutation(len(lesson))], rate * (1 - spent / seconds))
        self.practised += spent

    def importance(self, table: Table) -> list[float]:
        """Returns, for each square of a table, the mean squared change in its rows if that square were not read."""
        shape = (-1, *[table.base] * len(table.squares))
        rows = self._rows[:, :, self._places[table]].reshape(*shape, LANES) / np.float32(STEPS)
        usage = unpack_usage(self._usage[:, :, self._places[table]]).reshape(*shape, 1)
        means = (
            (rows * usage).sum(axis, keepdims=True) / usage.sum(axis, keepdims=True) for axis in range(1, len(shape))
        )
        return [float(((rows - mean) ** 2 * usage).sum() / usage.sum()) for mean in means]

    def state(self) -> dict[str, Array]:
        usage = pack_usage(self._training[1])
        arrays = {"practised": np.array(self.practised), "heads": self._heads, "counts": self._rows[:, :, :COUNT_ROWS]}
        for table, place in self._places.items():
            arrays |= {f"rows/{table.name}": self._rows[:, :, place], f"usage/{table.name}": usage[:, :, place]}
        return arrays

    def _descend(self, positions: Array, rate: float, noted: Array) -> float:
        *by_phase, moments = self._training
        tables, usage, heads = (array.reshape(-1, *array.shape[2:]) for array in (*by_phase, self._heads))
        return descent.descend(self.weights.ctypes.data, tables, usage, heads, moments, positions, rate, noted)

    @cached_property
    def _training(self) -> tuple[Array, Array, Array]:
        """The rows as floats, their sums of squared gradients, and Adam's moments. Play needs none of them."""
        tables = aligned_zeros(self._rows.shape, np.float32)
        np.divide(self._rows, np.float32(STEPS), out=tables)
        return tables, unpack_usage(self._usage), np.zeros((3, self._heads.size), np.float32)

    def _header(self) -> Array:
        batches = []
        for _, same_view in groupby(self.tables, lambda table: table.view):
            tables = list(same_view)
            batches += [tables[at : at + TABLES_IN_BATCH] for at in range(0, len(tables), TABLES_IN_BATCH)]
        digits = aligned_zeros((len(batches), 8, 256, LANES), np.uint16)
        starts = np.zeros((len(batches), LANES), np.int32)
        header = np.zeros(inference.HEADER, np.int64).view(_Header)
        for number, batch in enumerate(batches):
            digits[number] = index_digits([table.squares for table in batch], batch[0].base, LANES)
            starts[number, : 8 * len(batch)] = np.repeat([self._places[table].start for table in batch], 8)
            header[inference.BATCH_VIEWS + number] = list(VIEWS).index(batch[0].view)
            header[inference.BATCH_PLACES + number] = 8 * self.tables.index(batch[0])
        header[inference.TABLE_COUNT], header[inference.BATCH_COUNT] = len(self.tables), len(batches)
        header[inference.BLOCK_COUNT], header[inference.ROW_COUNT] = self._rows.shape[1:3]
        header.arrays = digits, starts, self._rows, self._heads, self._cache
        header[inference.DIGITS : inference.CACHE + 1] = [array.ctypes.data for array in header.arrays]
        header[inference.PHASE_OF :] = np.minimum(np.arange(64) * self.phases // 54, self.phases - 1)
        return header


@cache
def shipped() -> State:
    """Returns the state of `master`'s network."""
    with np.load(SHIPPED) as file:
        return dict(file)


def shipped_search() -> TreeSearch:
    """Returns a search with `master`'s network, for analysis."""
    return TreeSearch(inference.score, Network.of(shipped()).weights, Style(standing_plies=4))
