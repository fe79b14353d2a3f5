"""`arena train`: fits the evaluation's weights to generations of self-play, then uses them to build an opening book."""

import asyncio
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from engines import book, learning, patterns
from engines.native import Array
from engines.search import Searcher
from evolve.api import Executor, UserError, gather, read_text, write_atomically
from evolve.sandbox import Sandbox

Report = Callable[[str, int, int], None]
"""A callback that receives the name of the current phase, the steps finished, and their total."""

_BATCH = 2000
"""The number of games in one job for a worker."""
_WINDOW = 14
"""The most generations whose positions are fitted together. More of them give more data, but with older labels."""
_RATE = 1.0
"""Adagrad's learning rate."""
_LARGEST_SUM = 100_000
"""A cap on Adagrad's sums of squared gradients, so that common weights can follow the labels as those improve."""
_COOLING = (0.5, 0.2)
"""The shares of the learning rate for the extra passes that follow the last generation."""


@dataclass(frozen=True)
class Recipe:
    """The settings of a training run. A recipe gives the same files on any number of workers, even if interrupted."""

    seed: int = 0
    generations: int = 32
    games: int = 20_000
    """The number of games in each generation."""
    depth: int = 3
    """The search depth in the second half of the generations. It is 1 in the first quarter and 2 in the second.

    Some moves are searched one ply deeper.
    """
    book_positions: int = 600
    book_depth: int = 12

    def depth_of(self, generation: int) -> int:
        quarter = 4 * generation // self.generations
        return min(quarter + 1, self.depth) if quarter < 2 else self.depth


def train(folder: Path, recipe: Recipe, executor: Executor, report: Report) -> list[float]:
    """Returns each generation's error in discs, measured on its positions before they were fitted."""
    claim(folder, asdict(recipe))
    with asyncio.Runner() as runner:
        return _train(folder, recipe, executor, report, runner)


def _train(folder: Path, recipe: Recipe, executor: Executor, report: Report, runner: asyncio.Runner) -> list[float]:
    model = learning.blank()
    errors: list[float] = []
    checkpoint = folder / "checkpoint.npz"
    if checkpoint.exists():
        with np.load(checkpoint) as saved:
            model = saved["model"]
            errors = saved["errors"].tolist()
    for generation in range(len(errors), recipe.generations):
        phase = f"self-play, last error {errors[-1]:.2f} discs" if errors else "self-play"
        report(phase, generation, recipe.generations)
        fresh = runner.run(_play(executor, learning.knots_of(model), recipe, generation))
        save_arrays(folder / f"positions-{generation}.npz", positions=fresh)
        errors.append(learning.fit(model, fresh, 0, 0))  # a rate of 0 only measures the error
        oldest = generation + 1 - _window(generation)
        window = np.concatenate([_read_positions(folder, each) for each in range(oldest, generation + 1)])
        np.minimum(model[..., 1], _LARGEST_SUM, out=model[..., 1])
        is_last = generation + 1 == recipe.generations
        rate_shares = (1, *_COOLING) if is_last else (1,)
        for step, share in enumerate(rate_shares):
            learning.fit(model, window, share * _RATE, _seed(recipe, generation, -step))
        save_arrays(checkpoint, model=model, errors=np.array(errors))
        (folder / f"positions-{generation - _WINDOW}.npz").unlink(missing_ok=True)
    knots = learning.knots_of(model)
    save_arrays(folder / "weights.npz", compress=True, knots=knots)
    _write_book(folder, Searcher(weights=patterns.expand(knots)), recipe, report)
    return errors


def _window(generation: int) -> int:
    """Returns how many of the latest generations to fit. It starts small, because early labels are soon outdated."""
    return min(generation // 2 + 1, _WINDOW)


async def _play(executor: Executor, knots: Array, recipe: Recipe, generation: int) -> Array:
    depth = recipe.depth_of(generation)
    batches = (
        executor.run(_play_batch, knots, min(_BATCH, recipe.games - first), depth, _seed(recipe, generation, first + 1))
        for first in range(0, recipe.games, _BATCH)
    )
    return np.concatenate(await gather(batches))


def _play_batch(sandbox: Sandbox, knots: Array, games: int, depth: int, seed: int) -> Array:
    return learning.self_play(knots, games, depth, min(6 + 2 * depth, depth + 8), seed)


def _write_book(folder: Path, searcher: Searcher, recipe: Recipe, report: Report) -> None:
    draft = folder / "book-searched.npz"
    growing = book.load.__wrapped__(draft) if draft.exists() else book.Book({})
    for done in growing.grow(searcher, recipe.book_positions, recipe.book_depth):
        if done % 50 == 0:
            report("book", done, recipe.book_positions)
            save_arrays(draft, compress=False, **growing.arrays())
    save_arrays(folder / "book.npz", compress=True, **growing.backed_up().arrays())


def claim(folder: Path, recipe: Mapping[str, object]) -> None:
    """Records the recipe in a new folder, or checks that it is the recipe with which the folder was begun."""
    path = folder / "recipe.json"
    if path.exists():
        earlier = json.loads(read_text(path))
        if earlier != recipe:
            flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in earlier.items())
            raise UserError(f"{folder} was begun with {flags}; repeat those to resume it, or give another --out")
    elif folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
        raise UserError(f"{folder} is not empty; give a new folder as --out")
    else:
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(path, json.dumps(recipe))


def _seed(recipe: Recipe, generation: int, part: int) -> int:
    return int(np.random.SeedSequence([recipe.seed, generation, part % (1 << 32)]).generate_state(1)[0])


def _read_positions(folder: Path, generation: int) -> Array:
    with np.load(folder / f"positions-{generation}.npz") as saved:
        return np.asarray(saved["positions"])


def save_arrays(path: Path, compress: bool = False, **arrays: Array) -> None:
    draft = path.with_name(f".{path.name}")
    write = np.savez_compressed if compress else np.savez
    write(draft, allow_pickle=False, **arrays)
    draft.replace(path)
