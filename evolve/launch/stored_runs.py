"""What resuming and forking share: the settings, the task and the judge of a run that is already on disk."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evolve.config.settings import Settings, load_settings
from evolve.errors import UserError
from evolve.launch.configure import pin
from evolve.records import Judge
from evolve.storage.run import TASK_COPY, Run
from evolve.tasks.base import Task
from evolve.tasks.judges import describe_judge, differences
from evolve.tasks.registry import load_task, registered

_CHANGES_SHOWN = 3


def changed_settings(stored: Run, changes: Mapping[str, Any], sandbox: str | None) -> Settings:
    """Returns a run's settings with changes. If its task's folder is gone, the run's own copy takes its place."""
    if stored.settings.sandbox == "none" and sandbox is None:  # a run's folder may be somebody else's
        raise UserError(f"{stored.path} ran with no sandbox; say again which to use, with --sandbox none or auto")
    changes = dict(changes)
    if sandbox:
        changes["sandbox"] = sandbox
    if "task.name" in changes:
        name = str(changes["task.name"])
        changes["task.name"] = name if name in registered() else str(Path(name).resolve())
    elif folder_is_gone(stored.settings):
        changes["task.name"] = str(stored.unpack_task())
    return pin(load_settings(stored.settings.model_dump(), changes))


def folder_is_gone(settings: Settings) -> bool:
    name = settings.task_name
    return name not in registered() and Path(name).is_absolute() and not Path(name).is_dir()


def compare_judges(stored: Run, task: Task[Any], settings: Settings) -> tuple[str, Judge, str]:
    """Returns the digest and description of the judge that these settings give, and how it differs from the run's.

    A judge that has not changed keeps its stored digest, even if a later release has added settings.
    """
    present = describe_judge(task, settings)
    digest, earlier = stored.store.judge() or (present.digest, _judge_of_format_1(stored, task))
    changes = list(differences(earlier, present, task))
    if not changes:
        return digest, present, ""
    more = f", and {len(changes) - _CHANGES_SHOWN} more" if len(changes) > _CHANGES_SHOWN else ""
    return present.digest, present, ", ".join(changes[:_CHANGES_SHOWN]) + more


def _judge_of_format_1(stored: Run, task: Task[Any]) -> Judge:
    """Format 1 recorded no judge, but it kept a copy of a task's folder, unless that was very large."""
    if (stored.path / TASK_COPY).exists():
        task = load_task(str(stored.unpack_task()), stored.settings.task_settings)
    return describe_judge(task, stored.settings)
