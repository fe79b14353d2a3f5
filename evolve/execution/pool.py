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
        """Raises `Lost` if the worker has gone."""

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
        """The one that was last used, since it is the warmest. After any error it is not used again."""
        worker = await self._take()
        try:
            yield worker
        except BaseException:
            self._dismiss(worker)
            raise
        else:
            self._idle.append(worker)
        finally:
            self._returned()

    def dismiss_idle(self) -> None:
        while self._idle:
            self._dismiss(self._idle.pop())

    def close(self) -> None:
        self.dismiss_idle()

    @abstractmethod
    async def _take(self) -> H: ...

    @abstractmethod
    def _returned(self) -> None:
        """A job has ended, one way or another."""

    def _dismiss(self, worker: H) -> None:
        worker.stop()


class LocalPool(WorkerPool[Worker]):
    def __init__(self, workers: int | None, sandbox: str) -> None:
        super().__init__()
        Sandbox(sandbox).check()
        self._size, self._sandbox = workers or cores(), sandbox
        self._free = asyncio.Semaphore(self._size)
        self._stopped: list[Worker] = []

    @property
    def size(self) -> int:
        return self._size

    def close(self) -> None:
        super().close()
        self._bury()

    async def _take(self) -> Worker:
        await self._free.acquire()
        self._bury()
        return self._idle.pop() if self._idle else Worker(self._sandbox)

    def _returned(self) -> None:
        self._free.release()

    def _dismiss(self, worker: Worker) -> None:
        super()._dismiss(worker)
        self._stopped.append(worker)

    def _bury(self) -> None:
        while self._stopped:
            self._stopped.pop().wait()
