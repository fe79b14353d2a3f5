"""Runs functions on workers, each of which has a sandbox: on this machine, or on a Ray cluster."""

import pickle
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from evolve.errors import Fault, Lost, UserError
from evolve.execution.pool import LocalPool, WorkerPool
from evolve.records import Job, Result
from evolve.sandbox import Sandbox
from evolve.system.bundles import FileBundle

P = ParamSpec("P")
T = TypeVar("T")

_ATTEMPTS = 3


class Executor:
    """Runs functions on workers, which start when first needed.

    Cancelling a call stops its work. A call whose worker is lost is made again.
    """

    def __init__(
        self,
        workers: int | None = None,
        sandbox: str = "auto",
        ray: str | None = None,
        *,
        gpu: bool = False,
        files: FileBundle | None = None,
        evaluator: Callable[[Sandbox, Job], Result] | None = None,
    ) -> None:
        """`ray` is a cluster's address. There, each worker gets a GPU if `gpu` is set, and works in a copy of `files`.

        On this machine, jobs that need the GPU have one worker unless `workers` says otherwise.
        `evaluator` is the function that `evaluate` runs on a worker.
        """
        self._evaluator = evaluator
        self._pool: WorkerPool[Any]
        Sandbox(sandbox)  # refuses a wrong name
        if ray:
            from evolve.execution.cluster.pool import RayPool

            self._pool = RayPool(workers, sandbox, ray, gpu, files)
        else:
            self._pool = LocalPool(workers or (1 if gpu else None), sandbox)
        self._workers_start_in_task_folder = bool(ray and files)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._pool.close()

    @property
    def workers(self) -> int:
        """The number of workers. On a cluster it changes as nodes join and leave."""
        return self._pool.size

    async def evaluate(self, job: Job) -> Result:
        """Judge a program on a worker."""
        if not self._evaluator:
            raise ValueError("this executor was made without an evaluator")
        if self._workers_start_in_task_folder:
            job = replace(job, task=".")
        return await self.run(self._evaluator, job)

    async def run(self, function: Callable[Concatenate[Sandbox, P], T], *arguments: P.args, **keywords: P.kwargs) -> T:
        """Call `function(sandbox, ...)` on a worker. It must be importable there, and its arguments plain data."""
        request = pickle.dumps((function, arguments, keywords))
        for _ in range(_ATTEMPTS):
            try:
                async with self._pool.worker() as worker:
                    reply: T = pickle.loads(await worker.call(request))  # workers run our code, not a candidate's
                    if isinstance(reply, Lost):
                        raise reply
            except Lost as error:
                cause = error
                self._pool.stop_idle()  # whatever killed this worker may have killed them too
                continue
            if isinstance(reply, Fault | UserError):
                raise reply
            return reply
        raise Fault(f"one job was lost {_ATTEMPTS} times, the last time because {cause}")
