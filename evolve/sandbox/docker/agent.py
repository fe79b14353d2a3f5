"""A container's first process. It relays the judge's calls, so that the clock is kept beside the candidate.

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
from evolve.sandbox.process import Died, NeedsRestart, Overtime, SandboxedProcess
from evolve.sandbox.profile import CONTAINER_SCRATCH, Profile

REQUEST = struct.Struct("=B??qq")
"""A `Verb`; whether first to reset the clock, and to start a round; the limit and the patience in microseconds."""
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
    ASK_UNLESS_STALLED = 5


class Outcome(IntEnum):
    DONE = 0
    OVERTIME = 1
    DIED = 2
    NEEDS_RESTART = 3


def serve(channel: Channel, profile: Profile) -> None:
    servers = ForkServers("container")
    while True:
        request = channel.receive()
        verb, reset_clock, start_round, limit, patience = REQUEST.unpack_from(request)
        if verb == Verb.SPAWN:
            process = servers.spawn(profile)
        if reset_clock:
            process.reset_clock()
        if start_round:
            process.start_round()
        try:
            outcome, text = Outcome.DONE, _perform(process, verb, request[REQUEST.size :], limit, patience)
        except Overtime:
            outcome, text = Outcome.OVERTIME, b""
        except NeedsRestart as reason:
            outcome, text = Outcome.NEEDS_RESTART, str(reason).encode()
        except Died as death:
            outcome, text = Outcome.DIED, str(death).encode()
        channel.send(REPLY.pack(outcome, process.used) + text)


def _perform(process: SandboxedProcess, verb: int, text: bytes, limit: int, patience: int) -> bytes:
    if verb == Verb.ASK:
        return process.ask(text, limit)
    if verb == Verb.ASK_UNLESS_STALLED:
        return process.ask_unless_stalled(text, limit, patience)
    if verb in (Verb.TALK, Verb.TALK_LAST):
        return process.talk(text, limit, last=verb == Verb.TALK_LAST)
    if verb == Verb.CLOSE:
        process.close()
    return process.output.encode()


def _end_with_the_judge() -> None:
    """Exit when the judge disconnects, even in the middle of a long answer. That ends the whole container."""
    hang_up = select.poll()
    hang_up.register(0, select.POLLHUP)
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
