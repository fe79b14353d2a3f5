"""The entry points of the fork servers in which Othello programs play and learn."""

from numba import njit

from arena.games.othello.numba_warmup import warm_up
from arena.runner import program
from evolve.sandbox import Channel
from othello.program import PRESENT


def learn(channel: Channel) -> None:
    program.learn(channel, PRESENT)


def warm_tables() -> None:
    """Warms up a fork server whose programs may use `engines.tables`, whose code they could not read by themselves."""
    import engines.tables  # noqa: F401

    warm_up()


def warm_scaffolding() -> None:
    """Warm up a fork server whose programs may use `engines`: load its compiled code, its weights and its book."""
    from engines import book, patterns, search, tree

    warm_tables()
    patterns.load()
    book.load()
    njit(tree.SCORER)(search.learned.__wrapped__)  # compiles what `evaluate` calls
