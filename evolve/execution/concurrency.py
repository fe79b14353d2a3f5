"""Runs coroutines side by side, and from code that is not asynchronous."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

T = TypeVar("T")

_RECOUNT_SECONDS = 1


@asynccontextmanager
async def _side_by_side() -> AsyncIterator[asyncio.TaskGroup]:
    """The first error cancels the rest, and is raised as itself."""
    try:
        async with asyncio.TaskGroup() as group:
            yield group
    except BaseExceptionGroup as errors:
        raise errors.exceptions[0] from None


async def gather(coroutines: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    async with _side_by_side() as group:
        tasks = [group.create_task(coroutine) for coroutine in coroutines]
    return [task.result() for task in tasks]


async def run_concurrently(lane: Callable[[], Coroutine[Any, Any, None]], count: Callable[[], int]) -> None:
    """Run `count()` lanes side by side, and more if that grows before one has ended."""
    lanes: list[asyncio.Task[None]] = []
    async with _side_by_side() as group:
        while not any(each.done() for each in lanes):
            lanes += [group.create_task(lane()) for _ in range(count() - len(lanes))]
            await asyncio.wait(lanes, timeout=_RECOUNT_SECONDS, return_when=asyncio.FIRST_COMPLETED)


def run_to_completion(work: Coroutine[Any, Any, T]) -> T:
    """As `asyncio.run`, but also where a loop is already running, as in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _complete_in_a_thread(work)
    return asyncio.run(work)


def _complete_in_a_thread(work: Coroutine[Any, Any, T]) -> T:
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    try:
        with ThreadPoolExecutor(1) as thread:
            try:
                return thread.submit(loop.run_until_complete, task).result()
            finally:
                with suppress(RuntimeError):
                    loop.call_soon_threadsafe(task.cancel)
    finally:
        loop.close()
