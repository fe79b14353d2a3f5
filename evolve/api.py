"""The `evolve` commands as functions, and what extensions need. Bad input raises `UserError`; a breakdown, `Fault`."""

import time
from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import replace
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from evolve.configure import configure, pin
from evolve.controllers import combine
from evolve.edits import blocks
from evolve.errors import Fault, Unusable, UserError
from evolve.executor import Executor, complete
from evolve.grammar import Form, Grammar, Range
from evolve.languages import Language
from evolve.loop import DiscoveryController
from evolve.machine import taking_turns
from evolve.models import LLMInterface, open_models
from evolve.mutation import mutable
from evolve.plugins import load_class, look_in
from evolve.progress import Observer, TerminalObserver
from evolve.prompts import ContextBuilder, Plan
from evolve.proposer import context_builder
from evolve.records import Completion, Job, Program, Prompt, Result, Rival, Status
from evolve.report.build import keep_current, write_report
from evolve.report.page import Picture, asset, bars, render
from evolve.run import REPORT, RUNS, Run, RunStatus, read_program, recent_runs
from evolve.sandbox import Caps, Profile, Sandbox
from evolve.selection import SELECTORS, ProgramDatabase, Sample
from evolve.settings import MUTATION, Section, Settings, dotted, load_settings, parse_assignments
from evolve.study.summary import Summary
from evolve.task import Check, Task, do_job, executor_for, load_task, prepare_task, registered

__all__ = [
    "Caps", "Check", "Completion", "ContextBuilder", "DiscoveryController", "Executor", "Fault", "Form", "Grammar",
    "Job", "LLMInterface", "Language", "Observer", "Picture", "Plan", "Profile", "Program", "ProgramDatabase",
    "Prompt", "Range", "Result", "Rival", "Run", "RunStatus", "Sample", "Sandbox", "Section", "Status", "Task",
    "TerminalObserver", "UserError", "asset", "bars", "check", "evaluate", "export", "parse_assignments", "render",
    "report", "resume", "run", "status", "study", "taking_turns",
]  # fmt: skip

AnyPath = str | PathLike[str]

_SILENT = Observer()


def run(
    task: AnyPath,
    out: AnyPath | None = None,
    *,
    config: AnyPath | None = None,
    settings: Mapping[str, Any] | None = None,
    ray: str | None = None,
    observer: Observer = _SILENT,
) -> RunStatus:
    """Start a run. `settings` has dotted keys, as in `{"iterations": 50, "task.games": 20}`, and wins over `config`.

    `ray` is the address of a cluster to judge on. It is no setting, so that no file can name one.
    """
    chosen, loaded = _prepare(_configure(task, config, settings, observer), ray, observer)
    if not any(limit is not None for limit in _budgets(chosen)):
        chosen = chosen.model_copy(update={"minutes": loaded.minutes})
    parts = _assemble(chosen, loaded)
    starts = _read_starts(chosen, loaded)
    with (
        executor_for(loaded, chosen.workers, chosen.sandbox, ray) as executor,
        Run.create(_folder(task, out), chosen) as created,
    ):
        created.store.add(starts, 0)
        return complete(_drive(created, loaded, executor, parts, observer))


def resume(
    path: AnyPath,
    *,
    iterations: int | None = None,
    minutes: float | None = None,
    workers: int | None = None,
    sandbox: str | None = None,
    ray: str | None = None,
    settings: Mapping[str, Any] | None = None,
    observer: Observer = _SILENT,
) -> RunStatus:
    """Go on for that many more iterations or minutes; given neither, for what is left of the run's budget.

    `settings` changes how the search goes on, but not how programs are judged.
    """
    changes = dotted(settings or {})
    moved_to = changes.pop("task.name", None)
    if fixed := [key for key in changes if key.partition(".")[0] in ("task", "seed", "starts", "sandbox")]:
        raise UserError(f"{fixed[0]} cannot be set on resuming; start a new run from this one, with --start {path}")
    with Run(Path(path), write=True) as opened:
        changes["task.name"] = _find_task(opened, moved_to)
        chosen, loaded = _prepare(pin(load_settings(opened.settings.model_dump(), changes)), ray, observer)
        if chosen.sandbox == "none" and sandbox is None:  # a run folder may be somebody else's
            raise UserError(f"{path} ran with no sandbox; say again which to use, with --sandbox none or auto")
        parts = _assemble(chosen, loaded)
        with executor_for(loaded, workers or chosen.workers, sandbox or chosen.sandbox, ray) as executor:
            if opened.store.program(1) is None:
                opened.store.add(_read_starts(chosen, loaded), 0)
            if not opened.store.top(1):  # what made the starts fail may have been mended since
                opened.store.forget_starts_results()
            opened.update(**dict(chosen) | {"sandbox": sandbox or chosen.sandbox})
            proposed, spent = opened.store.counts().proposed, opened.store.seconds() / 60
            if iterations is not None or minutes is not None:
                total = None if iterations is None else proposed + iterations
                opened.update(iterations=total, minutes=minutes and spent + minutes)
            elif proposed == chosen.iterations or (chosen.minutes and spent >= chosen.minutes):
                observer.note("The run's budget is spent. To search on, add --minutes or --iterations.")
            return complete(_drive(opened, loaded, executor, parts, observer))


def status(path: AnyPath) -> RunStatus:
    with Run(Path(path)) as opened:
        return opened.status()


def report(
    path: AnyPath | None = None, out: AnyPath | None = None, *, watch: bool = False, observer: Observer = _SILENT
) -> Path:
    """Write the report of a run, or of the latest one, and say where. `watch` keeps it current until the run ends."""
    if not (path := path or next(iter(recent_runs()), None)):
        raise UserError(f"there is no run under {RUNS}/; name one, or start one with `evolve run`")
    with Run(Path(path)) as opened:
        target = Path(out or opened.path / REPORT)
        if target.suffix.lower() not in (".html", ".htm"):
            raise UserError(f"a report is an HTML file, so its name must end in .html, and {target} does not")
        try:
            if watch:
                keep_current(opened, target, observer.note)
        finally:
            write_report(opened, target)
    return target


def evaluate(
    task: AnyPath,
    program: AnyPath,
    *,
    holdout: bool = False,
    config: AnyPath | None = None,
    settings: Mapping[str, Any] | None = None,
    ray: str | None = None,
    observer: Observer = _SILENT,
) -> Result:
    """Judge a file, `RUN`, `RUN@ID` or one of the task's starting programs, as a run with these settings would."""
    unasked = {**(settings or {}), "model.names": MUTATION}  # judging calls no model, so none need be offered
    chosen, loaded = _prepare(_configure(task, config, unasked, observer), ray, observer)
    if holdout and not loaded.holds_out:
        raise UserError(f"{task} has no held-out cases; leave out --holdout")
    source = _read_source(str(program), loaded)

    async def judge(executor: Executor) -> Result:
        job = Job(executor.name_for(chosen.task_name), source, chosen.task_settings, chosen.seed, holdout)
        for start in _read_starts(chosen, loaded)[:1] if loaded.rivals else ():
            first = await executor.run(do_job, replace(job, source=start.source))
            job = replace(job, rivals=(Rival(1, start.source, first.score),) if first.score is not None else ())
        return await executor.run(do_job, job)

    with executor_for(loaded, 1, chosen.sandbox, ray) as executor:
        return complete(judge(executor))


def export(program: AnyPath) -> str:
    """The source of `RUN@ID`, or of the best program of `RUN`."""
    return read_program(str(program))[1]


def check(task: AnyPath, settings: Mapping[str, Any], ray: str | None = None) -> tuple[Settings, Task[Any]]:
    """All the settings that such a run would have, and its task; or the error that it would begin with."""
    chosen, loaded = _prepare(_configure(task, None, settings, _SILENT), ray, _SILENT)
    _assemble(chosen, loaded)
    _read_starts(chosen, loaded)
    return chosen, loaded


def study(
    file: AnyPath,
    out: AnyPath | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    ray: str | None = None,
    observer: Observer = _SILENT,
) -> Summary:
    """Do the runs of a study that `out` lacks, and write its tables and plots. `settings` changes the shared ones."""
    from evolve.study.running import conduct  # it is built on this module

    return conduct(Path(file), Path(out or RUNS / "studies" / Path(file).stem), settings or {}, ray, observer)


class _Parts(NamedTuple):
    controller: type[DiscoveryController]
    database: ProgramDatabase
    models: dict[str, LLMInterface]


def _assemble(settings: Settings, task: Task[Any]) -> _Parts:
    """Before any folder is made, so that a mistake in the settings leaves nothing behind."""
    model = settings.model
    if strays := model.weights.keys() - set(model.names) if model.names else ():
        raise UserError(f"{min(strays)} has a weight, but the models are {', '.join(model.names)}")
    if model.cost_budget and (unpriced := [name for name in model.paid_names if name not in model.prices]):
        raise UserError(f"model.cost_budget needs prices: --set 'model.prices={{{unpriced[0]}: [INPUT, OUTPUT]}}'")
    look_in(settings.import_path)
    context_builder(task, settings)
    database = load_class(settings.search.name, ProgramDatabase, SELECTORS)(settings.search)  # type: ignore[type-abstract]
    return _Parts(combine(settings.search.controller, database), database, open_models(model))


async def _drive(opened: Run, task: Task[Any], executor: Executor, parts: _Parts, observer: Observer) -> RunStatus:
    source = ", ".join(opened.settings.model.names) or "mutation (no model named)"
    observer.note(f"Evolving {opened.settings.task_name} by {source} on {executor.workers} workers, in {opened.path}")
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


def _configure(task: AnyPath, config: AnyPath | None, flags: Mapping[str, Any] | None, observer: Observer) -> Settings:
    return configure(str(task), Path(config) if config else None, flags or {}, observer.note)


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


def _prepare(settings: Settings, ray: str | None, observer: Observer) -> tuple[Settings, Task[Any]]:
    task = load_task(settings.task_name, settings.task_settings)
    task.elsewhere = bool(ray) or Sandbox(settings.sandbox).name == "docker"
    if ray and task.gpu:
        with executor_for(task, 1, settings.sandbox, ray) as executor:
            task.settings, said = complete(executor.run(prepare_task, settings.task_name, settings.task_settings))
        for note in said:
            observer.note(note)
    else:
        task.settings = task.prepare(observer.note)
    pinned = {"name": settings.task_name, **task.settings.model_dump(mode="json")}
    return settings.model_copy(update={"task": pinned}), task


def _read_source(text: str, task: Task[Any]) -> str:
    if source := task.starts().get(text):
        return source
    if task.starts() and text.isidentifier() and not Path(text).exists():
        raise UserError(f"there is no program {text!r}; give a file, RUN, RUN@ID, or one of {', '.join(task.starts())}")
    return read_program(text)[1]


def _read_starts(settings: Settings, task: Task[Any]) -> list[Program]:
    starts: dict[str, Program] = {}
    for name in [name for name in settings.starts or list(task.starts())[:1] if name != "none"]:
        source = _read_source(name, task)
        try:
            blocks.split(source)
        except Unusable as error:
            raise UserError(f"in {name}, {error}") from None
        if settings.model.paid_names and len(source) > settings.longest_program:
            raise UserError(
                f"{name} has {len(source):,} characters, so its children would pass longest_program; raise it"
            )
        key = task.language.fingerprint(source)
        starts.setdefault(key, Program(source, "start", f"the starting program {name}", fingerprint=key))
    searching = settings.iterations != 0 and not settings.model.paid_names
    if searching and not starts:
        raise UserError("with no starting program there is nothing to mutate; give a --start, or name a --model")
    if searching and not any(mutable(start.source, task.vocabulary, task.language) for start in starts.values()):
        raise UserError(
            "the start has nothing for mutation to change; mark a constant with `# tune 1..9`, or name a --model"
        )
    return list(starts.values())


def _folder(task: AnyPath, out: AnyPath | None) -> Path:
    if out:
        return Path(out)
    stem = f"{RUNS}/{Path(task).resolve().name.replace(':', '-')}-{time.strftime('%Y%m%d-%H%M%S')}"
    return next(path for n in count(1) if not (path := Path(stem if n == 1 else f"{stem}-{n}")).exists())
