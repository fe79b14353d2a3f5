"""Runs inside the sandbox: loads an `ai()` program and relays its answers.

The first message is the game's class, as `module:Class`, and on the next lines the source. The reply is empty, or a
failure. Each later one is a `REQUEST` followed by a packed position, and the reply is `ANSWER` followed by a packed
answer, or a failure. A failure is text: a status, a space, a detail. During a warm-up call, the notices of
`compile_notices` may come before the reply.

A message may also be `ESTIMATE` followed by bitboards, first the mover's for each position and then the opponent's. The
reply is what the program's `estimate(me, opp)` returns, as floats, and is empty if that is missing or fails.
"""

import __future__

import faulthandler
import gc
import pkgutil
import struct
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from arena.rules.game import Ai, AnyGame
from arena.runner import compile_notices
from arena.runner.seeding import seed_generators, seed_new_generators
from evolve.sandbox import Channel, describe, serve_learning

REQUEST = struct.Struct("qqq")
"""A seed for the generators, `KEEP_SEED` or `WARM_UP`; Black's milliseconds; White's."""
KEEP_SEED = -1
WARM_UP = -2
"""Keeps the seed too, and marks a call that is made before any game."""
ESTIMATE = struct.pack("q", -3)
ANSWER = b"="

_FILE = "program.py"


class _NotAProgram(ValueError):
    """The source does not parse, or defines no `ai`."""


def serve(channel: Channel) -> None:
    path = Path(_FILE).absolute()
    game_class, _, source = channel.receive().partition(b"\n")
    game: AnyGame = pkgutil.resolve_name(game_class.decode())()
    path.write_bytes(source)
    faulthandler.enable(all_threads=False)  # a crash in compiled code then prints the line that called it
    seed_generators(0)
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000)  # compiling makes many objects, and looking through them takes a sixth of its time
    try:
        module = _load(path, game.present)
    except _NotAProgram as error:
        return channel.send(_failure("invalid", str(error)))
    except BaseException as error:  # noqa: BLE001 (SystemExit too is just the program's mistake)
        return channel.send(_failure("error", describe(error, _FILE)))
    ai = module.ai
    gc.freeze()
    gc.set_threshold(*thresholds)
    _flush_output()
    channel.send(b"")

    while True:
        request = channel.receive()
        if request.startswith(ESTIMATE):
            channel.send(_estimate(module, request))
            continue
        seed, black_ms, white_ms = REQUEST.unpack_from(request)
        if seed >= 0:
            seed_generators(seed)
        board, player = game.unpack_arguments(request[REQUEST.size :])
        if seed == WARM_UP:
            with compile_notices.sent_through(channel):
                reply = _answer(game, ai, board, player, (black_ms, white_ms))
        else:
            reply = _answer(game, ai, board, player, (black_ms, white_ms))
        channel.send(reply)


def learn(channel: Channel, present: Mapping[str, Any] | None = None) -> None:
    """Runs a program's learning step. `present` are the names that it has when it plays."""
    serve_learning(channel, lambda path: _load(path, present or {}))


def _load(path: Path, present: Mapping[str, Any]) -> ModuleType:
    """Runs a program's file. Annotations are not evaluated, so they may name anything."""
    seed_new_generators()
    try:
        code = compile(path.read_bytes(), path, "exec", __future__.annotations.compiler_flag)
    except (SyntaxError, ValueError) as error:
        raise _NotAProgram(f"{type(error).__name__}: {error}") from None
    module = sys.modules[path.stem] = ModuleType(path.stem)
    vars(module).update(present, __file__=str(path))
    exec(code, vars(module))
    if not callable(vars(module).get("ai")):
        raise _NotAProgram("the program defines no function ai(board, player, clock)")
    return module


def _answer(game: AnyGame, ai: Ai, board: Any, player: Any, clock: tuple[int, int]) -> bytes:
    """Call the program, and return the reply for the judge."""
    try:
        answer = ai(board, player, clock)
    except BaseException as error:  # noqa: BLE001
        return _failure("error", describe(error, _FILE))
    try:
        packed = game.pack_answer(answer, board)
    except ValueError as error:
        return _failure("invalid", str(error))
    _flush_output()
    return ANSWER + packed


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
