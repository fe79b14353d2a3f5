"""Runs functions on workers, each of which has a sandbox: on this machine, or on a Ray cluster."""

import asyncio
import pickle
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from evolve.crew import Crew, LocalCrew
from evolve.errors import Fault, Lost, UserError
from evolve.parcels import Parcel
from evolve.sandbox import Sandbox

P = ParamSpec("P")
T = TypeVar("T")

_ATTEMPTS = 3
_RECOUNT_SECONDS = 1


@asynccontextmanager
async def _side_by_side() -> AsyncIterator[asyncio.TaskGroup]:
    """The first error cancels the rest, and is raised as itself."""
    try:
        async with asyncio.TaskGroup() as group:
            yield group
    except BaseExceptionGroup as errors:
        raise errors.exceptions[0] from None


async def all_of(coroutines: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    async with _side_by_side() as group:
        tasks = [group.create_task(coroutine) for coroutine in coroutines]
    return [task.result() for task in tasks]


async def in_lanes(lane: Callable[[], Coroutine[Any, Any, None]], count: Callable[[], int]) -> None:
    """Run `count()` lanes side by side, and more if that grows before one has ended."""
    lanes: list[asyncio.Task[None]] = []
    async with _side_by_side() as group:
        while not any(each.done() for each in lanes):
            lanes += [group.create_task(lane()) for _ in range(count() - len(lanes))]
            await asyncio.wait(lanes, timeout=_RECOUNT_SECONDS, return_when=asyncio.FIRST_COMPLETED)


def complete(work: Coroutine[Any, Any, T]) -> T:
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


class Executor:
    """Workers start when first needed. Cancelling a call stops its work; a call whose worker is lost is made again."""

    def __init__(
        self,
        workers: int | None = None,
        sandbox: str = "auto",
        ray: str | None = None,
        *,
        gpu: bool = False,
        files: Parcel | None = None,
    ) -> None:
        """On the cluster at the address `ray`, each worker gets a `gpu` if asked, and has `files` as its folder."""
        self._crew: Crew[Any]
        Sandbox(sandbox)  # refuses a wrong name
        if ray:
            from evolve.cluster.crew import RayCrew

            self._crew = RayCrew(workers, sandbox, ray, gpu, files)
        else:
            self._crew = LocalCrew(workers, sandbox)
        self._in_the_folder = bool(ray and files)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._crew.close()

    @property
    def workers(self) -> int:
        """On a cluster this changes, as nodes join and leave."""
        return self._crew.size

    def name_for(self, task: str) -> str:
        """What its workers know a task by."""
        return "." if self._in_the_folder else task

    async def run(self, function: Callable[Concatenate[Sandbox, P], T], *arguments: P.args, **keywords: P.kwargs) -> T:
        """`function(sandbox, ...)` on a worker. It must be importable there, and its arguments plain data."""
        request = pickle.dumps((function, arguments, keywords))
        for _ in range(_ATTEMPTS):
            try:
                async with self._crew.worker() as worker:
                    reply: T = pickle.loads(await worker.call(request))  # workers run our code, not a candidate's
                    if isinstance(reply, Lost):
                        raise reply
            except Lost as error:
                cause = error
                self._crew.dismiss_idle()  # whatever took this worker may have taken them
                continue
            if isinstance(reply, Fault | UserError):
                raise reply
            return reply
        raise Fault(f"one job was lost {_ATTEMPTS} times, the last time because {cause}")
