"""From settings to a run's parts, each checked before any folder is made or any token spent."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from evolve.config.plugins import load_class, look_in
from evolve.config.settings import Settings
from evolve.errors import Unusable, UserError
from evolve.execution.concurrency import run_to_completion
from evolve.launch.configure import configure
from evolve.loop.controllers import combine
from evolve.loop.discovery import DiscoveryController
from evolve.propose.genetic.mutation import mutable
from evolve.propose.llm.models import LLMInterface, open_models
from evolve.propose.proposers import context_builder
from evolve.records import Program
from evolve.sandbox import Sandbox
from evolve.search.selection import SELECTORS, ProgramDatabase
from evolve.source import blocks
from evolve.storage.run import read_program
from evolve.system.files import AnyPath
from evolve.tasks.base import Task
from evolve.tasks.jobs import executor_for, prepare_task
from evolve.tasks.registry import load_task
from evolve.ui.progress import SILENT, Observer


class Parts(NamedTuple):
    controller: type[DiscoveryController]
    database: ProgramDatabase
    models: dict[str, LLMInterface]


def check(task: AnyPath, settings: Mapping[str, Any], ray: str | None = None) -> tuple[Settings, Task[Any]]:
    """All the settings that such a run would have, and its task; or the error that it would begin with."""
    chosen, loaded = prepare(configure(task, None, settings, SILENT.note), ray, SILENT)
    assemble(chosen, loaded)
    read_starts(chosen, loaded)
    return chosen, loaded


def prepare(settings: Settings, ray: str | None, observer: Observer) -> tuple[Settings, Task[Any]]:
    task = load_task(settings.task_name, settings.task_settings)
    task.elsewhere = bool(ray) or Sandbox(settings.sandbox).name == "docker"
    if ray and task.gpu:
        with executor_for(task, 1, settings.sandbox, ray) as executor:
            task.settings, said = run_to_completion(
                executor.run(prepare_task, settings.task_name, settings.task_settings)
            )
        for note in said:
            observer.note(note)
    else:
        task.settings = task.prepare(observer.note)
    pinned = {"name": settings.task_name, **task.settings.model_dump(mode="json")}
    return settings.model_copy(update={"task": pinned}), task


def assemble(settings: Settings, task: Task[Any]) -> Parts:
    """Before any folder is made, so that a mistake in the settings leaves nothing behind."""
    model = settings.model
    if strays := model.weights.keys() - set(model.names) if model.names else ():
        raise UserError(f"{min(strays)} has a weight, but the models are {', '.join(model.names)}")
    if model.cost_budget and (unpriced := [name for name in model.paid_names if name not in model.prices]):
        raise UserError(f"model.cost_budget needs prices: --set 'model.prices={{{unpriced[0]}: [INPUT, OUTPUT]}}'")
    look_in(settings.import_path)
    context_builder(task, settings)
    database = load_class(settings.search.name, ProgramDatabase, SELECTORS)(settings.search)  # type: ignore[type-abstract]
    return Parts(combine(settings.search.controller, database), database, open_models(model))


def read_source(text: str, task: Task[Any]) -> str:
    if source := task.starts().get(text):
        return source
    if task.starts() and text.isidentifier() and not Path(text).exists():
        raise UserError(f"there is no program {text!r}; give a file, RUN, RUN@ID, or one of {', '.join(task.starts())}")
    return read_program(text)[1]


def read_starts(settings: Settings, task: Task[Any]) -> list[Program]:
    starts: dict[str, Program] = {}
    for name in [name for name in settings.starts or list(task.starts())[:1] if name != "none"]:
        source = read_source(name, task)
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
