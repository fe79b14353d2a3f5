"""`arena train`: generations of self-play teach the evaluation, and the evaluation then searches a book."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from engines import book, learning, patterns
from engines.patterns import Array
from engines.search import Searcher
from evolve.api import Executor, UserError, gather, read_text, write_atomically
from evolve.sandbox import Sandbox

Report = Callable[[str, int, int], None]
"""Called with what is being done, the steps finished, and their total."""

_BATCH = 2000
_WINDOW = 14
"""Generations whose positions are fitted: more are more data, but with older labels."""
_RATE, _MEMORY = 1.0, 100_000
"""Adagrad's step, and a cap on its sums, so that common weights can follow labels as they improve."""
_COOLING = (0.5, 0.2)


@dataclass(frozen=True)
class Recipe:
    """The same recipe gives the same files on any number of workers, however often it is interrupted."""

    seed: int = 0
    generations: int = 32
    games: int = 20_000
    """In each generation."""
    depth: int = 3
    """The first quarter of the generations search one ply, the next two, and the rest this many, or one more."""
    book_positions: int = 600
    book_depth: int = 12

    def depth_of(self, generation: int) -> int:
        return min((1, 2, self.depth, self.depth)[4 * generation // self.generations], self.depth)


def train(folder: Path, recipe: Recipe, executor: Executor, report: Report) -> list[float]:
    """Returns each generation's error in discs, measured on its positions before they were fitted."""
    _claim(folder, recipe)
    with asyncio.Runner() as runner:
        return _train(folder, recipe, executor, report, runner)


def _train(folder: Path, recipe: Recipe, executor: Executor, report: Report, runner: asyncio.Runner) -> list[float]:
    model, errors = learning.blank(), list[float]()
    if (checkpoint := folder / "checkpoint.npz").exists():
        with np.load(checkpoint) as saved:
            model, errors = saved["model"], saved["errors"].tolist()
    for generation in range(len(errors), recipe.generations):
        doing = "self-play" + (f", last error {errors[-1]:.2f} discs" if errors else "")
        report(doing, generation, recipe.generations)
        fresh = runner.run(_play(executor, learning.knots_of(model), recipe, generation))
        _save(folder / f"positions-{generation}.npz", positions=fresh)
        errors.append(learning.fit(model, fresh, 0, 0))
        window = np.concatenate(
            [_read(folder, n) for n in range(generation + 1) if n > generation - _window(generation)]
        )
        np.minimum(model[..., 1], _MEMORY, out=model[..., 1])
        for step, share in enumerate((1, *_COOLING) if generation + 1 == recipe.generations else (1,)):
            learning.fit(model, window, share * _RATE, _seed(recipe, generation, -step))
        _save(checkpoint, model=model, errors=np.array(errors))
        (folder / f"positions-{generation - _WINDOW}.npz").unlink(missing_ok=True)
    _save(folder / "weights.npz", compress=True, knots=(knots := learning.knots_of(model)))
    _write_book(folder, Searcher(weights=patterns.expand(knots)), recipe, report)
    return errors


def _window(generation: int) -> int:
    """Early labels go stale fast."""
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
            _save(draft, compress=False, **growing.arrays())
    _save(folder / "book.npz", compress=True, **growing.backed_up().arrays())


def _claim(folder: Path, recipe: Recipe) -> None:
    if (path := folder / "recipe.json").exists():
        if (earlier := json.loads(read_text(path))) != asdict(recipe):
            flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in earlier.items())
            raise UserError(f"{folder} was begun with {flags}; repeat those to resume it, or give another --out")
    elif folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
        raise UserError(f"{folder} is not empty; give a new folder as --out")
    else:
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(path, json.dumps(asdict(recipe)))


def _seed(recipe: Recipe, generation: int, part: int) -> int:
    return int(np.random.SeedSequence([recipe.seed, generation, part % (1 << 32)]).generate_state(1)[0])


def _read(folder: Path, generation: int) -> Array:
    with np.load(folder / f"positions-{generation}.npz") as saved:
        return np.asarray(saved["positions"])


def _save(path: Path, compress: bool = False, **arrays: Array) -> None:
    draft = path.with_name(f".{path.name}")
    (np.savez_compressed if compress else np.savez)(draft, allow_pickle=False, **arrays)
    draft.replace(path)
