"""Runs coroutines concurrently, and from code that is not asynchronous."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

T = TypeVar("T")

_RECOUNT_SECONDS = 1


@asynccontextmanager
async def _task_group() -> AsyncIterator[asyncio.TaskGroup]:
    """Yields a task group whose first error cancels the other tasks, and is raised without an exception group."""
    try:
        async with asyncio.TaskGroup() as group:
            yield group
    except BaseExceptionGroup as errors:
        raise errors.exceptions[0] from None


async def gather(coroutines: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    async with _task_group() as group:
        tasks = [group.create_task(coroutine) for coroutine in coroutines]
    return [task.result() for task in tasks]


async def run_concurrently(loop: Callable[[], Coroutine[Any, Any, None]], count: Callable[[], int]) -> None:
    """Run `count()` copies of `loop` until all have ended. More are started if the count grows before one ends."""
    tasks: list[asyncio.Task[None]] = []
    async with _task_group() as group:
        while not any(task.done() for task in tasks):
            tasks += [group.create_task(loop()) for _ in range(count() - len(tasks))]
            await asyncio.wait(tasks, timeout=_RECOUNT_SECONDS, return_when=asyncio.FIRST_COMPLETED)


async def in_order(work: Callable[[T], Awaitable[None]], items: Iterable[T], count: Callable[[], int]) -> None:
    """Does `work` on each item, `count()` at a time, beginning them in their order."""
    remaining = iter(items)

    async def take_turns() -> None:
        for item in remaining:
            await work(item)

    await run_concurrently(take_turns, count)


def run_to_completion(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine like `asyncio.run`, even where an event loop is already running, as in a notebook."""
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
