"""Work that the window does not wait for. It runs in other processes, because compiled searches hold the GIL."""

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


class Lane:
    """One worker, which starts with the first job and does them in turn. Cancelling a job stops the worker."""

    def __init__(self, sandbox: str = "none") -> None:
        self._executor, self._loop = Executor(1, sandbox), asyncio.new_event_loop()
        self._thread, self._stopped = threading.Thread(target=self._serve, daemon=True), False
        self._thread.start()

    def submit(self, job: Callable[Concatenate[Sandbox, P], T], *arguments: P.args, **keywords: P.kwargs) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(self._executor.run(job, *arguments, **keywords), self._loop)

    def stop(self) -> None:
        """Returns at once."""
        if not self._stopped:
            self._stopped = True
            self._loop.call_soon_threadsafe(self._loop.stop)

    def join(self) -> None:
        self._thread.join()

    def _serve(self) -> None:
        with self._executor, asyncio.Runner(loop_factory=lambda: self._loop):
            self._loop.run_forever()


def die_when_stopped() -> None:
    """For a worker with nothing to clear away: compiled code would not return to Python's handler."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
