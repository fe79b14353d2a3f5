"""A worker process: runs whole jobs, judge included, one at a time."""

import gc
import os
import pickle
import signal
import socket
import sys
import traceback
from contextlib import suppress

from evolve.errors import Fault, UserError
from evolve.sandbox import Channel, Sandbox, libc


def claim_core() -> socket.socket | None:
    """Keep to one core that no other worker on this machine has claimed, if there is one.

    A judge and its candidate take turns, and handing over within a core costs less than half of waking another.
    The claim is an abstract socket name, which the kernel frees however the worker ends.
    """
    cores, here = sorted(os.sched_getaffinity(0)), libc.call("sched_getcpu")
    claim = socket.socket(socket.AF_UNIX)
    for core in sorted(cores, key=lambda core: core != here):
        with suppress(OSError):
            claim.bind(f"\0evolve-core-{core}")
            os.sched_setaffinity(0, {core})
            return claim
    claim.close()
    return None


def serve(channel: Channel, sandbox: Sandbox) -> None:
    while True:
        request = channel.receive()
        try:
            function, arguments, keywords = pickle.loads(request)
            reply = function(sandbox, *arguments, **keywords)
        except (Fault, UserError) as error:
            reply = error
        except Exception as error:  # noqa: BLE001 (a bug in a task is a fault, never a candidate's score)
            traceback.print_exc()
            reply = Fault(f"a worker failed with {type(error).__name__}: {error}")
        channel.send(pickle.dumps(reply))


def main() -> None:
    parent, descriptor, sandbox_name = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
    libc.die_with(parent)
    gc.set_threshold(50_000)  # importing a task makes many objects and little garbage
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    _claim = claim_core()
    with Sandbox(sandbox_name) as sandbox, suppress(EOFError, ConnectionError):
        try:
            serve(Channel(descriptor, descriptor), sandbox)
        finally:
            gc.freeze()  # spares the exit a walk over everything that was imported


if __name__ == "__main__":
    main()
