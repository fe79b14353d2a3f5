"""A task's side of the executor: the functions that its workers run."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from evolve import state
from evolve.execution.executor import Executor
from evolve.records import Job, Result
from evolve.sandbox import Sandbox
from evolve.system.machine import require_scratch_space
from evolve.tasks.base import Task
from evolve.tasks.learning import learn
from evolve.tasks.registry import load_task


def executor_for(task: Task[Any], workers: int | None, sandbox: str, ray: str | None) -> Executor:
    return Executor(workers, sandbox, ray, gpu=task.gpu, files=task.files() if ray else None, evaluator=do_job)


def do_job(sandbox: Sandbox, job: Job) -> Result:
    """Does a job on a worker: the learning step, if there is one, and the evaluation."""
    require_scratch_space()
    task = _loaded(job.task, json.dumps(job.settings))
    result = _learn_and_evaluate(task, job, sandbox) if job.learning else task.evaluate(job, sandbox)
    if result.status != "ok":
        require_scratch_space(result.message + result.feedback)
    return result


def _learn_and_evaluate(task: Task[Any], job: Job, sandbox: Sandbox) -> Result:
    """The program that is judged is loaded anew from its text, so it is exactly the one that is stored."""
    profile = task.learning_profile()
    assert job.learning and profile
    learned = learn(job.source, job.learning, profile, sandbox)
    if isinstance(learned, Result):
        return learned
    source, _ = state.detach(job.source)
    result = task.evaluate(replace(job, source=state.attach(source, learned), learning=None), sandbox)
    return replace(result, state=learned) if result.status == "ok" else result


def prepare_task(sandbox: Sandbox, name: str, settings: Mapping[str, Any]) -> tuple[Any, list[str]]:
    """Runs `Task.prepare` on a worker. Returns the settings, and the notes for the user."""
    said: list[str] = []
    return load_task(name, settings).prepare(said.append), said


@lru_cache(maxsize=4)
def _loaded(name: str, settings: str) -> Task[Any]:
    return load_task(name, json.loads(settings))
