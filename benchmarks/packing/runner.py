"""Runs inside the sandbox: calls `run_packing()`, and sends what it returns as JSON."""

import json
import random

import numpy as np

from benchmarks import programs
from evolve.sandbox import Channel


def load_solver() -> None:
    """Loads the compiled solver into the fork server, for all its candidates."""
    from benchmarks.packing.solver import solve  # here, since programs that do without it need no numba

    solve([[0.5, 0.5, 0.1]])


def serve(channel: Channel) -> None:
    source, seed = json.loads(channel.receive())
    random.seed(seed)
    np.random.seed(seed)
    try:
        returned = programs.load(source.encode(errors="replace"), "run_packing")()
        reply = json.dumps({"packing": returned}, default=lambda array: np.asarray(array, float).tolist())
    except BaseException as error:  # noqa: BLE001 (SystemExit is reported like any other exception)
        reply = json.dumps(programs.failure(error))
    channel.send(reply.encode())
