"""Describes the judge of a run, and tells how two judges differ."""

import hashlib
import inspect
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from evolve.config.settings import Settings, validate
from evolve.records import Judge
from evolve.tasks.base import Task
from evolve.tasks.registry import registered

_FOLDER = "folder"


def describe_judge(task: Task[Any], settings: Settings) -> Judge:
    name = settings.task_name if settings.task_name in registered() else _FOLDER
    files = {**_code_of(name, task), **task.judge_files()}
    digests = {file: _digest(path) for file, path in files.items()}
    return Judge(name, settings.seed, _scoring_settings(task, settings.task_settings), digests)


def differences(earlier: Judge, present: Judge, task: Task[Any]) -> Iterator[str]:
    """Yields each change in words. A setting that came after `earlier` was stored counts there as its default."""
    if earlier.task != present.task:
        yield f"the task was {earlier.task}"
        return
    for name in sorted(earlier.files.keys() | present.files.keys()):
        if name not in earlier.files:
            yield f"{name} is new"
        elif name not in present.files:
            yield f"{name} is gone"
        elif earlier.files[name] != present.files[name]:
            yield f"{name} was edited"
    if earlier.seed != present.seed:
        yield f"the seed was {earlier.seed}"
    for key, value in _scoring_settings(task, earlier.settings).items():
        if value != present.settings[key]:
            yield f"task.{key} was {value!r:.60}"


def _scoring_settings(task: Task[Any], values: Mapping[str, Any]) -> dict[str, Any]:
    return validate(task.Settings, values, "task.").model_dump(mode="json", exclude=set(task.non_scoring_settings))


def _code_of(name: str, task: Task[Any]) -> dict[str, Path]:
    """Returns the file that defines a task from another distribution.

    Our own tasks are left out: every release judges a stored run by the protocol that its settings describe.
    """
    distribution = registered()[name].dist if name in registered() else None
    if not distribution or distribution.name == "othello-arena":
        return {}
    path = Path(inspect.getfile(type(task)))
    return {path.name: path}


def _digest(path: Path) -> str:
    """A link counts as its text, since a run's copy of the task's folder keeps links as they are."""
    if path.is_symlink():
        return hashlib.sha256(bytes(path.readlink())).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
