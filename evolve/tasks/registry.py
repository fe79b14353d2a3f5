"""Finds a task by its name: among the entry points, or as a folder."""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from evolve.config.settings import validate
from evolve.errors import UserError
from evolve.tasks.base import Task
from evolve.tasks.folders.harbor import HarborTask
from evolve.tasks.folders.script import ScriptTask
from evolve.tasks.folders.settings import FolderSettings
from evolve.tasks.folders.task import FolderTask


@cache
def registered() -> dict[str, EntryPoint]:
    return {point.name: point for point in sorted(entry_points(group="evolve.tasks"), key=lambda point: point.name)}


def task_class(name: str) -> type[Task[Any]]:
    if name not in registered():
        raise UserError(f"there is no task {name!r}; choose from {', '.join(registered())}, or give a task's folder")
    found: type[Task[Any]] = registered()[name].load()
    return found


def is_folder(name: str) -> bool:
    return name not in registered() and Path(name).is_dir()


def load_task(name: str, settings: Mapping[str, Any]) -> Task[Any]:
    if is_folder(name):
        chosen = validate(FolderSettings, settings, "task.")
        if not chosen.dockerfile:
            return FolderTask(chosen, Path(name))
        return (HarborTask if chosen.solution_path else ScriptTask)(chosen, Path(name))
    found = task_class(name)
    return found(validate(found.Settings, settings, "task."))
