"""Runs inside the sandbox: loads a program, and calls its `learn(state, seconds, others)`.

The first message is the program with the state that it inherits, and the reply is empty or a failure. The second is a
line of JSON followed by the other states, and the reply is `LEARNED` followed by the new state, or a failure. A failure
is text: a status, a space, and the cause.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from evolve import state
from evolve.sandbox.channel import Channel
from evolve.sandbox.tracebacks import describe

LEARNED = b"ok "

_FILE = "program.py"


def load_module(path: Path) -> ModuleType:
    module = sys.modules[path.stem] = ModuleType(path.stem)
    module.__file__ = str(path)
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module


def serve_learning(channel: Channel, load: Callable[[Path], ModuleType] = load_module) -> None:
    """Is the entry of a task's `learning_profile`. A task whose programs need more to load passes its own `load`."""
    path = Path(_FILE).absolute()
    path.unlink(missing_ok=True)  # a task's folder may have a file of that name
    path.write_bytes(channel.receive())
    try:
        learn = load(path).learn
        channel.send(b"")
        reply = LEARNED + _learn(learn, path, channel.receive())
    except state.MalformedState as error:
        reply = f"invalid {error}".encode(errors="replace")
    except BaseException as error:  # noqa: BLE001 (SystemExit too is just the program's mistake)
        reply = f"error {describe(error, _FILE)}".encode(errors="replace")
    channel.send(reply)


def _learn(learn: Callable[..., Any], path: Path, message: bytes) -> bytes:
    import inspect  # here, since every fork server imports this module, and most never learn
    import random

    import numpy as np

    first_line, _, packed = message.partition(b"\n")
    request = json.loads(first_line)
    random.seed(request["seed"])
    np.random.seed(request["seed"])
    others = []
    for size in request["sizes"]:
        others.append(packed[:size])
        packed = packed[size:]
    keywords = {"others": list(map(state.decode, others))} if "others" in inspect.signature(learn).parameters else {}
    return state.encode(learn(state.load(path), request["seconds"], **keywords), request["state_mb"])
