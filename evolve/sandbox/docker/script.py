"""A script in an image of a task's own, which need hold nothing of ours. Each run gets a new container."""

import secrets
import time
from typing import NamedTuple

from evolve.errors import Lost
from evolve.sandbox.docker import images
from evolve.sandbox.docker.container import STDERR, STDOUT, Container
from evolve.sandbox.docker.engine import Janitor, calling, connect
from evolve.sandbox.process import Died, Overtime
from evolve.sandbox.profile import MB, Caps
from evolve.system.bundles import FileBundle

SCRATCH = "/tmp"

# Takes a file from its input, and kills everything if the input ends. A container's first process gets only the
# signals that it catches, so where the last line is missing, the container was stopped from outside.
_SHELL = """
trap '' INT; head -c "$1" > "$2"; mark=$3; shift 3; exec 3<&0
"$@" </dev/null 3<&- & job=$!
{ cat <&3 >/dev/null; kill -9 -1; } &
wait $job; printf '%s %s ' "$mark" $? >&2
"""


class Finished(NamedTuple):
    status: int
    stdout: bytes
    stderr: bytes


def run_script(
    janitor: Janitor,
    context: FileBundle,
    command: list[str],
    file: tuple[str, bytes],
    caps: Caps,
    seconds: float,
    environment: dict[str, str],
) -> Finished:
    """Run `command` with `file` (a path under `SCRATCH`, and its content) in place, for `seconds` of wall time."""
    (path, content), mark = file, secrets.token_hex(8)
    with calling():
        client = connect()
        image = images.build(client, "the task's Dockerfile", context, {}, {})
        shell = ["/bin/sh", "-c", _SHELL, "sh", str(len(content)), path, mark, *command]
        container = Container(client, janitor.label, image, shell, caps, SCRATCH, environment=environment)
    said, deadline = {STDOUT: bytearray(), STDERR: bytearray()}, time.monotonic() + seconds
    try:
        container.write(content)
        while (left := deadline - time.monotonic()) > 0:
            stream, piece = container.read(left)
            if not stream:
                stderr, marked, status = said[STDERR].rpartition(f"{mark} ".encode())
                if not marked:
                    raise Lost("a Docker container ended: the engine may have stopped")
                return Finished(int(status.split()[0]), bytes(said[STDOUT]), bytes(stderr))
            said[stream] += piece
            if sum(map(len, said.values())) > caps.output_mb * MB:
                raise Died(f"it passed the cap of {caps.output_mb} MB of output")
        raise TimeoutError
    except TimeoutError:
        raise Overtime from None
    finally:
        container.remove()
