"""Runs work that the window does not wait for. It uses other processes, because compiled searches hold the GIL."""

import asyncio
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Concatenate, ParamSpec, TypeVar

from evolve.api import Executor
from evolve.sandbox import Sandbox

P = ParamSpec("P")
T = TypeVar("T")


class BackgroundWorker:
    """A process that starts with its first job and runs its jobs in turn. Cancelling a job stops the process."""

    def __init__(self, sandbox: str = "none") -> None:
        self._executor = Executor(1, sandbox)
        self._loop = asyncio.new_event_loop()
        self._stopped = False
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def submit(self, job: Callable[Concatenate[Sandbox, P], T], *arguments: P.args, **keywords: P.kwargs) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(self._executor.run(job, *arguments, **keywords), self._loop)

    def stop(self) -> None:
        """Asks the worker to stop, without waiting for it. `join` waits."""
        if not self._stopped:
            self._stopped = True
            self._loop.call_soon_threadsafe(self._loop.stop)

    def join(self) -> None:
        self._thread.join()

    def _serve(self) -> None:
        with self._executor, asyncio.Runner(loop_factory=lambda: self._loop):
            self._loop.run_forever()


def die_when_stopped() -> None:
    """Lets SIGTERM end this worker at once, even inside compiled code. Call it only if there is nothing to clean up."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
