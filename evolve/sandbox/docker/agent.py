"""A container's first process. It holds the cell for the judge, so that the clock is kept beside the candidate.

Each message from the judge is a `REQUEST` and a text, and is answered by a `REPLY` and a text. The container ends
when its input does.
"""

import os
import select
import shutil
import struct
import sys
import threading
from enum import IntEnum
from pathlib import Path

from evolve.sandbox import libc
from evolve.sandbox.channel import Channel
from evolve.sandbox.local import ForkServers
from evolve.sandbox.process import Died, Overtime, SandboxedProcess
from evolve.sandbox.profile import CONTAINER_SCRATCH, Profile

REQUEST = struct.Struct("=B?q")
"""A `Verb`, whether to reset the clock first, and the limit in microseconds."""
REPLY = struct.Struct("=Bq")
"""An `Outcome`, and the microseconds used."""
KERNELS = Path("/opt/kernels")
"""numba's cache, as the image was built."""


class Verb(IntEnum):
    SPAWN = 0
    ASK = 1
    TALK = 2
    TALK_LAST = 3
    CLOSE = 4


class Outcome(IntEnum):
    DONE = 0
    OVERTIME = 1
    DIED = 2


def serve(channel: Channel, profile: Profile) -> None:
    servers = ForkServers("container")
    while True:
        request = channel.receive()
        verb, reset, limit = REQUEST.unpack_from(request)
        if verb == Verb.SPAWN:
            cell = servers.spawn(profile)
        if reset:
            cell.reset_clock()
        try:
            outcome, text = Outcome.DONE, _do(cell, verb, request[REQUEST.size :], limit)
        except Overtime:
            outcome, text = Outcome.OVERTIME, b""
        except Died as death:
            outcome, text = Outcome.DIED, str(death).encode()
        channel.send(REPLY.pack(outcome, cell.used) + text)


def _do(cell: SandboxedProcess, verb: int, text: bytes, limit: int) -> bytes:
    if verb == Verb.ASK:
        return cell.ask(text, limit)
    if verb in (Verb.TALK, Verb.TALK_LAST):
        return cell.talk(text, limit, last=verb == Verb.TALK_LAST)
    if verb == Verb.CLOSE:
        cell.close()
    return cell.output.encode()


def _end_with_the_judge() -> None:
    """Also in the middle of a long answer. Every process of a container dies with its first."""
    (hang_up := select.poll()).register(0, select.POLLHUP)
    hang_up.poll()
    os._exit(0)


def main() -> None:
    libc.prctl(libc.PR_SET_DUMPABLE, 0)  # closes our memory and our streams in /proc
    threading.Thread(target=_end_with_the_judge, daemon=True).start()
    # numba reads a cache only where it could also write. The server clears this copy away before any candidate.
    copy = shutil.copytree(KERNELS, CONTAINER_SCRATCH / "kernels", copy_function=os.symlink)
    os.environ["NUMBA_CACHE_DIR"] = str(copy)
    serve(Channel(0, 1), Profile.from_json(sys.argv[1]))


if __name__ == "__main__":
    main()
