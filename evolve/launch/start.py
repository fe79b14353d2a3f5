"""Starts a run, or resumes one, and sees it through to its report."""

import time
from collections.abc import Mapping
from contextlib import AsyncExitStack
from itertools import count
from pathlib import Path
from typing import Any

from evolve.config.settings import Settings, dotted, load_settings
from evolve.errors import Fault, UserError
from evolve.execution.concurrency import run_to_completion
from evolve.execution.executor import Executor
from evolve.launch.assembly import Parts, assemble, prepare, read_starts
from evolve.launch.configure import configure, pin
from evolve.report.build import write_report
from evolve.storage.run import REPORT, RUNS, Run, RunStatus
from evolve.system.files import AnyPath
from evolve.tasks.base import Task
from evolve.tasks.jobs import executor_for
from evolve.tasks.registry import registered
from evolve.ui.progress import SILENT, Observer


def run(
    task: AnyPath,
    out: AnyPath | None = None,
    *,
    config: AnyPath | None = None,
    settings: Mapping[str, Any] | None = None,
    ray: str | None = None,
    observer: Observer = SILENT,
) -> RunStatus:
    """Start a run. `settings` has dotted keys, as in `{"iterations": 50, "task.games": 20}`, and wins over `config`.

    `ray` is the address of a cluster to judge on. It is no setting, so that no file can name one.
    """
    chosen, loaded = prepare(configure(task, config, settings or {}, observer.note), ray, observer)
    if not any(limit is not None for limit in _budgets(chosen)):
        chosen = chosen.model_copy(update={"minutes": loaded.minutes})
    parts = assemble(chosen, loaded)
    starts = read_starts(chosen, loaded)
    with (
        executor_for(loaded, chosen.workers, chosen.sandbox, ray) as executor,
        Run.create(_folder(task, out), chosen) as created,
    ):
        created.store.add(starts, 0)
        return run_to_completion(_drive(created, loaded, executor, parts, observer))


def resume(
    path: AnyPath,
    *,
    iterations: int | None = None,
    minutes: float | None = None,
    workers: int | None = None,
    sandbox: str | None = None,
    ray: str | None = None,
    settings: Mapping[str, Any] | None = None,
    observer: Observer = SILENT,
) -> RunStatus:
    """Go on for that many more iterations or minutes; given neither, for what is left of the run's budget.

    `settings` changes how the search goes on, but not how programs are judged.
    """
    load_settings({"iterations": iterations, "minutes": minutes, "workers": workers})  # refuses a wrong one
    changes = dotted(settings or {})
    moved_to = changes.pop("task.name", None)
    if fixed := [key for key in changes if key.partition(".")[0] in ("task", "seed", "starts", "sandbox")]:
        raise UserError(f"{fixed[0]} cannot be set on resuming; start a new run from this one, with --start {path}")
    with Run(Path(path), write=True) as opened:
        changes["task.name"] = _find_task(opened, moved_to)
        if opened.settings.sandbox == "none" and sandbox is None:  # a run folder may be somebody else's
            raise UserError(f"{path} ran with no sandbox; say again which to use, with --sandbox none or auto")
        changes |= {"sandbox": sandbox} if sandbox else {}
        chosen, loaded = prepare(pin(load_settings(opened.settings.model_dump(), changes)), ray, observer)
        parts = assemble(chosen, loaded)
        with executor_for(loaded, workers or chosen.workers, chosen.sandbox, ray) as executor:
            if opened.store.program(1) is None:
                opened.store.add(read_starts(chosen, loaded), 0)
            if not opened.store.top(1):  # what made the starts fail may have been mended since
                opened.store.forget_starts_results()
            opened.update(**dict(chosen))
            proposed, spent = opened.store.counts().proposed, opened.store.seconds() / 60
            if iterations is not None or minutes is not None:
                total = None if iterations is None else proposed + iterations
                opened.update(iterations=total, minutes=minutes and spent + minutes)
            elif proposed == chosen.iterations or (chosen.minutes and spent >= chosen.minutes):
                observer.note("The run's budget is spent. To search on, add --minutes or --iterations.")
            return run_to_completion(_drive(opened, loaded, executor, parts, observer))


async def _drive(opened: Run, task: Task[Any], executor: Executor, parts: Parts, observer: Observer) -> RunStatus:
    source = ", ".join(opened.settings.model.names) or "mutation (no model named)"
    workers = f"{executor.workers} worker{'s' * (executor.workers != 1)}"
    observer.note(f"Evolving {opened.settings.task_name} by {source} on {workers}, in {opened.path}")
    if files := task.files():
        opened.keep_task(files)
    controller = parts.controller(opened, task, parts.database, executor, parts.models, observer)
    async with AsyncExitStack() as stack:
        stack.callback(_leave_report, opened, observer)
        for model in parts.models.values():
            stack.push_async_callback(model.close)
        with observer.watching(opened):
            await controller.search()
        if controller.history.best and task.holds_out:
            observer.note("Measuring the best program on cases that selection never saw.")
            await controller.hold_out()
        if controller.history.best and (summary := await task.conclude(opened, executor)):
            observer.concluded(summary)
    return opened.status()


def _leave_report(opened: Run, observer: Observer) -> None:
    """However the run ended, and without hiding how."""
    try:
        write_report(opened, opened.path / REPORT)
    except (Fault, UserError) as error:
        observer.note(f"No report was written: {error}")


def _budgets(settings: Settings) -> list[float | None]:
    spending = [settings.model.token_budget, settings.model.cost_budget] if settings.model.paid_names else []
    return [settings.iterations, settings.minutes, *spending]


def _find_task(opened: Run, moved_to: AnyPath | None) -> str:
    """A task's folder need not be where it was: the run may have come from another machine."""
    name = opened.settings.task_name
    if name in registered() or not Path(name).is_absolute() or Path(name).is_dir():
        if moved_to:
            raise UserError(f"task.name cannot be set on resuming, unless the task's folder has gone; it is {name}")
        return name
    return str(Path(moved_to).resolve() if moved_to else opened.unpack_task())


def _folder(task: AnyPath, out: AnyPath | None) -> Path:
    if out:
        return Path(out)
    stem = f"{RUNS}/{Path(task).resolve().name.replace(':', '-')}-{time.strftime('%Y%m%d-%H%M%S')}"
    return next(path for n in count(1) if not (path := Path(stem if n == 1 else f"{stem}-{n}")).exists())
