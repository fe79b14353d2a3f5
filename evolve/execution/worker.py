"""The worker process, which runs one whole job at a time, and the coordinator's handle on it."""

import asyncio
import gc
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path

from evolve.errors import Fault, Lost, UserError
from evolve.sandbox import Channel, Sandbox, libc
from evolve.sandbox.channel import HEADER, frame
from evolve.system.signals import interrupt_on_signals

_GRACE_SECONDS = 3


class Worker:
    def __init__(self, sandbox: str, folder: Path | None = None) -> None:
        self._socket, far_end = socket.socketpair()
        self._socket.setblocking(False)
        with far_end:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(os.getpid()), str(far_end.fileno()), sandbox],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=2,  # standard output is kept for the command's result
                pass_fds=[far_end.fileno()],
                start_new_session=True,  # Ctrl-C is for the coordinator, which stops us in good order
            )

    async def call(self, request: bytes) -> bytes:
        try:
            await asyncio.get_running_loop().sock_sendall(self._socket, frame(request))
            return await self._read(int.from_bytes(await self._read(HEADER)))
        except ConnectionError:
            raise Lost("its worker died; is the machine out of memory?") from None

    async def _read(self, size: int) -> bytes:
        received = bytearray()
        while len(received) < size:
            chunk = await asyncio.get_running_loop().sock_recv(self._socket, min(size - len(received), 1 << 20))
            if not chunk:
                raise ConnectionResetError
            received += chunk
        return bytes(received)

    def stop(self) -> None:
        self._process.terminate()

    def wait(self) -> None:
        try:
            self._process.wait(_GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._socket.close()


def claim_core() -> socket.socket | None:
    """Pin this process to a core that no other worker on this machine has claimed, and return the claim, if any.

    A judge and its candidate take turns, and switching within a core costs less than half of waking another.
    The claim is an abstract socket name, which the kernel frees however the worker ends.
    """
    current = libc.call("sched_getcpu")
    current_first = sorted(os.sched_getaffinity(0), key=lambda core: (core != current, core))
    claim = socket.socket(socket.AF_UNIX)
    for core in current_first:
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
            if isinstance(error.__cause__, KeyboardInterrupt):  # compiled code turns one into a SystemError
                raise KeyboardInterrupt from None
            traceback.print_exc()
            reply = Fault(f"a worker failed with {type(error).__name__}: {error}")
        channel.send(pickle.dumps(reply))


def _die_with(parent: int) -> None:
    """Exit once `parent` has ended. This is for systems whose kernel cannot send a signal then."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def main() -> None:
    parent, descriptor, sandbox_name = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
    if sys.platform == "linux":
        libc.die_with(parent)
        _claim = claim_core()
    else:
        threading.Thread(target=_die_with, args=(parent,), daemon=True).start()
    gc.set_threshold(50_000)  # importing a task makes many objects and little garbage
    with suppress(KeyboardInterrupt, EOFError, ConnectionError), Sandbox(sandbox_name) as sandbox:
        try:
            interrupt_on_signals()
            serve(Channel(descriptor, descriptor), sandbox)
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)  # it is stopping already, and must tidy up
            gc.freeze()  # spares the exit a walk over everything that was imported


if __name__ == "__main__":
    main()
