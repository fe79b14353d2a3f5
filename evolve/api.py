"""The `evolve` commands as functions, and what a task needs. Bad input raises `UserError`; a breakdown, `Fault`."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import AsyncExitStack
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

from evolve.errors import Fault, UserError
from evolve.executor import Executor
from evolve.grammar import Form, Grammar, Range
from evolve.loop import DiscoveryController
from evolve.models import LLMInterface, OpenAIModel
from evolve.mutation import mutable
from evolve.progress import Observer
from evolve.records import Job, Program, Result
from evolve.run import Run, RunStatus, read_program
from evolve.sandbox import Caps, Profile, Sandbox
from evolve.settings import Section, Settings, load_settings
from evolve.task import Task, do_job, load_task

__all__ = [
    "Caps", "Fault", "Form", "Grammar", "Job", "Observer", "Profile", "Program", "Range", "Result", "RunStatus",
    "Sandbox", "Section", "Task", "UserError", "evaluate", "export", "resume", "run", "status",
]  # fmt: skip

AnyPath = str | PathLike[str]

_SILENT = Observer()


def run(
    task: str,
    out: AnyPath | None = None,
    *,
    config: AnyPath | None = None,
    settings: Mapping[str, Any] | None = None,
    observer: Observer = _SILENT,
) -> RunStatus:
    """Start a run. `settings` has dotted keys, as in `{"iterations": 50, "task.games": 20}`, and wins over `config`."""
    chosen, loaded = _prepare(_load(task, config, settings), observer)
    if chosen.iterations is None and chosen.minutes is None:
        chosen = chosen.model_copy(update={"minutes": loaded.minutes})
    starts, models = _read_starts(chosen, loaded), _open_models(chosen)
    with Executor(chosen.workers, chosen.sandbox) as executor, Run.create(_folder(task, out), chosen) as created:
        created.store.add(starts, 0)
        return asyncio.run(_drive(created, loaded, executor, models, observer))


def resume(
    path: AnyPath,
    *,
    iterations: int | None = None,
    minutes: float | None = None,
    workers: int | None = None,
    sandbox: str | None = None,
    observer: Observer = _SILENT,
) -> RunStatus:
    """Go on for that many more iterations or minutes; given neither, for what is left of the run's budget."""
    with Run(Path(path), write=True) as opened:
        chosen, loaded = _prepare(opened.settings, observer)
        if chosen.sandbox == "none" and sandbox is None:  # a run folder may be somebody else's
            raise UserError(f"{path} ran with no sandbox; say again which to use, with --sandbox none or landlock")
        models = _open_models(chosen)
        with Executor(workers or chosen.workers, sandbox or chosen.sandbox) as executor:
            if opened.store.program(1) is None:
                opened.store.add(_read_starts(chosen, loaded), 0)
            opened.update(task=chosen.task, sandbox=sandbox or chosen.sandbox)
            proposed, spent = opened.store.counts().proposed, opened.store.seconds() / 60
            if iterations is not None or minutes is not None:
                total = None if iterations is None else proposed + iterations
                opened.update(iterations=total, minutes=minutes and spent + minutes)
            elif proposed == chosen.iterations or (chosen.minutes and spent >= chosen.minutes):
                observer.note("The run's budget is spent. To search on, add --minutes or --iterations.")
            return asyncio.run(_drive(opened, loaded, executor, models, observer))


def status(path: AnyPath) -> RunStatus:
    with Run(Path(path)) as opened:
        return opened.status()


def evaluate(
    task: str,
    program: AnyPath,
    *,
    holdout: bool = False,
    config: AnyPath | None = None,
    settings: Mapping[str, Any] | None = None,
    observer: Observer = _SILENT,
) -> Result:
    """Judge a file, `RUN`, `RUN@ID` or one of the task's starting programs, as a run with these settings would."""
    chosen, loaded = _prepare(_load(task, config, settings), observer)
    job = Job(task, _read_source(str(program), loaded), chosen.task_settings, chosen.seed, holdout)
    with Executor(1, chosen.sandbox) as executor:
        return asyncio.run(executor.run(do_job, job))


def export(program: AnyPath) -> str:
    """The source of `RUN@ID`, or of the best program of `RUN`."""
    return read_program(str(program))[1]


async def _drive(
    opened: Run, task: Task[Any], executor: Executor, models: list[LLMInterface], observer: Observer
) -> RunStatus:
    source = ", ".join(model.name for model in models) or "mutation (no model named)"
    observer.note(f"Evolving {opened.settings.task_name} by {source} on {executor.workers} workers, in {opened.path}")
    controller = DiscoveryController(opened, task, executor, models, observer)
    async with AsyncExitStack() as stack:
        for model in models:
            stack.push_async_callback(model.close)
        with observer.watching(opened):
            await controller.search()
    if controller.best:
        observer.note("Measuring the best program on cases that selection never saw.")
        await controller.hold_out()
        if summary := await task.conclude(opened, executor):
            observer.concluded(summary)
    return opened.status()


def _load(task: str, config: AnyPath | None, settings: Mapping[str, Any] | None) -> Settings:
    chosen = load_settings(Path(config) if config else None, {**(settings or {}), "task.name": task})
    if chosen.sandbox == "none" and "sandbox" not in (settings or {}):
        raise UserError(f"{config} turns the sandbox off, which a file may not do; pass --sandbox none yourself")
    return chosen


def _prepare(settings: Settings, observer: Observer) -> tuple[Settings, Task[Any]]:
    task = load_task(settings.task_name, settings.task_settings)
    task.settings = task.prepare(observer.note)
    pinned = {"name": settings.task_name, **task.settings.model_dump(mode="json")}
    return settings.model_copy(update={"task": pinned}), task


def _read_source(text: str, task: Task[Any]) -> str:
    return task.starts().get(text) or read_program(text)[1]


def _read_starts(settings: Settings, task: Task[Any]) -> list[Program]:
    names = settings.starts or list(task.starts())[:1]
    starts = [Program(_read_source(name, task), "start", f"the starting program {name}") for name in names]
    searching = settings.iterations != 0 and not settings.model.names
    if searching and not any(mutable(start.source, task.vocabulary) for start in starts):
        raise UserError(
            f"{names[0]} has nothing for mutation to change; mark a constant with `# tune 1..9`, or name a --model"
        )
    return starts


def _open_models(settings: Settings) -> list[LLMInterface]:
    return [OpenAIModel(name, settings.model) for name in settings.model.names]


def _folder(task: str, out: AnyPath | None) -> Path:
    if out:
        return Path(out)
    stem = f"runs/{task}-{time.strftime('%Y%m%d-%H%M%S')}"
    return next(path for n in count(1) if not (path := Path(stem if n == 1 else f"{stem}-{n}")).exists())
