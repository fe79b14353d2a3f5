"""Tries a request again after a passing fault, and waits out rate limits."""

import asyncio
import math
import random
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from evolve.errors import Fault
from evolve.system.keys import redact

T = TypeVar("T")

_LONGEST_WAIT = 600
_FIRST_WAIT, _FIRST_WAIT_AT_A_LIMIT = 0.5, 3
"""Waits double from these. With the default of six retries, those at a limit add up to over two minutes."""
_NOTICEABLE_WAIT = 2
_SECONDS_BETWEEN_NOTES = 60


class TransientError(Exception):
    """A temporary failure that is worth retrying, after `wait` seconds if the server asked for that."""

    def __init__(self, cause: str, wait: float | None = None, *, is_limit: bool = False) -> None:
        super().__init__(cause)
        self.wait, self.is_limit = wait, is_limit


class Retries:
    """Shared by all the requests to one model. A rate limit never counts against a request while others get through."""

    def __init__(self, name: str, most: int) -> None:
        self._name, self._most = name, most
        self._successes = self._under_way = 0
        self._last_note = -math.inf

    async def run(self, attempt: Callable[[], Awaitable[T]], note: Callable[[str], None]) -> T:
        """Repeats `attempt` for as long as it raises `TransientError`. Raises `Fault` on giving up."""
        failures, successes = 0, self._successes
        while True:
            try:
                result = await self._counted(attempt)
            except TransientError as error:
                others_got_through = error.is_limit and self._successes > successes
                failures = min(failures, self._most // 2) if others_got_through else failures
                successes = self._successes
                await self._wait(error, failures, note)
                failures += 1
            else:
                self._successes += 1
                return result

    async def _counted(self, attempt: Callable[[], Awaitable[T]]) -> T:
        self._under_way += 1
        try:
            return await attempt()
        finally:
            self._under_way -= 1

    async def _wait(self, error: TransientError, failures: int, note: Callable[[str], None]) -> None:
        first = _FIRST_WAIT_AT_A_LIMIT if error.is_limit else _FIRST_WAIT
        backoff = min(first * 2 ** min(failures, 10), 60) * random.uniform(0.8, 1.2)
        wait = backoff if error.wait is None else error.wait
        if error.is_limit and self._under_way:  # the server's figure does not allow for our other requests
            wait = max(wait, backoff)
        if wait > _LONGEST_WAIT:
            raise model_fault(self._name, f"asks for a wait of {wait:.0f} s", str(error))
        if failures >= self._most:
            what = f"failed {failures + 1} times in a row" if failures else "failed"
            raise model_fault(self._name, what, str(error))
        if wait >= _NOTICEABLE_WAIT and time.monotonic() - self._last_note > _SECONDS_BETWEEN_NOTES:
            self._last_note = time.monotonic()
            note(f"Waiting {wait:.0f} s for the model {self._name}: {redact(str(error))[:200]}")
        await asyncio.sleep(wait)


def model_fault(name: str, what: str, detail: str) -> Fault:
    return Fault(f"the model {name} {what}: {redact(detail)[:600]}")
