"""Runs inside the sandbox: loads an `ai()` program and relays its answers.

The first message is the source; the reply is empty, or a failure. Each later one is a `REQUEST` followed by the
board's bytes; the reply is two bytes, row and column, or a failure. A failure is text: a status, a space, a detail.
"""

import gc
import random
import struct
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit

from arena.runner import numba_warmup
from evolve.sandbox import Channel, describe
from othello import program
from othello.types import Player

REQUEST = struct.Struct("BBqqq")
"""Size, colour, Black's milliseconds, White's, and a seed for the generators or `KEEP_SEED`."""
KEEP_SEED = -1

_FILE = "program.py"
_PLAYERS = tuple(Player)


def serve(channel: Channel) -> None:
    path = Path(_FILE).absolute()
    path.write_bytes(channel.receive())
    program.seed_generators(0)
    _seed_new_generators()
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000)  # compiling makes many objects, and looking through them takes a sixth of its time
    try:
        ai = program.load(path)
    except program.NotAProgram as error:
        return channel.send(_failure("invalid", str(error)))
    except BaseException as error:  # noqa: BLE001 (SystemExit too is just the program's mistake)
        return channel.send(_failure("error", describe(error, _FILE)))
    gc.freeze()
    gc.set_threshold(*thresholds)
    channel.send(b"")

    while True:
        request = channel.receive()
        size, colour, black_ms, white_ms, seed = REQUEST.unpack_from(request)
        if seed != KEEP_SEED:
            program.seed_generators(seed)
        board = np.ndarray((size, size, 2), np.bool_, bytearray(request), REQUEST.size)
        try:
            answer = ai(board, _PLAYERS[colour], (black_ms, white_ms))
        except BaseException as error:  # noqa: BLE001
            reply = _failure("error", describe(error, _FILE))
        else:
            try:
                reply = bytes(program.as_square(answer, size))
            except ValueError as error:
                reply = _failure("invalid", str(error))
        channel.send(reply)


def _failure(status: str, detail: str) -> bytes:
    with suppress(OSError, ValueError):
        sys.stdout.flush()
    return f"{status} {detail}".encode(errors="replace")


def _seed_new_generators() -> None:
    """Make an unseeded `np.random.default_rng()` follow the game's seed, not the system's entropy."""
    make = np.random.default_rng

    def default_rng(seed: Any = None) -> np.random.Generator:
        return make(random.getrandbits(64) if seed is None else seed)

    np.random.default_rng = default_rng


def warm_scaffolding() -> None:
    """For the programs that may use `engines`: its compiled code, its weights and its book."""
    from engines import book, patterns, search, tree

    numba_warmup.warm_up()
    patterns.load()
    book.load()
    njit(tree.SCORER)(search.learned.__wrapped__)  # compiles what `evaluate` calls
