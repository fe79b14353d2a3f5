"""Builds a run's parts from its settings, and checks each before any folder is made or any token spent."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from evolve import project, state
from evolve.config.plugins import add_to_import_path, load_class
from evolve.config.settings import Settings
from evolve.errors import Unusable, UserError
from evolve.execution.concurrency import run_to_completion
from evolve.launch.configure import configure
from evolve.loop.controllers import combine
from evolve.loop.discovery import DiscoveryController
from evolve.propose.budget import cost_of
from evolve.propose.llm.models import LLMInterface, is_agent
from evolve.propose.llm.prompts import context_builder
from evolve.propose.registry import model_names, open_models, proposer_classes
from evolve.records import Completion, Program, Usage
from evolve.sandbox import Sandbox
from evolve.search.selection import INDEPENDENT, SELECTORS, ProgramDatabase
from evolve.source import blocks
from evolve.storage.project_folders import read_folder
from evolve.storage.run import Run, is_run, read_program
from evolve.system.files import AnyPath
from evolve.tasks.base import Task
from evolve.tasks.jobs import executor_for, prepare_task
from evolve.tasks.registry import is_folder, load_task
from evolve.ui.progress import SILENT, Observer
from evolve.ui.terminal import harmless


class Parts(NamedTuple):
    controller: type[DiscoveryController]
    database: ProgramDatabase
    models: dict[str, LLMInterface]


class Start(NamedTuple):
    program: Program
    state: bytes


def check(task: AnyPath, settings: Mapping[str, Any], ray: str | None = None) -> tuple[Settings, Task[Any]]:
    """Returns the settings and the task that such a run would have, or raises the error that it would start with."""
    chosen, loaded = prepare(configure(task, None, settings, SILENT.note), ray, SILENT)
    assemble(chosen, loaded)
    read_starts(chosen, loaded)
    return chosen, loaded


def prepare(settings: Settings, ray: str | None, observer: Observer) -> tuple[Settings, Task[Any]]:
    """Loads the task. Returns it, and the settings with the task's own filled in for this machine."""
    task = load_task(settings.task_name, settings.task_settings)
    task.elsewhere = bool(ray) or Sandbox(settings.sandbox).name == "docker"
    if ray and task.gpu:
        with executor_for(task, 1, settings.sandbox, ray) as executor:
            task.settings, notes = run_to_completion(
                executor.run(prepare_task, settings.task_name, settings.task_settings)
            )
        for note in notes:
            observer.note(note)
    else:
        task.settings = task.prepare(observer.note)
    pinned = {"name": settings.task_name, **task.settings.model_dump(mode="json")}
    return settings.model_copy(update={"task": pinned}), task


def assemble(settings: Settings, task: Task[Any], *, with_models: bool = True) -> Parts:
    """Builds the selector, the controller's class and, unless told not to, the models."""
    add_to_import_path(settings.import_path)
    model = settings.model
    unknown = model.weights.keys() - set(model.names)
    if model.names and unknown:
        raise UserError(f"{min(unknown)} has a weight, but the models are {', '.join(model.names)}")
    if model.cost_budget:
        _require_prices(settings)
    if settings.learning.seconds and not task.learning_profile():
        raise UserError(f"the programs of {settings.task_name} cannot learn; leave learning.seconds at 0")
    search = settings.search
    if search.objectives and search.name.lower() in SELECTORS.keys() - {"topk", "pareto", INDEPENDENT}:
        raise UserError(f"search.objectives selects from the Pareto front, so it cannot go with --search {search.name}")
    context_builder(task, settings)
    database = load_class(search.selector, ProgramDatabase, SELECTORS)(search)  # type: ignore[type-abstract]
    return Parts(combine(search.controller, database), database, open_proposers(settings) if with_models else {})


def open_proposers(settings: Settings) -> dict[str, LLMInterface]:
    """Checks that each proposer can work here, and returns the models among them."""
    for name, kind in proposer_classes(settings.model).items():
        kind.check(name, settings)
    return open_models(settings.model)


def _require_prices(settings: Settings) -> None:
    names = [billed_name(name, settings) for name in model_names(settings.model)]
    if is_folder(settings.task_name) and settings.task.get("model"):
        names.append(settings.task["model"])
    for name in names:
        if is_agent(name):
            raise UserError("model.cost_budget needs to know the agent's model; add --set agent.model=NAME")
        if cost_of(Usage(name, Completion("", 1, 1)), settings.model) is None:
            raise UserError(f"model.cost_budget needs prices: --set 'model.prices={{\"{name}\": [INPUT, OUTPUT]}}'")


def billed_name(name: str, settings: Settings) -> str:
    """Returns the model that a proposer's tokens are charged to, as far as that is known beforehand."""
    return (is_agent(name) and settings.agent.model) or name


def read_source(text: str, task: Task[Any]) -> str:
    """Returns the source of one of the task's starts, of a file, of `RUN` or of `RUN@ID`."""
    starts = task.starts()
    if source := starts.get(text):
        return source
    if starts and text.isidentifier() and not Path(text).exists():
        raise UserError(f"there is no program {text!r}; give a file, RUN, RUN@ID, or one of {', '.join(starts)}")
    if task.takes_projects and Path(text).is_dir() and not is_run(Path(text)):
        return read_folder(Path(text))[0]
    return read_program(text)[1]


def check_source(name: str, source: str, task: Task[Any]) -> None:
    """Raises `UserError` if a user's program cannot join a run of the task."""
    check_kind(name, source, task)
    try:
        blocks.has_blocks(source)
    except Unusable as error:
        raise UserError(f"in {name}, {error}") from None


def check_kind(name: str, source: str, task: Task[Any]) -> None:
    """Raises `UserError` for a project where the task takes one file, for the reverse, or for a damaged project."""
    try:
        if project.is_project(source):
            project.check(source)
    except Unusable as error:
        raise UserError(f"in {name}, {error}") from None
    if project.is_project(source) and not task.takes_projects:
        raise UserError(f"{name} is a project of several files, and this task's programs are one file")
    projects = filter(project.is_project, task.starts().values())
    kinds = {file.extension for start in projects for file in project.files_of(start).values()}
    may_be_packed = Path(name).is_file() and Path(name).suffix.lower() not in kinds  # as some evaluators want a folder
    if kinds and not (project.is_project(source) or may_be_packed):
        raise UserError(f"{name} is one file, and this task's programs are folders; give the whole folder")


def read_starts(settings: Settings, task: Task[Any]) -> list[Start]:
    starts: dict[tuple[str, bytes], Start] = {}
    for name in settings.starts or list(task.starts())[:1]:
        if name == "none":
            continue
        source, packed = state.detach(read_source(name, task))
        check_source(name, source, task)
        if model_names(settings.model) and len(source) > settings.longest_program and not project.is_project(source):
            raise UserError(
                f"{name} has {len(source):,} characters, so its children would pass longest_program; raise it"
            )
        key = task.language.fingerprint(source)
        starts.setdefault(
            (key, packed),
            Start(Program(source, "start", f"the starting program {harmless(name)}", fingerprint=key), packed),
        )
    programs = [start.program for start in starts.values()]
    objections = [kind.objection(programs, task, settings) for kind in proposer_classes(settings.model).values()]
    if settings.iterations != 0 and all(objections):
        raise UserError(objections[0])
    return list(starts.values())


def store_starts(run: Run, starts: Sequence[Start]) -> None:
    with run.store.snapshot():
        run.store.add([replace(program, state=run.store.add_state(packed)) for program, packed in starts], 0)
