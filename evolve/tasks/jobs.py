"""A task's side of the executor: the functions that its workers run."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from evolve.execution.executor import Executor
from evolve.records import Job, Result
from evolve.sandbox import Sandbox
from evolve.system.machine import require_scratch_space
from evolve.tasks.base import Task
from evolve.tasks.registry import load_task


def executor_for(task: Task[Any], workers: int | None, sandbox: str, ray: str | None) -> Executor:
    return Executor(workers, sandbox, ray, gpu=task.gpu, files=task.files() if ray else None, evaluator=do_job)


def do_job(sandbox: Sandbox, job: Job) -> Result:
    """Evaluates a job on a worker."""
    require_scratch_space()
    result = _loaded(job.task, json.dumps(job.settings)).evaluate(job, sandbox)
    if result.status != "ok":
        require_scratch_space(result.message + result.feedback)
    return result


def prepare_task(sandbox: Sandbox, name: str, settings: Mapping[str, Any]) -> tuple[Any, list[str]]:
    """Runs `Task.prepare` on a worker. Returns the settings, and the notes for the user."""
    said: list[str] = []
    return load_task(name, settings).prepare(said.append), said


@lru_cache(maxsize=4)
def _loaded(name: str, settings: str) -> Task[Any]:
    return load_task(name, json.loads(settings))
