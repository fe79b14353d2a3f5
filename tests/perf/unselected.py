"""A control for `othello`: the start's learner on tables that nothing chose, with no evolution at all."""

import random
import runpy

import numpy as np

from arena.games.othello.table_list import write_tables
from arena.games.othello.table_mutation import random_group
from engines.tables.groups import canonical, name_group, parse_group
from engines.tables.kernels import COUNTS
from evolve import state
from evolve.tasks.registry import load_task


def random_tables(like, seed):
    """Returns as many counts as `like` has, and groups of touching squares of the same sizes, all drawn at random."""
    rng = random.Random(seed)
    sizes = [len(parse_group(name)) for name in like if name not in COUNTS]
    names = [name_group(canonical(random_group(size, rng))) for size in sizes]
    return names + rng.sample(COUNTS, len(like) - len(names))


def write_learner(path, names, seconds, seed):
    """Writes the start with these tables, after one learning step of so many CPU seconds."""
    source = write_tables(load_task("othello", {}).starts()["tables"], names)
    path.write_text(source)
    np.random.seed(seed)
    learned = runpy.run_path(str(path))["learn"]({}, seconds, [])
    path.write_text(state.attach(source, state.encode(learned)))
