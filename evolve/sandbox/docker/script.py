"""Runs a script in a task's own image, which need not hold any of our code. Each run gets a new container."""

import re
import secrets
import time
from typing import NamedTuple

from evolve.errors import Lost
from evolve.sandbox.docker import images
from evolve.sandbox.docker.container import STDERR, STDOUT, Container
from evolve.sandbox.docker.engine import Cleaner, calling, connect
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
    cleaner: Cleaner,
    context: FileBundle,
    command: list[str],
    file: tuple[str, bytes],
    caps: Caps,
    seconds: float,
    environment: dict[str, str],
    layer: tuple[FileBundle, str] | None = None,
) -> Finished:
    """Run `command` with `file` (a path under `SCRATCH`, and its content) in place, for `seconds` of wall time.

    `layer` is a second build context, and the Dockerfile instructions that add it to the image of `context`.
    """
    path, content = file
    mark = secrets.token_hex(8)
    with calling():
        client = connect()
        image = images.build(client, "the task's Dockerfile", context, {}, {})
        if layer:
            files, instructions = layer
            image = images.build(client, "the task's tests", files, {"Dockerfile": f"FROM {image}\n{instructions}"}, {})
        shell = ["/bin/sh", "-c", _SHELL, "sh", str(len(content)), path, mark, *command]
        container = Container(client, cleaner.label, image, shell, caps, SCRATCH, environment=environment)
    output = {STDOUT: bytearray(), STDERR: bytearray()}
    deadline = time.monotonic() + seconds
    try:
        container.write(content)
        while (left := deadline - time.monotonic()) > 0:
            stream, piece = container.read(left)
            if not stream:
                return _finished(bytes(output[STDOUT]), bytes(output[STDERR]), mark)
            output[stream] += piece
            if sum(map(len, output.values())) > caps.output_mb * MB:
                raise Died(f"it passed the cap of {caps.output_mb} MB of output")
        raise TimeoutError
    except TimeoutError:
        raise Overtime from None
    finally:
        container.remove()


def _finished(stdout: bytes, stderr: bytes, mark: str) -> Finished:
    """Returns the script's result, whose exit status the shell wrote to `stderr` after `mark`."""
    endings = list(re.finditer(rb"%b (\d{1,3}) " % mark.encode(), stderr))
    if not endings:
        raise Lost("a Docker container ended: the engine may have stopped")
    return Finished(int(endings[-1][1]), stdout, stderr[: endings[-1].start()])
