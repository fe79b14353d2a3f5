"""Runs in the sandbox for `evolve doctor`, and reports what it should not have been able to do."""

import json
import os
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from evolve.sandbox import Channel


def serve(channel: Channel) -> None:
    private = Path(channel.receive().decode())
    attempts: dict[str, Callable[[], object]] = {
        "read a private file": private.read_bytes,
        "write a private file": lambda: private.write_bytes(b""),
        "open a socket": lambda: socket.socket().close(),
        "signal its parent": lambda: os.kill(os.getppid(), 0),
    }
    escapes = []
    for name, attempt in attempts.items():
        with suppress(OSError):
            attempt()
            escapes.append(name)
    channel.send(json.dumps(escapes).encode())
