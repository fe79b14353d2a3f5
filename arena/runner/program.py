"""Runs inside the sandbox: loads an `ai()` program and relays its answers.

The first message is the source; the reply is empty, or a failure. Each later one is a `REQUEST` followed by the
board's bytes; the reply is two bytes, row and column, or a failure. A failure is text: a status, a space, a detail.
During a warm-up call, the notices of `compile_notices` may come before the reply.

A message may also be `ESTIMATE` followed by bitboards, first the mover's for each position and then the opponent's. The
reply is what the program's `estimate(me, opp)` returns, as floats, and is empty if that is missing or fails.
"""

import faulthandler
import gc
import random
import struct
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numba import njit

from arena.runner import compile_notices, numba_warmup
from evolve.sandbox import Channel, describe, serve_learning
from othello import program
from othello.types import T_BOARD, T_CLOCK, T_PLAYER_FN, Player

REQUEST = struct.Struct("BBqqq")
"""Size, colour, Black's milliseconds, White's, and a seed for the generators, `KEEP_SEED` or `WARM_UP`."""
KEEP_SEED = -1
WARM_UP = -2
"""Keeps the seed too, and marks a call that is made before any game."""
ESTIMATE = bytes(8)

_FILE = "program.py"
_PLAYERS = tuple(Player)


def serve(channel: Channel) -> None:
    path = Path(_FILE).absolute()
    path.write_bytes(channel.receive())
    faulthandler.enable(all_threads=False)  # a crash in compiled code then prints the line that called it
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
    _flush_output()
    channel.send(b"")

    while True:
        request = channel.receive()
        if request.startswith(ESTIMATE):
            channel.send(_estimate(sys.modules[path.stem], request))
            continue
        size, colour, black_ms, white_ms, seed = REQUEST.unpack_from(request)
        if seed >= 0:
            program.seed_generators(seed)
        board = np.ndarray((size, size, 2), np.bool_, bytearray(request), REQUEST.size)
        if seed == WARM_UP:
            with compile_notices.sent_through(channel):
                reply = _answer(ai, board, _PLAYERS[colour], (black_ms, white_ms), size)
        else:
            reply = _answer(ai, board, _PLAYERS[colour], (black_ms, white_ms), size)
        channel.send(reply)


def _answer(ai: T_PLAYER_FN, board: T_BOARD, player: Player, clock: T_CLOCK, size: int) -> bytes:
    """Call the program, and return the reply for the judge."""
    try:
        answer = ai(board, player, clock)
    except BaseException as error:  # noqa: BLE001
        return _failure("error", describe(error, _FILE))
    try:
        square = program.as_square(answer, size)
    except ValueError as error:
        return _failure("invalid", str(error))
    _flush_output()
    return bytes(square)


def _estimate(module: ModuleType, request: bytes) -> bytes:
    me, opp = np.frombuffer(bytearray(request), np.uint64, offset=len(ESTIMATE)).reshape(2, -1)
    try:
        return np.asarray(module.estimate(me, opp), np.float32).tobytes()
    except BaseException:  # noqa: BLE001 (the program is then judged by its games alone)
        return b""


def _failure(status: str, detail: str) -> bytes:
    _flush_output()
    return f"{status} {detail}".encode(errors="replace")


def _flush_output() -> None:
    """Write out what the program has printed, since its process is killed and never gets to do so."""
    try:  # noqa: SIM105 (this is on the program's clock, and `suppress` is slower)
        sys.stdout.flush()
    except (AttributeError, OSError, ValueError):  # the program may have closed or replaced it
        pass


def _seed_new_generators() -> None:
    """Make an unseeded `np.random.default_rng()` follow the game's seed, not the system's entropy."""
    make = np.random.default_rng

    def default_rng(seed: Any = None) -> np.random.Generator:
        return make(random.getrandbits(64) if seed is None else seed)

    np.random.default_rng = default_rng


def learn(channel: Channel) -> None:
    """Runs a program's learning step, with the same names present as when it plays."""

    def load(path: Path) -> ModuleType:
        _seed_new_generators()
        program.load(path)
        return sys.modules[path.stem]

    serve_learning(channel, load)


def warm_tables() -> None:
    """Warms up a fork server whose programs may use `engines.tables`, whose code they could not read by themselves."""
    import engines.tables  # noqa: F401

    numba_warmup.warm_up()


def warm_scaffolding() -> None:
    """Warm up a fork server whose programs may use `engines`: load its compiled code, its weights and its book."""
    from engines import book, patterns, search, tree

    warm_tables()
    patterns.load()
    book.load()
    njit(tree.SCORER)(search.learned.__wrapped__)  # compiles what `evaluate` calls
