"""What this machine has, found by trying it."""

import json
import os
import platform
import socket
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from evolve.errors import Fault
from evolve.models import KEY_VARIABLE
from evolve.sandbox import Channel, Died, Overtime, Profile, Sandbox, landlock
from evolve.task import Check, registered, task_class


def examine() -> Iterator[Check]:
    yield Check("python", True, f"{platform.python_version()} on {platform.platform()}, {os.cpu_count()} cores")
    yield _sandbox()
    if os.environ.get(KEY_VARIABLE):
        yield Check("model key", True, f"{KEY_VARIABLE} is set; it is used only when you name a model")
    else:
        yield Check("model key", None, f"{KEY_VARIABLE} is not set; mutation and local servers need none")
    for check in dict.fromkeys(check for name in registered() for check in task_class(name).checks):
        yield check()


def _sandbox() -> Check:
    try:
        with Sandbox() as sandbox, sandbox.spawn(Profile("evolve.doctor:probe")) as cell:  # noqa: SIM117
            with tempfile.NamedTemporaryFile() as private:
                escapes = json.loads(cell.ask(private.name.encode(), 10_000_000))
    except (Fault, Died, Overtime) as error:
        return Check("sandbox", False, str(error) or "the probe did not answer")
    if escapes:
        return Check("sandbox", False, f"a probe could {' and '.join(escapes)}; do not run untrusted programs here")
    return Check("sandbox", True, f"Landlock {landlock.abi()} and seccomp refused a probe files, sockets and signals")


def probe(channel: Channel) -> None:
    """Runs in the sandbox, and reports what it should not have been able to do."""
    private = Path(channel.receive().decode())
    attempts: dict[str, Callable[[], object]] = {
        "read a private file": private.read_bytes,
        "write a private file": lambda: private.write_bytes(b""),
        "open a socket": lambda: socket.socket().close(),
        "signal its parent": lambda: os.kill(os.getppid(), 0),
    }
    escapes = []
    for name, attempt in attempts.items():
        with suppress(PermissionError):
            attempt()
            escapes.append(name)
    channel.send(json.dumps(escapes).encode())
