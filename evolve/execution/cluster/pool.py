"""A pool of Ray actors, which grows and shrinks with its cluster."""

import asyncio
import time
from concurrent.futures import Future
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import ray
from ray.exceptions import RayError

from evolve.errors import Fault, Lost
from evolve.execution.cluster.head import Head, summarize
from evolve.execution.cluster.relay import DISTRIBUTION, Relay
from evolve.execution.pool import WorkerPool
from evolve.system.bundles import FileBundle
from evolve.ui.terminal import say

_POLL_SECONDS, _NOTICE_SECONDS = 0.02, 30
_FAILED_STARTS = 3


class _Actor:
    def __init__(self, head: Head, actor_class: Any, *arguments: Any) -> None:
        self._head, self._handle = head, actor_class.remote()
        self.started = self._handle.start.remote(*arguments).future()

    async def call(self, request: bytes) -> bytes:
        answer = asyncio.ensure_future(self._handle.call.remote(request))
        try:
            while not (await asyncio.wait([answer], timeout=1))[0]:
                self._head.require_alive()
            reply: bytes | Lost = answer.result()
        except RayError as error:
            raise Lost(f"Ray lost its worker: {summarize(error)}") from None
        finally:
            answer.cancel()
        if isinstance(reply, Lost):
            raise reply
        return reply

    def stop(self) -> None:
        self._head.send(lambda: ray.kill(self._handle))


class RayPool(WorkerPool[_Actor]):
    """Lends only workers that have started, so that no job waits for a node that may never come.

    Workers are asked for as jobs queue, up to `workers`, or else to what the cluster holds just then.
    """

    def __init__(self, workers: int | None, sandbox: str, address: str, gpu: bool, files: FileBundle | None) -> None:
        super().__init__()
        self._head = Head(address, ("CPU", "GPU") if gpu else ("CPU",))
        self._wanted = workers
        self._resource = "GPU" if gpu else "core"
        actor_class = ray.remote(num_cpus=1, num_gpus=int(gpu))(Relay)
        self._actor_arguments = self._head, actor_class, sandbox, version(DISTRIBUTION), files and ray.put(files.pack())
        self._starting: list[Future[_Actor]] = []
        self._actors = 0  # those that are starting too
        self._jobs = self._failed_starts = 0
        self._queue = asyncio.Lock()
        self._freed = asyncio.Event()

    @property
    def size(self) -> int:
        return self._wanted or max(self._head.capacity, 1)

    def close(self) -> None:
        self._head.leave()

    async def _take(self) -> _Actor:
        self._jobs += 1
        try:
            async with self._queue:
                next_notice = time.monotonic() + _NOTICE_SECONDS
                while not self._grow():
                    if time.monotonic() > next_notice and self._actors == len(self._starting):
                        say(f"Waiting for a free {self._resource} on the cluster at {self._head.address}.")
                        next_notice += 10 * _NOTICE_SECONDS
                    self._freed.clear()
                    with suppress(TimeoutError):
                        async with asyncio.timeout(_POLL_SECONDS):
                            await self._freed.wait()
                return self._idle.pop()
        except BaseException:
            self._jobs -= 1
            raise

    def _grow(self) -> bool:
        """Add the workers that have started to the pool, and ask for more. Returns whether one is free."""
        self._head.require_alive()
        for asked in [each for each in self._starting if each.done() and each.result().started.done()]:
            self._starting.remove(asked)
            self._admit(asked.result())
        while self._actors < min(self._jobs, self.size):
            self._starting.append(self._head.send(lambda: _Actor(*self._actor_arguments)))
            self._actors += 1
        return bool(self._idle)

    def _admit(self, actor: _Actor) -> None:
        if error := actor.started.exception():  # its node may just have left
            self._stop(actor)
            self._failed_starts += 1
            if self._failed_starts >= _FAILED_STARTS * self.size:
                raise Fault(f"Ray cannot start a worker; is {DISTRIBUTION} installed on every node? {summarize(error)}")
        elif refusal := actor.started.result():
            self._stop(actor)
            raise Fault(refusal)
        else:
            self._idle.append(actor)
            self._failed_starts = 0

    def _job_ended(self) -> None:
        self._jobs -= 1
        self._freed.set()

    def _stop(self, worker: _Actor) -> None:
        super()._stop(worker)
        self._actors -= 1
