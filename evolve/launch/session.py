"""Sees an open run through one session: the search, the closing work and the report."""

from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from typing import Any

from evolve.errors import Fault, UserError
from evolve.execution.executor import Executor
from evolve.launch.assembly import Parts
from evolve.report.build import write_report
from evolve.storage.run import REPORT, Run, RunStatus
from evolve.tasks.base import Task
from evolve.ui.progress import Observer


async def search_and_conclude(
    run: Run, task: Task[Any], executor: Executor, parts: Parts, observer: Observer
) -> RunStatus:
    proposers = ", ".join(run.settings.model.names) or "mutation (no model named)"
    workers = "1 worker" if executor.workers == 1 else f"{executor.workers} workers"
    observer.note(f"Evolving {run.settings.task_name} by {proposers} on {workers}, in {run.path}")
    if files := task.files():
        run.keep_task(files)
    controller = parts.controller(run, task, parts.database, executor, parts.models, observer)
    async with AsyncExitStack() as stack:
        stack.enter_context(leaving_a_report(run, observer))
        for model in parts.models.values():
            stack.push_async_callback(model.close)
        with observer.watching(run):
            await controller.search()
        if controller.history.best and task.holds_out:
            observer.note("Measuring the best program on cases that selection never saw.")
            await controller.hold_out()
        if controller.history.best and (summary := await task.conclude(run, executor)):
            observer.concluded(summary)
    return run.status()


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
