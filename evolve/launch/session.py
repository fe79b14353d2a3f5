"""Sees an open run through one session: the search, the closing work and the report."""

import time
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from dataclasses import replace
from typing import Any

from evolve.errors import Fault, UserError
from evolve.execution.executor import Executor
from evolve.launch.assembly import Parts
from evolve.report.build import write_report
from evolve.storage.run import REPORT, Run, RunStatus
from evolve.tasks.base import Task
from evolve.tasks.learning import learns
from evolve.ui.progress import Observer

MEASURING = "Measuring the best program on cases that selection never saw"


async def search_and_conclude(
    run: Run, task: Task[Any], executor: Executor, parts: Parts, observer: Observer
) -> RunStatus:
    proposers = ", ".join(run.settings.model.names) or "mutation (no model named)"
    workers = "1 worker" if executor.workers == 1 else f"{executor.workers} workers"
    observer.note(f"Evolving {run.settings.task_name} by {proposers} on {workers}, in {run.path}")
    first = run.store.program(1)
    if first and learns(first.source) and task.learning_profile() and not run.settings.learning.seconds:
        observer.note("The start defines learn(), but learning.seconds is 0, so no child will learn.")
    if files := task.files():
        run.keep_task(files)
    controller = parts.controller(run, task, parts.database, executor, parts.models, observer)
    async with AsyncExitStack() as stack:
        stack.enter_context(leaving_a_report(run, observer))
        for model in parts.models.values():
            stack.push_async_callback(model.close)
        with observer.watching(run):
            await controller.search()
        search_ended = time.monotonic()
        if controller.history.best and task.holds_out:
            with observer.working_on(MEASURING):
                await controller.hold_out()
        if controller.history.best:
            await _conclude(run, task, executor, observer)
    return replace(run.status(), closing_seconds=time.monotonic() - search_ended)


async def _conclude(run: Run, task: Task[Any], executor: Executor, observer: Observer) -> None:
    if type(task).conclude is Task.conclude:  # the task has no closing work to announce
        return
    with observer.working_on("Doing the task's closing work"):
        summary = await task.conclude(run, executor)
    if summary:
        observer.concluded(summary)


@contextmanager
def leaving_a_report(run: Run, observer: Observer) -> Iterator[None]:
    """Writes the run's report however the block ends. A failure to write it never hides the block's own error."""
    try:
        yield
    finally:
        try:
            if run.path.is_dir():  # it may have been moved
                write_report(run, run.path / REPORT)
        except (Fault, UserError) as error:
            observer.note(f"No report was written: {error}")
