"""`evolve doctor`: finds out what this machine has, by trying it."""

import json
import os
import platform
import tempfile
from collections.abc import Iterator

from evolve.errors import Fault
from evolve.propose.llm.models import KEY_VARIABLE
from evolve.sandbox import Died, Overtime, Profile, Sandbox, landlock
from evolve.system.machine import cores
from evolve.tasks.base import Check
from evolve.tasks.registry import registered, task_class


def examine() -> Iterator[Check]:
    yield Check("python", True, f"{platform.python_version()} on {platform.platform()}, {cores()} cores")
    yield _sandbox()
    yield _docker()
    if os.environ.get(KEY_VARIABLE):
        yield Check("model key", True, f"{KEY_VARIABLE} is set; it is used only when you name a model")
    else:
        yield Check("model key", None, f"{KEY_VARIABLE} is not set; mutation and local servers need none")
    for check in dict.fromkeys(check for name in registered() for check in task_class(name).checks):
        yield check()


def _sandbox() -> Check:
    try:
        with Sandbox() as sandbox, tempfile.NamedTemporaryFile() as private:
            sandbox.check()
            with sandbox.spawn(Profile("evolve.sandbox.probe:serve")) as process:
                escapes = json.loads(process.ask(private.name.encode(), 10_000_000))
    except (Fault, Died, Overtime) as error:
        return Check("sandbox", False, str(error) or "the probe did not answer")
    if escapes:
        return Check("sandbox", False, f"a probe could {' and '.join(escapes)}; do not run untrusted programs here")
    mechanism = "Docker" if sandbox.name == "docker" else f"Landlock {landlock.abi()}"
    return Check("sandbox", True, f"{mechanism} and seccomp refused a probe files, sockets and signals")


def _docker() -> Check:
    from evolve.sandbox.docker.engine import connect

    try:
        with connect(patience=0) as client:
            return Check("docker", True, f"engine {client.version()['Version']}, for --sandbox docker")
    except Fault as error:
        return Check("docker", None, str(error))
