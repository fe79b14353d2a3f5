"""Seeds the random generators that a program may draw from."""

import random
from typing import Any

import numpy as np
from numba import njit

from othello.cache import settle_cache_folder

settle_cache_folder()  # before the kernel below is defined


def seed_generators(seed: int) -> None:
    """Seed `random` and `np.random`, and the separate pair that compiled code draws from."""
    random.seed(seed)
    np.random.seed(seed)
    _seed_compiled(seed)


def seed_new_generators() -> None:
    """Make an unseeded `np.random.default_rng()` follow the game's seed, not the system's entropy."""
    make = np.random.default_rng

    def default_rng(seed: Any = None) -> np.random.Generator:
        return make(random.getrandbits(64) if seed is None else seed)

    np.random.default_rng = default_rng


@njit("void(uint32)", cache=True)  # type: ignore[untyped-decorator]
def _seed_compiled(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
