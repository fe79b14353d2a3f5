"""The workers that an executor has, lent to one job at a time."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Generic, Protocol, TypeVar

from evolve.execution.worker import Worker
from evolve.sandbox import Sandbox
from evolve.system.machine import cores


class WorkerHandle(Protocol):
    async def call(self, request: bytes) -> bytes:
        """Send a request and return the reply. Raises `Lost` if the worker has gone."""

    def stop(self) -> None: ...


H = TypeVar("H", bound=WorkerHandle)


class WorkerPool(ABC, Generic[H]):
    def __init__(self) -> None:
        self._idle: list[H] = []

    @property
    @abstractmethod
    def size(self) -> int: ...

    @asynccontextmanager
    async def worker(self) -> AsyncIterator[H]:
        """Lend the worker that was used last, since its caches are warmest. After any error it is stopped."""
        worker = await self._take()
        try:
            yield worker
        except BaseException:
            self._stop(worker)
            raise
        else:
            self._idle.append(worker)
        finally:
            self._job_ended()

    def stop_idle(self) -> None:
        while self._idle:
            self._stop(self._idle.pop())

    def close(self) -> None:
        self.stop_idle()

    @abstractmethod
    async def _take(self) -> H: ...

    @abstractmethod
    def _job_ended(self) -> None:
        """Note that a job has ended, whether it succeeded or not."""

    def _stop(self, worker: H) -> None:
        worker.stop()


class LocalPool(WorkerPool[Worker]):
    def __init__(self, workers: int | None, sandbox: str) -> None:
        super().__init__()
        Sandbox(sandbox).check()
        self._size = workers or cores()
        self._sandbox = sandbox
        self._free = asyncio.Semaphore(self._size)
        self._stopped: list[Worker] = []

    @property
    def size(self) -> int:
        return self._size

    def close(self) -> None:
        super().close()
        self._reap_stopped()

    async def _take(self) -> Worker:
        await self._free.acquire()
        self._reap_stopped()
        return self._idle.pop() if self._idle else Worker(self._sandbox)

    def _job_ended(self) -> None:
        self._free.release()

    def _stop(self, worker: Worker) -> None:
        super()._stop(worker)
        self._stopped.append(worker)

    def _reap_stopped(self) -> None:
        while self._stopped:
            self._stopped.pop().wait()
