"""Runs functions on worker processes, each of which has a sandbox."""

import asyncio
import os
import pickle
import socket
import subprocess
import sys
from collections.abc import Callable, Coroutine, Iterable
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from evolve.errors import Fault, UserError
from evolve.sandbox import Sandbox
from evolve.sandbox.channel import HEADER, frame

P = ParamSpec("P")
T = TypeVar("T")

_ATTEMPTS = 3
_GRACE_SECONDS = 3


async def all_of(coroutines: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Run them side by side. The first error cancels the rest, and is raised as itself."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(coroutine) for coroutine in coroutines]
    except BaseExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]


class _Worker:
    def __init__(self, sandbox: str) -> None:
        self._socket, far_end = socket.socketpair()
        self._socket.setblocking(False)
        with far_end:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "evolve.worker", str(os.getpid()), str(far_end.fileno()), sandbox],
                stdin=subprocess.DEVNULL,
                stdout=2,  # standard output is kept for the command's result
                pass_fds=[far_end.fileno()],
                start_new_session=True,  # Ctrl-C is for the coordinator, which stops us in good order
            )

    async def call(self, request: bytes) -> Any:
        """Workers run our code, not a candidate's, so their replies are safe to unpickle."""
        await asyncio.get_running_loop().sock_sendall(self._socket, frame(request))
        return pickle.loads(await self._read(int.from_bytes(await self._read(HEADER))))

    async def _read(self, size: int) -> bytearray:
        received = bytearray()
        while len(received) < size:
            chunk = await asyncio.get_running_loop().sock_recv(self._socket, min(size - len(received), 1 << 20))
            if not chunk:
                raise ConnectionResetError
            received += chunk
        return received

    def stop(self) -> None:
        self._process.terminate()

    def wait(self) -> None:
        try:
            self._process.wait(_GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._socket.close()


class Executor:
    """Workers start when first needed. Cancelling a call stops its work; a call whose worker dies is made again."""

    def __init__(self, workers: int | None = None, sandbox: str = "auto") -> None:
        Sandbox(sandbox).check()
        self.workers = workers or len(os.sched_getaffinity(0))
        self._sandbox = sandbox
        self._free = asyncio.Semaphore(self.workers)
        self._idle: list[_Worker] = []
        self._stopped: list[_Worker] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for worker in self._idle:
            worker.stop()
        self._stopped += self._idle
        self._idle = []
        self._bury()

    async def run(self, function: Callable[Concatenate[Sandbox, P], T], *arguments: P.args, **keywords: P.kwargs) -> T:
        """`function(sandbox, ...)` on a worker. It must be importable there, and its arguments plain data."""
        request = pickle.dumps((function, arguments, keywords))
        async with self._free:
            for _ in range(_ATTEMPTS):
                self._bury()
                worker = self._idle.pop() if self._idle else _Worker(self._sandbox)
                try:
                    reply: T = await worker.call(request)
                except BaseException as error:
                    worker.stop()
                    self._stopped.append(worker)
                    if isinstance(error, ConnectionError):
                        continue
                    raise
                self._idle.append(worker)
                if isinstance(reply, Fault | UserError):
                    raise reply
                return reply
        raise Fault(f"a worker died {_ATTEMPTS} times on the same job; is the machine out of memory?")

    def _bury(self) -> None:
        while self._stopped:
            self._stopped.pop().wait()
